// The checks of --offsets, on a product or a sum that has 32 bits.
//
//   x[row * width]    becomes    x[left(row, site) * width]
#pragma once

#include <faultline/detail/integer/checked_arithmetic.hpp>

#include "common.cuh"

namespace faultline_run {

namespace fl = faultline::detail;

template <class Integer>
FAULTLINE_RUN_INLINE constexpr bool is_negative(Integer i) {
  return std::is_signed_v<Integer> && static_cast<std::int64_t>(i) < 0;
}

// Correct code such as `threadIdx.x - 1 + radius` wraps below zero and back, being unsigned. So an
// unsigned operation is not checked if an operand is negative or is a difference.
template <char Operation, bool HasDifference, class A, class B>
FAULTLINE_RUN_INLINE constexpr void check_operation([[maybe_unused]] A a, [[maybe_unused]] B b,
                                                    [[maybe_unused]] const fl::site& where) {
  if constexpr (std::is_integral_v<A> && std::is_integral_v<B> && fl::check_offsets) {
    using Result = decltype(a + b);
    if constexpr (sizeof(Result) == 4) {
      const bool steps_back = HasDifference || is_negative(a) || is_negative(b);
      if (std::is_unsigned_v<Result> && steps_back) return;
      if (!__builtin_is_constant_evaluated() && is_ignored()) return;
      fl::checked_arithmetic<Result, Operation>(+a, +b, where);
    }
  }
}

// Operands are passed by value: device code cannot have a reference to a host constant.
template <class A, bool HasDifference>
struct left_operand {
  A value;
  fl::site where;

  template <class B>
  FAULTLINE_RUN_INLINE constexpr auto operator+(B b) const {
    check_operation<'+', HasDifference>(value, b, where);
    return value + b;
  }

  template <class B>
  FAULTLINE_RUN_INLINE constexpr auto operator*(B b) const {
    check_operation<'*', HasDifference>(value, b, where);
    return value * b;
  }
};

// Wraps the left operand of a + or a *. Anything but an integer is returned unchanged.
template <bool HasDifference = false, class A>
FAULTLINE_RUN_INLINE constexpr auto left(A a, [[maybe_unused]] const fl::site& where) {
  if constexpr (std::is_integral_v<A>) {
    return left_operand<A, HasDifference>{a, where};
  } else {
    return a;
  }
}

// `i += e` becomes `i += step<'+'>(i, e, site)`.
template <char Operation, class A, class B>
FAULTLINE_RUN_INLINE constexpr B step(A a, B b, const fl::site& where) {
  check_operation<Operation, false>(a, b, where);
  return b;
}

}  // namespace faultline_run
