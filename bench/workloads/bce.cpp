#include "baselines/bce.hpp"

#include "bce/problem.hpp"
#include "workload.hpp"

// Batch, and the side of an image.
[[maybe_unused]] static const bool registered =
    bench::add("bce", {{8, 256}, {8, 256}, {16, 256}, {64, 1024}}, [](const auto& n) {
      const auto p = std::make_shared<bce::problem>(bce::shape{n[0], 1, n[1], n[1]});
      // p and t are read twice, and the gradient is written.
      return bench::job{p, [p](cudaStream_t on) { baseline::bce::run(*p, on); },
                        [p](cudaStream_t on) { p->run(on); }, 5.0 * 4 * p->n, 0};
    });
