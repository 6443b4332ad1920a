// The benchmarks' small kernels are right, in every form that is measured.
#include <doctest/doctest.h>

#include "small_problem.hpp"

TEST_CASE("each form matches the host") {
  constexpr int M = 64, N = 128, K = 48, ragged = 9001;
  std::vector<small::launchers> forms{small::baseline};
  for (const small::port& port : small::ports) forms.push_back(*port.kernels);
  for (const small::launchers& form : forms) {
    const small::problem p(ragged);
    const auto a = p.a.to_host(), b = p.b.to_host(), c = p.c.to_host();
    const auto index = p.index.to_host();
    std::vector<double> expected(ragged);

    form.stream(2, p.a.data(), p.c.data(), ragged, nullptr);
    for (int i = 0; i < ragged; ++i) expected[i] = c[i] + 2.0 * a[i];
    CHECK(example::relative_error(p.c.to_host(), expected) <= 0x1p-24);

    form.gather(p.a.data(), ragged, p.index.data(), p.c.data(), ragged, nullptr);
    for (int i = 0; i < ragged; ++i) expected[i] = a[index[i]];
    CHECK(example::relative_error(p.c.to_host(), expected) == 0);

    constexpr int rows = 7, columns = 1283;
    form.row_sums(p.a.data(), p.b.data(), p.c.data(), rows, columns, nullptr);
    for (int i = 0; i < rows * columns; ++i) expected[i / columns] += double{a[i]} * b[i % columns];
    CHECK(example::relative_error(p.c.to_host(), expected) <= 32 * 0x1p-24);

    form.add_vectors(small::vectors_of(p.a), small::vectors_of(p.b), small::vectors_of(p.c),
                     ragged / 4, nullptr);
    for (int i = 0; i < ragged / 4 * 4; ++i) expected[i] = double{a[i]} + b[i];
    CHECK(example::relative_error(p.c.to_host(), expected) <= 0x1p-24);

    form.matmul(p.a.data(), p.b.data(), p.c.data(), M, N, K, nullptr);
    for (int i = 0; i < M * N; ++i) {
      expected[i] = 0;
      for (int k = 0; k < K; ++k) expected[i] += double{a[i / N * K + k]} * b[k * N + i % N];
    }
    CHECK(example::relative_error(p.c.to_host(), expected) <= K * 0x1p-24);
  }
}
