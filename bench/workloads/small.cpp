#include "small_problem.hpp"
#include "workload.hpp"

namespace {

bool add_all(const std::string& kind, const small::launchers& port) {
  const auto job = [port](int count, double bytes, double flops, auto run) -> bench::job {
    const auto p = std::make_shared<small::problem>(count);
    return {p, [=](cudaStream_t on) { run(small::twin, *p, on); },
            [=](cudaStream_t on) { run(port, *p, on); }, bytes, flops};
  };
  bench::add("stream on " + kind, {{1 << 16}, {1 << 26}}, [=](const auto& n) {
    return job(n[0], 12.0 * n[0], 2.0 * n[0], [](const auto& with, const auto& p, cudaStream_t on) {
      with.stream(2, p.a.data(), p.c.data(), p.count, on);
    });
  });
  bench::add("gather on " + kind, {{1 << 16}, {1 << 26}}, [=](const auto& n) {
    return job(n[0], 12.0 * n[0], 0, [](const auto& with, const auto& p, cudaStream_t on) {
      with.gather(p.a.data(), p.count, p.index.data(), p.c.data(), p.count, on);
    });
  });
  return bench::add("matmul on " + kind, {{256}, {4096}}, [=](const auto& size) {
    const int n = size[0];
    return job(n * n, 12.0 * n * n, 2.0 * n * n * n,
               [n](const auto& with, const auto& p, cudaStream_t on) {
                 with.matmul(p.a.data(), p.b.data(), p.c.data(), n, n, n, on);
               });
  });
}

[[maybe_unused]] const bool registered =
    add_all("pointers", small::pointers) && add_all("views", small::views);

}  // namespace
