// Integer operations that fault where the built-in result is not the true one.
#pragma once

#include <faultline/detail/fault/number_faults.hpp>
#include <faultline/detail/integer/exact_integer.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// a + b, a - b or a * b as a Result. Faults if that is not the true value.
template <class Result, char Operation, class Left, class Right>
FAULTLINE_INLINE constexpr Result checked_arithmetic(Left a, Right b, const site& where) {
  const uint64_t bits = apply<Operation>(static_cast<uint64_t>(a), static_cast<uint64_t>(b));
  const auto result = static_cast<Result>(bits);
  bool is_exact = false;
  if constexpr (sizeof(Left) <= 4 && sizeof(Right) <= 4 && sizeof(Result) <= 4 &&
                (stl::is_unsigned_v<Result> || stl::is_signed_v<Left> || stl::is_signed_v<Right>)) {
    // For these types, no two true results have the same low 64 bits.
    is_exact = static_cast<uint64_t>(result) == bits;
  } else {
    is_exact =
        exact_integer::of(result) == apply<Operation>(exact_integer::of(a), exact_integer::of(b));
  }
  const char* const additive = Operation == '+' ? "+" : "-";
  if (!is_exact)
    fail_arithmetic<check_type::overflow, Result>(where, Operation == '*' ? "*" : additive, a, b,
                                                  result);
  return result;
}

// a << count as a Result. Faults if bits are lost or the count is negative.
template <class Result, class Left, class Right>
FAULTLINE_INLINE constexpr Result checked_shift(Left a, Right count, const site& where) {
  const bool in_range = static_cast<uint64_t>(count) < 8 * sizeof(Result);
  const auto result = static_cast<Result>(in_range ? static_cast<uint64_t>(a) << count : 0);
  const bool is_exact = in_range ? same_value(result >> count, a) : a == 0 && count > 0;
  if (!is_exact) fail_arithmetic<check_type::overflow, Result>(where, "<<", a, count, result);
  return result;
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
