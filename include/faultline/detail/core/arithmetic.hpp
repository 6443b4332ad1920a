// Integer arithmetic that is defined for every input, so that no check can itself overflow.
#pragma once

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

inline constexpr int64_t int32_max = 0x7fffffff;
inline constexpr int64_t uint32_max = 0xffffffff;
inline constexpr int64_t int64_max = 0x7fffffffffffffff;
inline constexpr uint64_t uint64_max = 0xffffffffffffffff;

FAULTLINE_INLINE constexpr uint64_t magnitude(int64_t x) {
  return x < 0 ? 0 - static_cast<uint64_t>(x) : static_cast<uint64_t>(x);
}

FAULTLINE_INLINE constexpr int64_t wrapping_add(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

FAULTLINE_INLINE constexpr int64_t wrapping_sub(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) - static_cast<uint64_t>(b));
}

FAULTLINE_INLINE constexpr int64_t wrapping_mul(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}

FAULTLINE_INLINE constexpr bool product_overflows(uint64_t a, uint64_t b) {
#if defined(__SIZEOF_INT128__) && !defined(__CUDACC_RTC__)
  return (static_cast<__uint128_t>(a) * b) >> 64 != 0;
#else
  return b != 0 && a > uint64_max / b;
#endif
}

FAULTLINE_INLINE constexpr uint64_t saturating_add(uint64_t a, uint64_t b) {
  return a + b < a ? uint64_max : a + b;
}

// a - b, or 0 if b is larger. Both are compared as unsigned, so a negative b is larger than any
// valid a.
FAULTLINE_INLINE constexpr uint64_t saturating_sub(int64_t a, int64_t b) {
  const auto x = static_cast<uint64_t>(a);
  const auto y = static_cast<uint64_t>(b);
  return (x > y ? x : y) - y;
}

FAULTLINE_INLINE constexpr uint64_t saturating_mul(uint64_t a, uint64_t b) {
  return product_overflows(a, b) ? uint64_max : a * b;
}

// Converts a count of elements of `size` bytes to bytes. The result is clamped to about 2^62 either
// way, so that a huge count cannot wrap back inside a buffer.
FAULTLINE_INLINE constexpr int64_t to_bytes(int64_t count, int64_t size) {
  const int64_t max_count = (int64_t{1} << 62) / size;
  if (count > max_count) return max_count * size;
  if (count < -max_count) return -max_count * size;
  return count * size;
}

FAULTLINE_INLINE constexpr int64_t floor_div(int64_t a, int64_t positive) {
  if ((positive & (positive - 1)) == 0) return (a & -positive) / positive;  // One shift.
  return a / positive - (a % positive < 0 ? 1 : 0);
}

FAULTLINE_INLINE constexpr int64_t floor_mod(int64_t a, int64_t positive) {
  if ((positive & (positive - 1)) == 0) return a & (positive - 1);
  return a % positive + (a % positive < 0 ? positive : 0);
}

// Whether index lies in [0, extent), for an extent that is not negative.
FAULTLINE_INLINE constexpr bool inside(int64_t index, int64_t extent) {
  return static_cast<uint64_t>(index) < static_cast<uint64_t>(extent);
}

// Whether [first, first + count) lies in [0, extent). An empty range may start at the end.
FAULTLINE_INLINE constexpr bool inside(int64_t first, int64_t count, int64_t extent) {
  return static_cast<uint64_t>(count) <= static_cast<uint64_t>(extent) &&
         static_cast<uint64_t>(first) <= static_cast<uint64_t>(extent - count);
}

// Whether [first, first + count) lies in [0, extent), for a count above 0. It is cheaper than
// inside() in a loop, since only one compare depends on `first`.
FAULTLINE_INLINE constexpr bool covers(int64_t extent, int64_t first, int64_t count) {
  return static_cast<uint64_t>(first) < saturating_sub(extent, wrapping_sub(count, 1));
}

}  // namespace faultline::detail
