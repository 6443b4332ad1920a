// The benchmarks' kernels that move their pointers are right, raw and on fl::ptr.
#include "moving.hpp"

#include <doctest/doctest.h>

#include "everyday_problem.hpp"

namespace {

constexpr int M = 19, N = 2 * moving::threads + 37;

// Runs a kernel, and compares it with the host, where sum_of(m, n) says which sum a product joins.
template <class SumOf>
double error_of(moving::launcher launch, int sums, SumOf sum_of) {
  const everyday::dense_problem p(M * N, M * N, sums);
  launch(p.first.data(), p.second.data(), p.result.data(), M, N, nullptr);
  const auto a = p.first.to_host(), b = p.second.to_host();
  std::vector<double> expected(sums);
  for (int i = 0; i < M * N; ++i) expected[sum_of(i / N, i % N)] += double{a[i]} * b[i];
  return example::relative_error(p.result.to_host(), expected);
}

}  // namespace

TEST_CASE("each way of summing columns matches the host") {
  for (const auto* form : {&moving::baseline, &moving::pointers}) {
    for (const auto launch : {form->walk_columns, form->step_rows, form->take_rows}) {
      CHECK(error_of(launch, N, [](int /*m*/, int n) { return n; }) <= M * 0x1p-24);
    }
  }
}

TEST_CASE("each thread's sum within a row matches the host") {
  const auto sum_of = [](int m, int n) { return m * moving::threads + n % moving::threads; };
  for (const auto* form : {&moving::baseline, &moving::pointers}) {
    CHECK(error_of(form->within_rows, M * moving::threads, sum_of) <= 3 * 0x1p-24);
  }
}
