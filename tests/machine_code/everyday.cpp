// The benchmarks' everyday kernels are right, in every form that is measured.
#include <doctest/doctest.h>

#include "everyday_problem.hpp"

namespace {

const everyday::launchers* const forms[] = {&everyday::baseline, &everyday::pointers,
                                            &everyday::views};

}  // namespace

TEST_CASE("each convolution matches the host") {
  constexpr int B = 2, T = 9, C = 131, count = B * T * C;
  for (const auto* form : forms) {
    const everyday::dense_problem p(count, everyday::taps * C, count);
    form->convolve(p.first.data(), p.second.data(), p.result.data(), B, T, C, nullptr);
    const auto x = p.first.to_host(), w = p.second.to_host();
    std::vector<double> expected(count);
    for (int i = 0; i < count; ++i) {
      for (int k = 0; k < everyday::taps && k <= i / C % T; ++k) {
        expected[i] += double{w[k * C + i % C]} * x[i - k * C];
      }
    }
    CHECK(example::relative_error(p.result.to_host(), expected) <= everyday::taps * 0x1p-24);
  }
}

TEST_CASE("each CSR product matches the host") {
  constexpr int rows = 131;
  for (const auto* form : forms) {
    const everyday::sparse_problem p(rows);
    form->csr_product(p.matrix(), p.x.data(), p.y.data(), nullptr);
    const auto starts = p.starts.to_host(), column_of = p.column_of.to_host();
    const auto values = p.values.to_host(), x = p.x.to_host();
    std::vector<double> expected(rows);
    for (int row = 0; row < rows; ++row) {
      for (int n = starts[row]; n < starts[row + 1]; ++n) {
        expected[row] += double{values[n]} * x[column_of[n]];
      }
    }
    CHECK(example::relative_error(p.y.to_host(), expected) <= 64 * 0x1p-24);
  }
}

TEST_CASE("each form of attention scores matches the host") {
  constexpr int H = 2, T = 19, D = 21, count = H * T * T;
  for (const auto* form : forms) {
    const everyday::dense_problem p(H * T * D, H * T * D, count);
    form->attention_scores(p.first.data(), p.second.data(), p.result.data(), H, T, D, 0.5F,
                           nullptr);
    const auto q = p.first.to_host(), k = p.second.to_host();
    std::vector<double> expected(count);
    for (int n = 0; n < count; ++n) {
      const int query = n / T, key = n / (T * T) * T + n % T;
      for (int d = 0; d < D; ++d) expected[n] += 0.5 * q[query * D + d] * k[key * D + d];
    }
    CHECK(example::relative_error(p.result.to_host(), expected) <= D * 0x1p-24);
  }
}
