// Reads and compares values of any numeric type, for the checks in expect.hpp.
#pragma once

#include <faultline/detail/core/real_bits.hpp>
#include <faultline/detail/integer/exact_integer.hpp>
#include <faultline/detail/pointer/binding_source.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's types, whose headers are slow to compile.
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier)

namespace faultline::detail {

// Whether floating-point comparisons can be trusted to detect NaN and the infinities. NVIDIA's
// compilers keep both under --use_fast_math. A host compiler has flags and pragmas that assume them
// away, and no macro reveals those.
#if defined(__CUDA_ARCH__) && \
    (defined(__NVCC__) || defined(__CUDACC_RTC__) || !__FINITE_MATH_ONLY__)
inline constexpr bool comparisons_see_nan = true;
#else
inline constexpr bool comparisons_see_nan = false;
#endif

// Converts a number, an enum or a pointer to a built-in number. The 16-bit floats go through CUDA's
// functions, because PyTorch defines macros that remove their conversion operators.
template <class T>
FAULTLINE_INLINE auto as_builtin(const T& value) {
  if constexpr (stl::is_same_v<T, __half>) {
    return __half2float(value);
  } else if constexpr (stl::is_same_v<T, __nv_bfloat16>) {
    return __bfloat162float(value);
  } else if constexpr (stl::is_enum_v<T>) {
    return static_cast<stl::underlying_type_t<T>>(value);
  } else if constexpr (stl::is_pointer_v<T>) {
    return detail::address_of(value);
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
  return address_of(detail::state_of(p).address);
}
#endif

// a <= b. It is exact for integers of mixed signedness, and false if either is NaN. Where denormals
// are flushed they count as 0, as they do in the program's own comparisons.
template <class Left, class Right>
FAULTLINE_INLINE bool at_most(const Left& a, const Right& b) {
  if constexpr (stl::is_integral_v<Left> && stl::is_integral_v<Right>) {
    const bool a_negative = exact_integer::of(a).negative;
    if (a_negative != exact_integer::of(b).negative) return a_negative;
    return static_cast<uint64_t>(a) <= static_cast<uint64_t>(b);
  } else {
    using Common = stl::conditional_t<stl::is_same_v<Left, Right>, Left, double>;
    if constexpr (comparisons_see_nan) {
      return static_cast<Common>(a) <= static_cast<Common>(b);
    } else {
      return !real_bits::of(a).is_nan() && !real_bits::of(b).is_nan() &&
             static_cast<Common>(detail::hidden_from_optimiser(a)) <=
                 static_cast<Common>(detail::hidden_from_optimiser(b));
    }
  }
}

// Rounds one end of a range to the precision of Value, so that 0.1f is inside [0, 0.1].
template <class Value, class End>
FAULTLINE_INLINE auto rounded_like(const End& end) {
  if constexpr (stl::is_floating_point_v<End> && !comparisons_see_nan) {
    using Rounded = stl::conditional_t<stl::is_floating_point_v<Value>, Value, End>;
    return static_cast<Rounded>(detail::hidden_from_optimiser(end));
  } else if constexpr (stl::is_floating_point_v<Value>) {
    return static_cast<Value>(detail::as_builtin(end));
  } else {
    return detail::as_builtin(end);
  }
}

template <class T>
FAULTLINE_INLINE bool is_finite([[maybe_unused]] const T& value) {
  if constexpr (!stl::is_floating_point_v<T>) {
    return true;
  } else if constexpr (!comparisons_see_nan) {
    return real_bits::of(value).is_finite();
  } else if constexpr (stl::is_same_v<T, float>) {
    return value >= -0x1.fffffep127F && value <= 0x1.fffffep127F;
  } else {
    return value >= -0x1.fffffffffffffp1023 && value <= 0x1.fffffffffffffp1023;
  }
}

}  // namespace faultline::detail
