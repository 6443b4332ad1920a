#include "baselines/block_sparse.hpp"

#include "block_sparse/problem.hpp"
#include "workload.hpp"

// Batch and tokens, with blocks of 64 and 64 features.
[[maybe_unused]] static const bool registered =
    bench::add("block_sparse", {{1, 1024}, {8, 7680}, {8, 10240}, {8, 15360}}, [](const auto& n) {
      const auto p = std::make_shared<block_sparse::problem>(block_sparse::music_layout(n[1], 64),
                                                             block_sparse::shape{n[0], 64, 64});
      const auto scores = static_cast<double>(p->s.size());
      return bench::job{p, [p](cudaStream_t on) { baseline::block_sparse::run(*p, on); },
                        [p](cudaStream_t on) { p->run(on); },
                        2 * (2 * scores + 4 * static_cast<double>(p->q.size())), 4 * 64 * scores};
    });
