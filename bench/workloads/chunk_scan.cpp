#include "baselines/chunk_scan.hpp"

#include "chunk_scan/problem.hpp"
#include "workload.hpp"

// B, L, H, P, G, S and Q.
[[maybe_unused]] static const bool registered = bench::add(
    "chunk_scan",
    {{1, 256, 4, 64, 1, 64, 64}, {8, 4096, 24, 64, 4, 64, 64}, {4, 4096, 64, 64, 1, 128, 256}},
    [](const auto& n) {
      const chunk_scan::shape s{n[0], n[1], n[2], n[3], n[4], n[5], n[6]};
      const auto p = std::make_shared<chunk_scan::problem>(s);
      const auto outputs = static_cast<double>(p->out.size());
      const double products = outputs * (2 * s.S + s.Q) + static_cast<double>(p->CB.size()) * s.S;
      return bench::job{p, [p](cudaStream_t on) { baseline::chunk_scan::run(*p, on); },
                        [p](cudaStream_t on) { p->run(chunk_scan::tiling::t64x64, on); },
                        4 * (static_cast<double>(p->projection.size()) + 2 * outputs),
                        2 * products};
    });
