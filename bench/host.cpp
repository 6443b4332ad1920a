// What Faultline costs on the host.
#include <benchmark/benchmark.h>
#include <cuda_runtime.h>

#include <faultline/faultline.hpp>
#include <numeric>
#include <vector>

namespace fl = faultline;

namespace {

constexpr int side = 256;

// The first binding, which sets up fault reporting, is not timed.
template <class Body>
void time(benchmark::State& state, Body body) {
  std::vector<int> data(side * side);
  std::iota(data.begin(), data.end(), 0);
  int rows = side;
  body(data.data(), rows);
  for ([[maybe_unused]] const auto& iteration : state) {
    benchmark::DoNotOptimize(rows);
    auto result = body(data.data(), rows);
    benchmark::DoNotOptimize(result);
  }
}

template <class Element>
unsigned sum(int n, Element element) {
  unsigned total = 0;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) total += element(i, j);
  }
  return total;
}

template <class Body>
bool add(const char* name, Body body) {
  return benchmark::RegisterBenchmark(name, time<Body>, body) != nullptr;
}

[[maybe_unused]] const bool registered[] = {
    add("host/bind a pointer", [](int* p, int n) { return fl::bind(p, n, "weights"); }),
    add("host/bind a view", [](int* p, int n) { return fl::tensor<int, 2>(p, {n, n}, "weights"); }),
    add("host/check", [](int*, int n) { return fl::check(cudaSuccess), n; }),
    add("host/sum 256 x 256, raw",
        [](const int* p, int n) { return sum(n, [=](int i, int j) { return p[i * n + j]; }); }),
    add("host/sum 256 x 256, view", [](int* p, int n) {
      const fl::tensor<int, 2> x(p, {n, n}, "x");
      return sum(n, [&](int i, int j) { return x(i, j); });
    })};

}  // namespace
