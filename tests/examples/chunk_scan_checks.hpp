// What the tests of the chunk_scan example share with those of its bugs.
#pragma once

#include "chunk_scan/problem.hpp"
#include "support/device.hpp"

using chunk_scan::problem;
using chunk_scan::tiling;
using example::relative_error;

inline constexpr tiling tilings[] = {tiling::t64x64, tiling::t64x32, tiling::t32x64,
                                     tiling::t32x128, tiling::t64x128};

inline void check_results(const problem& p) {
  const auto actual = p.results();
  const auto expected = p.expected();
  CHECK(relative_error(actual.out, expected.out) <= p.tolerance());
  CHECK(relative_error(actual.ddA, expected.ddA) <= p.tolerance());
}

inline chunk_scan::shape one_chunk(int Q) { return {1, Q, 1, 4, 1, 4, Q}; }

// One head's step in a projection of 18560 columns, of which only the last chunks are written.
struct long_sequence {
  static constexpr int stride = 18560, Q = 256, written = Q + 1;

  int L, nc = chunk_scan::ceil_div(L, Q);
  device_buffer<float> projection{chunk_scan::count(L, stride)}, A{std::vector{-2.F}};
  device_buffer<float> dt{chunk_scan::count(nc, Q)}, cum{dt.size()};

  // Small multiples of a power of two, whose sums are exact.
  static float step_at(int t) { return static_cast<float>(1 + t % 7) / 128; }

  explicit long_sequence(int tokens) : L(tokens) {
    fl::check(cudaMemset(projection.data(), 0, projection.size() * sizeof(float)));
    for (int t = L - written; t < L; ++t) {
      const float step = step_at(t);
      fl::check(cudaMemcpy(projection.data() + chunk_scan::count(t, stride), &step, sizeof step,
                           cudaMemcpyHostToDevice));
    }
  }

  void run() const {
    chunk_scan::cumulative_sum(chunk_scan::bind_step(projection.data(), 1, L, 1, stride),
                               {A.data(), {1}, "A"}, {dt.data(), {1, 1, nc, Q}, "dt"},
                               {cum.data(), {1, 1, nc, Q}, "cum"});
  }

  void check() const {
    std::vector<float> steps(dt.size());
    std::vector<float> sums(dt.size());
    for (int t = L - written; t < nc * Q; ++t) {
      steps[t] = t < L ? step_at(t) : 0;
      sums[t] = (t % Q == 0 ? 0 : sums[t - 1]) - 2 * steps[t];
    }
    CHECK(relative_error(dt.to_host(), steps) == 0);
    CHECK(relative_error(cum.to_host(), sums) == 0);
  }
};
