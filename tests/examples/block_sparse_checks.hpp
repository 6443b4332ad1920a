// What the tests of the block_sparse example share with those of its bugs.
#pragma once

#include "block_sparse/problem.hpp"
#include "support/device.hpp"

using block_sparse::full_layout;
using block_sparse::problem;

inline void check_results(const problem& p) {
  for (const example::comparison& c : p.comparisons()) {
    INFO(std::string(c.name), " with ", p.blocks, " blocks of ", p.BS, ", D=", p.D);
    CHECK(c.error() <= c.tolerance);
  }
}
