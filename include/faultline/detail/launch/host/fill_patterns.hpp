// What each type of output is filled with, and how many elements must keep that fill to be
// reported.
#pragma once

#include <cmath>

#include <faultline/detail/launch/host/request.hpp>
#include <faultline/detail/runtime/diagnosis/record.hpp>

namespace faultline::detail {

// Types are matched by name, since most 16-bit floats belong to libraries that we do not include.
FAULTLINE_COLD fill_pattern pattern_of_type(const std::string& type, size_t alignment,
                                            int value_bits) {
  struct named_pattern {
    std::string_view types;
    fill_pattern pattern;
  };
  // A signalling NaN has a full exponent, no quiet bit, and some other bit of its fraction. A copy
  // of arbitrary bits makes one of 16 bits too often for a single one to be reported.
  static constexpr named_pattern impossible_values[] = {
      {" float float1 float2 float3 float4 ", {4, 0x7f80'0001, 0x803f'fffe, 0}},
      {" double double1 double2 double3 double4 double4_16a double4_32a ",
       {8, 0x7ff0'0000'0000'0001, 0x8007'ffff'ffff'fffe, 0}},
      {" __half __half2 _Float16 c10::Half cutlass::half_t ", {2, 0x7c01, 0x81fe, 16}},
      {" __nv_bfloat16 __nv_bfloat162 c10::BFloat16 cutlass::bfloat16_t ", {2, 0x7f81, 0x803e, 16}},
      {" bool ", {1, 0x80, 0x7f, 0}}};
  for (const auto& [types, pattern] : impossible_values) {
    if (types.find(' ' + type + ' ') != std::string_view::npos) return pattern;
  }
  constexpr int enough_bits = 128;
  return {static_cast<unsigned>(alignment < sizeof(word) ? alignment : sizeof(word)), 0, ~word{0},
          value_bits < enough_bits ? value_bits : enough_bits};
}

// The log of an upper bound on the chance of at least k matches in n elements, each of which
// matches with probability p. k must be above the mean, and the bound is then within a few percent.
inline double log_chance_of_matches(double k, double n, double p) {
  if (k == n) return n * std::log(p);
  // Exactly k, by Stirling's formula with Robbins's bounds on its error.
  constexpr double two_pi = 6.283185307179586;
  const double rest = n - k;
  const double exactly = k * std::log(n * p / k) + rest * std::log1p((k - n * p) / rest) +
                         1 / (12 * n) - 1 / (12 * k + 1) - 1 / (12 * rest + 1);
  // Each further count is less likely than the one before by at least this ratio.
  const double ratio = rest * p / ((k + 1) * (1 - p));
  return exactly - std::log(std::sqrt(two_pi * k * rest / n) * (1 - ratio));
}

// The fewest unwritten elements, out of `count`, to report. A correct kernel matches the fill in
// that many less than once in 10^9 launches. The result is above `count` if even all could be
// chance.
inline word least_unwritten_to_report(int64_t count, int chance_bits) {
  if (chance_bits == 0) return 1;
  constexpr double log_rare = -20.72326583694641;
  const auto n = static_cast<double>(count);
  const double p = std::ldexp(1.0, -chance_bits);
  if (n * p < 1e-9) return 1;
  auto likely = static_cast<word>(n * p);
  word rare = likely + static_cast<word>(7 * std::sqrt(n * p)) + 16;
  if (rare > static_cast<word>(count)) rare = static_cast<word>(count) + 1;
  while (rare - likely > 1) {
    const word middle = likely + (rare - likely) / 2;
    (log_chance_of_matches(static_cast<double>(middle), n, p) < log_rare ? rare : likely) = middle;
  }
  return rare;
}

}  // namespace faultline::detail
