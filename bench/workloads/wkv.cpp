#include "baselines/wkv.hpp"

#include "wkv/problem.hpp"
#include "workload.hpp"

// Batch, tokens and heads.
[[maybe_unused]] static const bool registered =
    bench::add("wkv", {{1, 196, 2}, {128, 196, 3}, {128, 196, 6}, {64, 196, 12}, {4, 4096, 2}},
               [](const auto& n) {
                 const auto p = std::make_shared<wkv::problem>(n[0], n[1], n[2]);
                 const auto elements = static_cast<double>(p->r.size());
                 // Eleven sequences in or out. Twelve sweeps of a state, each with two
                 // multiply-adds an entry.
                 return bench::job{p, [p](cudaStream_t on) { baseline::wkv::run(*p, on); },
                                   [p](cudaStream_t on) { p->run(on); }, 11 * 4 * elements,
                                   12 * 4 * wkv::head_size * elements};
               });
