// Integer operations that fault where the built-in result is not the true one.
#pragma once

#include <faultline/detail/fault/number_faults.hpp>
#include <faultline/detail/integer/exact.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

template <class Result, char Operation, class A, class B>
FAULTLINE_INLINE constexpr Result checked_arithmetic(A a, B b, const site& where) {
  const uint64_t bits = apply<Operation>(static_cast<uint64_t>(a), static_cast<uint64_t>(b));
  const auto result = static_cast<Result>(bits);
  bool is_exact = false;
  if constexpr (sizeof(A) <= 4 && sizeof(B) <= 4 && sizeof(Result) <= 4 &&
                (stl::is_unsigned_v<Result> || stl::is_signed_v<A> || stl::is_signed_v<B>)) {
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

template <class Result, class A, class B>
FAULTLINE_INLINE constexpr Result checked_shift(A a, B count, const site& where) {
  const bool in_range = static_cast<uint64_t>(count) < 8 * sizeof(Result);
  const auto result = static_cast<Result>(in_range ? static_cast<uint64_t>(a) << count : 0);
  const bool is_exact = in_range ? same_value(result >> count, a) : a == 0 && count > 0;
  if (!is_exact) fail_arithmetic<check_type::overflow, Result>(where, "<<", a, count, result);
  return result;
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
