#include "small_problem.hpp"
#include "workload.hpp"

namespace {

void add_all(const std::string& kind, const small::launchers& port) {
  const auto job = [port](int count, double bytes, double flops, auto run) -> bench::job {
    const auto p = std::make_shared<small::problem>(count);
    return {p, [=](cudaStream_t on) { run(small::baseline, *p, on); },
            [=](cudaStream_t on) { run(port, *p, on); }, bytes, flops};
  };
  bench::add("stream" + kind, {{1 << 16}, {1 << 26}}, [=](const auto& n) {
    return job(n[0], 12.0 * n[0], 2.0 * n[0], [](const auto& with, const auto& p, cudaStream_t on) {
      with.stream(2, p.a.data(), p.c.data(), p.count, on);
    });
  });
  bench::add("gather" + kind, {{1 << 16}, {1 << 26}}, [=](const auto& n) {
    return job(n[0], 12.0 * n[0], 0, [](const auto& with, const auto& p, cudaStream_t on) {
      with.gather(p.a.data(), p.count, p.index.data(), p.c.data(), p.count, on);
    });
  });
  bench::add("row_sums" + kind, {{8, 1 << 13}, {1 << 13, 1 << 13}}, [=](const auto& size) {
    const int M = size[0], N = size[1];
    return job(M * N, 4.0 * M * N, 2.0 * M * N,
               [M, N](const auto& with, const auto& p, cudaStream_t on) {
                 with.row_sums(p.a.data(), p.b.data(), p.c.data(), M, N, on);
               });
  });
  bench::add("add_vectors" + kind, {{1 << 16}, {1 << 26}}, [=](const auto& n) {
    return job(n[0], 12.0 * n[0], n[0], [](const auto& with, const auto& p, cudaStream_t on) {
      with.add_vectors(small::vectors_of(p.a), small::vectors_of(p.b), small::vectors_of(p.c),
                       p.count / 4, on);
    });
  });
  bench::add("matmul" + kind, {{256}, {4096}}, [=](const auto& size) {
    const int n = size[0];
    return job(n * n, 12.0 * n * n, 2.0 * n * n * n,
               [n](const auto& with, const auto& p, cudaStream_t on) {
                 with.matmul(p.a.data(), p.b.data(), p.c.data(), n, n, n, on);
               });
  });
}

[[maybe_unused]] const bool registered = [] {
  if constexpr (bench::with_ports) {
    for (const small::port& port : small::ports)
      add_all(std::string(" on ") + port.name, *port.kernels);
  } else {
    add_all("", small::baseline);
  }
  return true;
}();

}  // namespace
