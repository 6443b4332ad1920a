// fp16 data: its precision, its widest access, and its conversions on the host.
#pragma once

#include <cuda_fp16.h>

#include <vector>

#include <faultline/array.hpp>

namespace example {

// The largest relative error of one rounding.
inline constexpr double half_roundoff = 0x1p-11;
inline constexpr double float_roundoff = 0x1p-24;

// What one 16-byte load or store moves.
struct alignas(16) half8 {
  faultline::array<__half, 8> at;
};

inline std::vector<__half> to_halves(const std::vector<float>& values) {
  return {values.begin(), values.end()};
}

inline std::vector<double> to_doubles(const std::vector<__half>& values) {
  std::vector<double> wide;
  wide.reserve(values.size());
  for (const __half x : values) wide.push_back(__half2float(x));
  return wide;
}

}  // namespace example
