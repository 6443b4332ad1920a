// A location in the user's source: a file, a function and a line.
//
// A default argument of site::here() is evaluated at the call. So a parameter type whose converting
// constructor has one captures the caller's line, even in an operator or a variadic function.
//
// nvcc gives Faultline's line instead if overload resolution makes it substitute template arguments
// into an expression. enable_if_t<condition> does that, even on a candidate that loses. So these
// parameter types accept any argument and then static_assert, and other constraints are written
// `typename trait<T>::type`, which does not have the problem.
#pragma once

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

struct site {
  const char* file;
  const char* function;
  int line;

  static FAULTLINE_INLINE constexpr site here(const char* file = __builtin_FILE(),
                                              const char* function = __builtin_FUNCTION(),
                                              int line = __builtin_LINE()) {
    return {file, function, line};
  }
};

}  // namespace faultline::detail
