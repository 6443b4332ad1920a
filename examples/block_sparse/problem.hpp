// Random q, k and v on the device, with a layout's tables and room for both results.
#pragma once

#include <utility>

#include "block_sparse/block_sparse.hpp"
#include "block_sparse/reference.hpp"
#include "block_sparse/tables.hpp"
#include "common/comparison.hpp"
#include "common/device_buffer.hpp"
#include "common/half.hpp"

namespace block_sparse {

struct problem {
  using halves = example::device_buffer<__half>;

  problem(layout blocks_present, const shape& of_size)
      : pattern(std::move(blocks_present)), size(of_size) {}

  layout pattern;
  shape size;
  int Z = size.batch, H = pattern.heads, D = size.features, BS = size.block_size;
  int queries = pattern.rows * BS, keys = pattern.columns * BS, blocks = pattern.blocks();
  example::device_buffer<int> lut{dsd_table(pattern, BS)}, table{sdd_table(pattern)};
  halves q = draw(queries, 1), k = draw(keys, 2), v = draw(keys, 3);
  halves s{static_cast<std::size_t>(Z) * blocks * BS * BS}, o{q.size()};

  // q, k and v are stored as [tokens, batch, heads, features].
  operand q_view() const { return {q.data(), {Z, H, queries, D}, {H * D, D, Z * H * D, 1}, "q"}; }
  operand k_view() const { return {k.data(), {Z, H, keys, D}, {H * D, D, Z * H * D, 1}, "k"}; }
  operand v_view() const { return {v.data(), {Z, H, keys, D}, {H * D, D, Z * H * D, 1}, "v"}; }
  sparse<__half> s_view() const { return {s.data(), {Z, blocks, BS, BS}, "s"}; }
  result o_view() const { return {o.data(), {Z, H, queries, D}, "o"}; }
  block_list table_view() const { return {table.data(), {blocks, 3}, "table"}; }
  step_list lut_view() const { return {lut.data(), lut.size(), "lut"}; }

  void run_sdd(cudaStream_t on = nullptr) const {
    sdd(q_view(), k_view(), table_view(), s_view(), on);
  }
  void run_dsd(cudaStream_t on = nullptr) const {
    dsd(s_view(), v_view(), lut_view(), o_view(), on);
  }

  // Runs both products. A real model would have a softmax between the two.
  void run(cudaStream_t on = nullptr) const {
    run_sdd(on);
    run_dsd(on);
  }

  // Each result is an fp32 sum, rounded once to fp16. The reference for o uses the device's s.
  std::vector<example::comparison> comparisons() const {
    const auto read = [](const halves& buffer) { return example::to_doubles(buffer.to_host()); };
    const auto tolerance = [](int terms) {
      return example::half_roundoff + terms * example::float_roundoff;
    };
    const std::vector<double> scores = read(s);
    return {{"s", scores, reference_sdd(pattern, size, read(q), read(k)), tolerance(D)},
            {"o", read(o), reference_dsd(pattern, size, scores, read(v)), tolerance(keys)}};
  }

 private:
  halves draw(int tokens, unsigned seed) const {
    std::mt19937 random(seed);
    const std::size_t count = static_cast<std::size_t>(tokens) * Z * H * D;
    return halves(example::to_halves(example::uniform(random, count, -1, 1)));
  }
};

}  // namespace block_sparse
