// What FAULTLINE_ASSERT calls when its condition is false.
#pragma once

#include <faultline/detail/fault/number_faults.hpp>
#include <faultline/detail/value/numbers.hpp>

namespace faultline::detail {

// FAULTLINE_ASSERT passes this after the values, because a macro in C++17 cannot drop the comma
// before an empty list.
struct end_of_values {};

inline namespace FAULTLINE_MODE {

// Reports a failed assertion. Each recursive call converts the first value to a built-in number and
// moves it to the back. When end_of_values is first, all are converted and in their original order.
template <class First, class... Rest>
[[noreturn]] FAULTLINE_INLINE void assertion_failed(const site& where, const char* text,
                                                    const First& first, const Rest&... rest) {
  static_assert(sizeof...(Rest) <= max_numbers,
                "faultline: FAULTLINE_ASSERT records up to 8 values. Split it in two.");
  if constexpr (stl::is_same_v<First, end_of_values>) {
    fail_assertion(where, text, rest...);
  } else {
    detail::assertion_failed(where, text, rest..., detail::as_builtin(first));
  }
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
