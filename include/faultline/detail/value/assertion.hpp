// What FAULTLINE_ASSERT calls when its condition is false.
#pragma once

#include <faultline/detail/fault/number_faults.hpp>
#include <faultline/detail/value/numbers.hpp>

namespace faultline::detail {

// FAULTLINE_ASSERT passes this after the values, because a macro in C++17 cannot drop the comma
// before an empty list.
struct end_of_values {};

inline namespace FAULTLINE_MODE {

// Each recursive call converts the first value to a built-in number and moves it to the back. When
// end_of_values is first, all are converted and in their original order.
template <class First, class... Rest>
[[noreturn]] FAULTLINE_INLINE void report_values(const site& where, const char* source,
                                                 const char* message, const First& first,
                                                 const Rest&... rest) {
  static_assert(sizeof...(Rest) <= max_numbers,
                "faultline: FAULTLINE_ASSERT records up to 8 values. Split it in two.");
  static_assert(!stl::is_same_v<stl::decay_t<const First>, const char*> || !stl::is_array_v<First>,
                "faultline: FAULTLINE_ASSERT takes one message. Put it right after the condition.");
  if constexpr (stl::is_same_v<First, end_of_values>) {
    fail_assertion(where, source, message, rest...);
  } else {
    detail::report_values(where, source, message, rest..., detail::as_builtin(first));
  }
}

// Reports a failed assertion. `first` is its message if it is a string literal.
template <class First, class... Rest>
[[noreturn]] FAULTLINE_INLINE void assertion_failed(const site& where, const char* source,
                                                    const First& first, const Rest&... rest) {
  if constexpr (stl::is_array_v<First> && stl::is_same_v<stl::remove_extent_t<First>, char>) {
    detail::report_values(where, source, first, rest...);
  } else {
    static_assert(!stl::is_same_v<First, const char*>,
                  "faultline: the message of FAULTLINE_ASSERT is a literal. Write it in the call, "
                  "or cast a pointer that is meant as a value to const void*.");
    detail::report_values(where, source, nullptr, first, rest...);
  }
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
