// Reads and compares values of any numeric type, for the checks in expect.hpp.
#pragma once

#include <faultline/detail/integer/exact.hpp>
#include <faultline/detail/pointer/binding_source.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's types, whose headers are slow to compile.
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier)

namespace faultline::detail {

// Any number as a built-in one. PyTorch's defines remove the conversions of the 16-bit types.
template <class T>
FAULTLINE_INLINE auto as_builtin(const T& value) {
  if constexpr (stl::is_same_v<T, __half>) {
    return __half2float(value);
  } else if constexpr (stl::is_same_v<T, __nv_bfloat16>) {
    return __bfloat162float(value);
  } else if constexpr (stl::is_enum_v<T>) {
    return static_cast<stl::underlying_type_t<T>>(value);
  } else if constexpr (stl::is_pointer_v<T>) {
    return address_of(value);
  } else if constexpr (stl::is_arithmetic_v<T> || is_integer<T>) {
    return static_cast<builtin_t<stl::remove_cv_t<T>>>(value);
  } else {
    static_assert(stl::is_constructible_v<float, T>,
                  "faultline: this value is not a number. Give each of its members on its own.");
    return static_cast<float>(value);
  }
}

#if FAULTLINE_ANY_CHECK
template <class T>
FAULTLINE_INLINE uint64_t as_builtin(const ptr<T>& p) {
  return address_of(state_of(p).address);
}
#endif

// Exact for integers of any signedness, and false if either is NaN.
template <class A, class B>
FAULTLINE_INLINE constexpr bool at_most(A a, B b) {
  if constexpr (stl::is_integral_v<A> && stl::is_integral_v<B>) {
    const bool a_negative = exact::of(a).negative;
    if (a_negative != exact::of(b).negative) return a_negative;
    return static_cast<uint64_t>(a) <= static_cast<uint64_t>(b);
  } else {
    using Real = stl::conditional_t<stl::is_same_v<A, B>, A, double>;
    return static_cast<Real>(a) <= static_cast<Real>(b);
  }
}

// An end is rounded as the elements are, so that 0.1f is inside [0, 0.1].
template <class Value, class End>
FAULTLINE_INLINE auto rounded_like(const End& end) {
  if constexpr (stl::is_floating_point_v<Value>) {
    return static_cast<Value>(as_builtin(end));
  } else {
    return as_builtin(end);
  }
}

template <class T>
FAULTLINE_INLINE bool is_finite([[maybe_unused]] T value) {
  if constexpr (stl::is_same_v<T, float>) {
    return value >= -0x1.fffffep127F && value <= 0x1.fffffep127F;
  } else if constexpr (stl::is_floating_point_v<T>) {
    return value >= -0x1.fffffffffffffp1023 && value <= 0x1.fffffffffffffp1023;
  } else {
    return true;
  }
}

}  // namespace faultline::detail
