#include "everyday_problem.hpp"
#include "workload.hpp"

namespace {

using everyday::dense_problem;
using everyday::launchers;

bool add_all(const std::string& kind, const launchers& port) {
  const auto job = [port](const auto& p, double bytes, double flops, auto run) -> bench::job {
    return {p, [=](cudaStream_t on) { run(everyday::baseline, *p, on); },
            [=](cudaStream_t on) { run(port, *p, on); }, bytes, flops};
  };
  bench::add("convolve" + kind, {{1, 64, 256}, {64, 256, 2048}}, [=](const auto& size) {
    const int B = size[0], T = size[1], C = size[2], count = B * T * C;
    return job(std::make_shared<dense_problem>(count, everyday::taps * C, count), 8.0 * count,
               2.0 * everyday::taps * count, [=](const auto& with, const auto& p, cudaStream_t on) {
                 with.convolve(p.first.data(), p.second.data(), p.result.data(), B, T, C, on);
               });
  });
  bench::add("csr_product" + kind, {{1 << 10}, {1 << 20}}, [=](const auto& size) {
    const auto problem = std::make_shared<everyday::sparse_problem>(size[0]);
    return job(problem, 8.0 * problem->entries + 12.0 * size[0], 2.0 * problem->entries,
               [](const auto& with, const auto& p, cudaStream_t on) {
                 with.csr_product(p.matrix(), p.x.data(), p.y.data(), on);
               });
  });
  return bench::add(
      "attention_scores" + kind, {{1, 64, 64}, {32, 1024, 64}}, [=](const auto& size) {
        const int H = size[0], T = size[1], D = size[2], inputs = H * T * D, scores = H * T * T;
        return job(std::make_shared<dense_problem>(inputs, inputs, scores),
                   8.0 * inputs + 4.0 * scores, 2.0 * D * scores,
                   [=](const auto& with, const auto& p, cudaStream_t on) {
                     with.attention_scores(p.first.data(), p.second.data(), p.result.data(), H, T,
                                           D, 0.125F, on);
                   });
      });
}

[[maybe_unused]] const bool registered = [] {
  if constexpr (bench::with_ports) {
    return add_all(" on pointers", everyday::pointers) && add_all(" on views", everyday::views);
  } else {
    return add_all("", everyday::baseline);
  }
}();

}  // namespace
