// Integer operations that say whether the built-in result is the true one.
#pragma once

#include <faultline/detail/raise.hpp>

namespace faultline::detail {

// Any integer whose magnitude fits in 64 bits, or the fact that it does not.
struct exact {
  uint64_t size;
  bool negative;
  bool huge;

  template <class I>
  static FAULTLINE_INLINE constexpr exact of(I i) {
    if constexpr (stl::is_signed_v<I>) {
      return {magnitude(i), i < 0, false};
    } else {
      return {i, false, false};
    }
  }

  friend FAULTLINE_INLINE constexpr bool operator==(exact a, exact b) {
    return !a.huge && !b.huge && a.size == b.size && (a.negative == b.negative || a.size == 0);
  }
  friend FAULTLINE_INLINE constexpr exact operator+(exact a, exact b) {
    if (a.negative == b.negative) return {a.size + b.size, a.negative, a.size + b.size < a.size};
    if (a.size < b.size) return {b.size - a.size, b.negative, false};
    return {a.size - b.size, a.negative, false};
  }
  friend FAULTLINE_INLINE constexpr exact operator-(exact a, exact b) {
    return a + exact{b.size, !b.negative, false};
  }
  friend FAULTLINE_INLINE constexpr exact operator*(exact a, exact b) {
    return {a.size * b.size, a.negative != b.negative, product_overflows(a.size, b.size)};
  }
};

template <class A, class B>
FAULTLINE_INLINE constexpr bool same_value(A a, B b) {
  const bool a_negative = stl::is_signed_v<A> && static_cast<int64_t>(a) < 0;
  const bool b_negative = stl::is_signed_v<B> && static_cast<int64_t>(b) < 0;
  return static_cast<uint64_t>(a) == static_cast<uint64_t>(b) && a_negative == b_negative;
}

// '+', '-' or '*'.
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

inline namespace FAULTLINE_MODE {

template <class Result, class A, class B>
[[noreturn]] FAULTLINE_INLINE void overflow(const site& where, const char* operation, A a, B b,
                                            Result wrapped) {
  raise_numbers<Result>(where, problem::overflow, operation, scalar::of(a), scalar::of(b),
                        scalar::of(wrapped));
}

template <class Result, char Operation, class A, class B>
FAULTLINE_INLINE constexpr Result checked_arithmetic(A a, B b, const site& where) {
  const uint64_t bits = apply<Operation>(static_cast<uint64_t>(a), static_cast<uint64_t>(b));
  const auto result = static_cast<Result>(bits);
  bool is_true = false;
  if constexpr (sizeof(A) <= 4 && sizeof(B) <= 4 && sizeof(Result) <= 4 &&
                (stl::is_unsigned_v<Result> || stl::is_signed_v<A> || stl::is_signed_v<B>)) {
    is_true = static_cast<uint64_t>(result) == bits;  // 64 bits tell all the true values apart.
  } else {
    is_true = exact::of(result) == apply<Operation>(exact::of(a), exact::of(b));
  }
  const char* const additive = Operation == '+' ? "+" : "-";
  if (!is_true) overflow(where, Operation == '*' ? "*" : additive, a, b, result);
  return result;
}

template <class Result, class A, class B>
FAULTLINE_INLINE constexpr Result checked_shift(A a, B count, const site& where) {
  const bool in_range = static_cast<uint64_t>(count) < 8 * sizeof(Result);
  const auto result = static_cast<Result>(in_range ? static_cast<uint64_t>(a) << count : 0);
  const bool is_true = in_range ? same_value(result >> count, a) : a == 0 && count > 0;
  if (!is_true) overflow(where, "<<", a, count, result);
  return result;
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
