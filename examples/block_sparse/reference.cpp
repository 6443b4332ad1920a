#include "block_sparse/reference.hpp"

#include <numeric>

namespace block_sparse {
namespace {

using index = std::ptrdiff_t;

// Calls visit(position in a dense [queries, keys] matrix) for each element of head h's blocks, in
// the order in which s stores them.
template <class Visit>
void for_each_element(const layout& l, int h, index bs, Visit visit) {
  for (int row = 0; row < l.rows; ++row) {
    for (int column = 0; column < l.columns; ++column) {
      if (!l.has(h, row, column)) continue;
      for (index e = 0; e < bs * bs; ++e)
        visit((row * bs + e / bs) * l.columns * bs + column * bs + e % bs);
    }
  }
}

// Where the features of one token start, for the slice z * heads + h.
index features_at(const layout& l, const shape& size, index token, int slice) {
  return (token * size.batch * l.heads + slice) * size.features;
}

}  // namespace

std::vector<double> reference_sdd(const layout& l, const shape& size, const std::vector<double>& q,
                                  const std::vector<double>& k) {
  const index queries = index{l.rows} * size.block_size, keys = index{l.columns} * size.block_size;
  std::vector<double> s, dense(queries * keys);
  for (int slice = 0; slice < size.batch * l.heads; ++slice) {
    for (index i = 0; i < queries; ++i) {
      const auto query = q.begin() + features_at(l, size, i, slice);
      for (index j = 0; j < keys; ++j) {
        const auto key = k.begin() + features_at(l, size, j, slice);
        dense[i * keys + j] = std::transform_reduce(query, query + size.features, key, 0.0);
      }
    }
    for_each_element(l, slice % l.heads, size.block_size,
                     [&](index at) { s.push_back(dense[at]); });
  }
  return s;
}

std::vector<double> reference_dsd(const layout& l, const shape& size, const std::vector<double>& s,
                                  const std::vector<double>& v) {
  const index queries = index{l.rows} * size.block_size, keys = index{l.columns} * size.block_size;
  std::vector<double> o(queries * size.batch * l.heads * size.features);
  auto next = s.begin();
  for (int slice = 0; slice < size.batch * l.heads; ++slice) {
    std::vector<double> dense(queries * keys);
    for_each_element(l, slice % l.heads, size.block_size, [&](index at) { dense[at] = *next++; });
    for (index i = 0; i < queries; ++i) {
      const auto out = o.begin() + (slice * queries + i) * size.features;
      for (index j = 0; j < keys; ++j) {
        const auto value = v.begin() + features_at(l, size, j, slice);
        const double weight = dense[i * keys + j];
        for (int d = 0; d < size.features; ++d) out[d] += weight * value[d];
      }
    }
  }
  return o;
}

}  // namespace block_sparse
