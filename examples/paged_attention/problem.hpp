// A ragged batch on the device, whose pages are scattered through the cache.
#pragma once

#include <numeric>

#include "common/comparison.hpp"
#include "common/device_buffer.hpp"
#include "common/half.hpp"
#include "paged_attention/paged_attention.hpp"
#include "paged_attention/reference.hpp"

namespace paged_attention {

struct batch {
  std::vector<int> lengths;
  int cache_heads;
  int heads_per_cache_head;
};

// Lengths from `longest` down to a small part of it.
inline std::vector<int> ragged_lengths(int sequences, int longest) {
  std::vector<int> lengths(sequences);
  for (int s = 0; s < sequences; ++s) lengths[s] = longest - s * (longest / sequences);
  return lengths;
}

struct problem {
  explicit problem(batch b) : size(std::move(b)) {}

  batch size;
  int sequences = static_cast<int>(size.lengths.size());
  int heads = size.cache_heads * size.heads_per_cache_head;
  // The queries are the first columns of a projection that also has the new keys and values.
  int query_pitch = (heads + 2 * size.cache_heads) * head_size;
  int pages = 0;
  int table_width = 0;
  float scale = 1 / std::sqrt(float{head_size});
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed): every run is the same.
  std::vector<int> host_table = scattered_pages();
  std::vector<__half> host_queries =
      example::to_halves(example::uniform(random, std::size_t{1} * sequences * query_pitch, -2, 2));
  std::vector<__half> host_keys = random_cache(), host_values = random_cache();

  example::device_buffer<__half> queries{host_queries}, keys{host_keys}, values{host_values};
  example::device_buffer<int> block_table{host_table}, lengths{size.lengths};
  example::device_buffer<__half> out{std::size_t{1} * sequences * heads * head_size};

  params bound() const {
    return {{queries.data(), {sequences, heads, head_size}, {query_pitch, head_size, 1}, "queries"},
            {keys.data(), {pages, size.cache_heads, page_size, head_size}, "keys"},
            {values.data(), {pages, size.cache_heads, page_size, head_size}, "values"},
            {block_table.data(), {sequences, table_width}, "block_table"},
            {lengths.data(), sequences, "lengths"},
            {out.data(), {sequences, heads, head_size}, "out"},
            size.heads_per_cache_head,
            scale};
  }

  void run(cudaStream_t on = nullptr) const { decode(bound(), on); }

  // The result is rounded to a half once. The float arithmetic before that is far more exact.
  example::comparison result() const {
    row expected;
    for (int s = 0; s < sequences; ++s) {
      for (int head = 0; head < heads; ++head) {
        std::vector<row> key_rows, value_rows;
        for (int token = 0; token < size.lengths[s]; ++token) {
          const std::size_t at = place_of(s, head / size.heads_per_cache_head, token);
          key_rows.push_back(row_at(host_keys, at));
          value_rows.push_back(row_at(host_values, at));
        }
        const row query = row_at(host_queries, std::size_t{1} * s * query_pitch + head * head_size);
        const row one = reference(query, key_rows, value_rows, scale);
        expected.insert(expected.end(), one.begin(), one.end());
      }
    }
    return {"out", example::to_doubles(out.to_host()), expected, 1.1 * example::half_roundoff};
  }

 private:
  static int pages_for(int length) { return (length + page_size - 1) / page_size; }

  static row row_at(const std::vector<__half>& all, std::size_t first) {
    return example::to_doubles({&all[first], &all[first] + head_size});
  }

  // Gives each sequence its pages in a random order, and pads the table with no_page.
  std::vector<int> scattered_pages() {
    for (const int length : size.lengths) {
      pages += pages_for(length);
      table_width = std::max(table_width, pages_for(length));
    }
    std::vector<int> unused(pages);
    std::iota(unused.begin(), unused.end(), 0);
    std::vector<int> table(std::size_t{1} * sequences * table_width, no_page);
    for (int s = 0; s < sequences; ++s) {
      for (int n = 0; n < pages_for(size.lengths[s]); ++n) {
        std::swap(unused[random() % unused.size()], unused.back());
        table[s * table_width + n] = unused.back();
        unused.pop_back();
      }
    }
    return table;
  }

  std::size_t place_of(int sequence, int cache_head, int token) const {
    const std::size_t page = host_table[sequence * table_width + token / page_size];
    return ((page * size.cache_heads + cache_head) * page_size + token % page_size) * head_size;
  }

  // The slots that hold no token are NaN, which must not reach a result.
  std::vector<__half> random_cache() {
    std::vector<__half> slots(std::size_t{1} * pages * size.cache_heads * page_size * head_size,
                              __float2half(std::numeric_limits<float>::quiet_NaN()));
    for (int s = 0; s < sequences; ++s) {
      for (int head = 0; head < size.cache_heads; ++head) {
        for (int token = 0; token < size.lengths[s]; ++token) {
          const std::vector<float> drawn = example::uniform(random, head_size, -2, 2);
          std::copy(drawn.begin(), drawn.end(), &slots[place_of(s, head, token)]);
        }
      }
    }
    return slots;
  }
};

}  // namespace paged_attention
