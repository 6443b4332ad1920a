// Integer arithmetic that never wraps, which gives the true value to compare a built-in result
// with.
#pragma once

#include <faultline/detail/core/arithmetic.hpp>

namespace faultline::detail {

// An integer as a sign and a magnitude.
struct exact_integer {
  uint64_t absolute;
  bool negative;
  bool too_large;  // The magnitude needs more than 64 bits. Such a number equals no other.

  template <class Integer>
  static FAULTLINE_INLINE constexpr exact_integer of(Integer i) {
    if constexpr (stl::is_signed_v<Integer>) {
      return {magnitude(i), i < 0, false};
    } else {
      return {i, false, false};
    }
  }

  friend FAULTLINE_INLINE constexpr bool operator==(exact_integer a, exact_integer b) {
    return !a.too_large && !b.too_large && a.absolute == b.absolute &&
           (a.negative == b.negative || a.absolute == 0);
  }
  friend FAULTLINE_INLINE constexpr exact_integer operator+(exact_integer a, exact_integer b) {
    if (a.negative == b.negative)
      return {a.absolute + b.absolute, a.negative, a.absolute + b.absolute < a.absolute};
    if (a.absolute < b.absolute) return {b.absolute - a.absolute, b.negative, false};
    return {a.absolute - b.absolute, a.negative, false};
  }
  friend FAULTLINE_INLINE constexpr exact_integer operator-(exact_integer a, exact_integer b) {
    return a + exact_integer{b.absolute, !b.negative, false};
  }
  friend FAULTLINE_INLINE constexpr exact_integer operator*(exact_integer a, exact_integer b) {
    return {a.absolute * b.absolute, a.negative != b.negative,
            product_overflows(a.absolute, b.absolute)};
  }
};

// Whether two integers are equal, whatever their signedness.
template <class Left, class Right>
FAULTLINE_INLINE constexpr bool same_value(Left a, Right b) {
  const bool a_negative = stl::is_signed_v<Left> && static_cast<int64_t>(a) < 0;
  const bool b_negative = stl::is_signed_v<Right> && static_cast<int64_t>(b) < 0;
  return static_cast<uint64_t>(a) == static_cast<uint64_t>(b) && a_negative == b_negative;
}

// a + b, a - b or a * b, for an Operation of '+', '-' or '*'.
template <char Operation, class Number>
FAULTLINE_INLINE constexpr Number apply(Number a, Number b) {
  if constexpr (Operation == '+') {
    return a + b;
  } else if constexpr (Operation == '-') {
    return a - b;
  } else {
    return a * b;
  }
}

}  // namespace faultline::detail
