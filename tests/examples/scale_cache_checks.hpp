// What the tests of the scale_cache example share with those of its bugs.
#pragma once

#include "scale_cache/problem.hpp"
#include "support/device.hpp"

using scale_cache::problem;
using scale_cache::shape;

inline void check_results(const problem& p) {
  for (const example::comparison& c : p.comparisons()) {
    INFO(std::string(c.name), " at M=", p.s.M, " K=", p.s.K, " N=", p.s.N, " O=", p.s.O);
    CHECK(c.error() <= c.tolerance);
  }
}

inline fl::fault fault_at(const shape& s) {
  const problem p(s);
  return fault_of([&] { p.run(); });
}
