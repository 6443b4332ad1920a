// Seeded test data, and its comparison with a reference.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <random>
#include <string>
#include <vector>

namespace example {

// Uniform in [low, high), and the same with every standard library.
inline std::vector<float> uniform(std::mt19937& random, std::size_t count, float low, float high) {
  std::vector<float> values(count);
  for (float& x : values)
    x = low + (high - low) * std::ldexp(static_cast<float>(random() >> 8), -24);
  return values;
}

// The largest error, as a fraction of the reference's largest magnitude. It is infinite if a value
// is NaN or the sizes differ.
template <class Actual, class Expected>
double relative_error(const std::vector<Actual>& actual, const std::vector<Expected>& expected) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (actual.size() != expected.size()) return infinity;
  double error = 0;
  double scale = 0;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double difference = static_cast<double>(actual[i]) - static_cast<double>(expected[i]);
    if (std::isnan(difference)) return infinity;
    error = std::max(error, std::abs(difference));
    scale = std::max(scale, std::abs(static_cast<double>(expected[i])));
  }
  return scale == 0 ? error : error / scale;
}

// Prints one line, and returns whether the error is within the tolerance.
template <class Actual>
bool compare(const char* name, const std::vector<Actual>& actual,
             const std::vector<double>& expected, double tolerance) {
  const double error = relative_error(actual, expected);
  const bool close = error <= tolerance;
  std::printf("%-4s %s the reference: error %.1e, tolerance %.1e\n", name,
              close ? "matches" : "DIFFERS from", error, tolerance);
  return close;
}

}  // namespace example
