#include "baselines/paged_attention.hpp"

#include "paged_attention/problem.hpp"
#include "workload.hpp"

// Sequences, and the tokens of the longest.
[[maybe_unused]] static const bool registered =
    bench::add("paged_attention", {{4, 256}, {32, 1024}, {64, 4096}}, [](const auto& n) {
      namespace paged = paged_attention;
      const auto p =
          std::make_shared<paged::problem>(paged::batch{paged::ragged_lengths(n[0], n[1]), 2, 4});
      // Each key and each value is read once, and is in a product for each of its heads.
      const double elements = 2.0 * static_cast<double>(p->keys.size());
      return bench::job{p, [p](cudaStream_t on) { baseline::paged_attention::run(*p, on); },
                        [p](cudaStream_t on) { p->run(on); }, 2 * elements, 2 * 4 * elements};
    });
