// Integer operations that fault where the built-in result is not the true one.
#pragma once

#include <faultline/detail/fault/number_faults.hpp>
#include <faultline/detail/integer/exact.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

template <class Result, char Operation, class Left, class Right>
FAULTLINE_INLINE constexpr Result checked_arithmetic(Left a, Right b, const site& where) {
  const uint64_t bits = apply<Operation>(static_cast<uint64_t>(a), static_cast<uint64_t>(b));
  const auto result = static_cast<Result>(bits);
  bool is_exact = false;
  if constexpr (sizeof(Left) <= 4 && sizeof(Right) <= 4 && sizeof(Result) <= 4 &&
                (stl::is_unsigned_v<Result> || stl::is_signed_v<Left> || stl::is_signed_v<Right>)) {
    is_exact = static_cast<uint64_t>(result) == bits;  // No two true values share these 64 bits.
  } else {
    is_exact = exact::of(result) == apply<Operation>(exact::of(a), exact::of(b));
  }
  const char* const additive = Operation == '+' ? "+" : "-";
  if (!is_exact)
    fail_arithmetic<check_type::overflow, Result>(where, Operation == '*' ? "*" : additive, a, b,
                                                  result);
  return result;
}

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
