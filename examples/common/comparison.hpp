// A problem's results beside their references, for a program to print or a test to check.
#pragma once

#include <vector>

#include "common/numbers.hpp"

namespace example {

struct comparison {
  const char* name;
  std::vector<double> actual, expected;
  double tolerance;  // The largest relative_error that passes.

  double error() const { return relative_error(actual, expected); }
};

// Prints a line for each, and returns whether all are within their tolerances.
inline bool compare_all(const std::vector<comparison>& comparisons) {
  bool right = true;
  for (const auto& c : comparisons) right &= compare(c.name, c.actual, c.expected, c.tolerance);
  return right;
}

}  // namespace example
