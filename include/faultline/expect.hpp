// Checks on values, which put the value and its index in the record.
//
//   const float p = fl::expect_range(probability, 0, 1, b, c, y, x);
//   FAULTLINE_ASSERT(page < pages, page, pages);
#pragma once

#include <faultline/detail/exact.hpp>
#include <faultline/wide.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's types, whose headers are slow to compile.
struct __half;
struct __nv_bfloat16;
// NOLINTEND(bugprone-reserved-identifier)

namespace faultline {
namespace detail {

// Any number as a built-in one. PyTorch's defines remove the conversions of the 16-bit types.
template <class T>
FAULTLINE_INLINE auto plain(const T& value) {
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
FAULTLINE_INLINE uint64_t plain(const ptr<T>& p) {
  return address_of(cursor_of(p).at);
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
FAULTLINE_INLINE auto end_for(const End& end) {
  if constexpr (stl::is_floating_point_v<Value>) {
    return static_cast<Value>(plain(end));
  } else {
    return plain(end);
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

struct end_of_values {};

inline namespace FAULTLINE_MODE {

// Converts each value and moves it to the back, until end_of_values comes to the front.
template <class First, class... Rest>
[[noreturn]] FAULTLINE_INLINE void assertion_failed(const site& where, const char* text,
                                                    const First& first, const Rest&... rest) {
  static_assert(sizeof...(Rest) <= max_operands,
                "faultline: FAULTLINE_ASSERT records up to 8 values. Split it in two.");
  if constexpr (stl::is_same_v<First, end_of_values>) {
    raise_numbers<void>(where, problem::assertion, text, rest...);
  } else {
    assertion_failed(where, text, rest..., scalar::of(plain(first)));
  }
}

}  // namespace FAULTLINE_MODE
}  // namespace detail

inline namespace FAULTLINE_MODE {

// Returns x(first, rest...), and faults unless it is in [low, high]. NaN is in no range.
template <class X, class Low, class High, class... I>
FAULTLINE_INLINE auto expect_range(X&& x, [[maybe_unused]] Low low, [[maybe_unused]] High high,
                                   detail::index_at first, I... rest) {
  const auto element = faultline::load(x, first, rest...);
  if constexpr (detail::check_values) {
    using detail::scalar;
    using detail::window_of;
    auto value = detail::plain(element);
    const auto from = detail::end_for<decltype(value)>(low);
    const auto to = detail::end_for<decltype(value)>(high);
    if (!(detail::at_most(from, value) && detail::at_most(value, to))) {
      window_of(x).reject({{first.value, detail::widen(rest)...}}, first.where, scalar::of(value),
                          scalar::of(from), scalar::of(to));
    }
  }
  return element;
}

// Returns x(first, rest...), and faults if it is NaN or infinite.
template <class X, class... I>
FAULTLINE_INLINE auto expect_finite(X&& x, detail::index_at first, I... rest) {
  const auto element = faultline::load(x, first, rest...);
  if constexpr (detail::check_values) {
    using detail::window_of;
    const auto value = detail::plain(element);
    if (!detail::is_finite(value)) {
      window_of(x).reject({{first.value, detail::widen(rest)...}}, first.where,
                          detail::scalar::of(value));
    }
  }
  return element;
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline

#define FAULTLINE_DETAIL_FIRST(first, ...) first
#define FAULTLINE_DETAIL_REST(first, ...) __VA_ARGS__

// FAULTLINE_ASSERT(condition, values...) faults unless the condition holds. The values, up to 8
// numbers, are evaluated only then. With the value checks off, nothing is evaluated.
#define FAULTLINE_ASSERT(...)                                                         \
  static_cast<void>(                                                                  \
      !::faultline::detail::check_values ||                                           \
      static_cast<bool>(FAULTLINE_DETAIL_FIRST(__VA_ARGS__, 0)) ||                    \
      (::faultline::detail::assertion_failed(                                         \
           ::faultline::detail::site::here(), #__VA_ARGS__,                           \
           FAULTLINE_DETAIL_REST(__VA_ARGS__, ::faultline::detail::end_of_values{})), \
       false))
