#include "baselines/scale_cache.hpp"

#include "scale_cache/problem.hpp"
#include "workload.hpp"

// M, K, N and the outlier columns.
[[maybe_unused]] static const bool registered = bench::add(
    "scale_cache",
    {{32, 4096, 256, 128},
     {1, 4096, 12288, 0},
     {13, 4096, 12288, 0},
     {32, 4096, 4096, 128},
     {512, 4096, 11008, 128},
     {1024, 11008, 4096, 128}},
    [](const auto& n) {
      const auto p =
          std::make_shared<scale_cache::problem>(scale_cache::shape{n[0], n[1], n[2], n[3]});
      const auto bytes = p->wq.size() + 2 * (p->x.size() + p->wo.size() + p->y.size());
      return bench::job{p, [p](cudaStream_t on) { baseline::scale_cache::run(*p, on); },
                        [p](cudaStream_t on) { p->run(on); }, static_cast<double>(bytes),
                        2.0 * n[0] * n[2] * (n[1] + n[3])};
    });
