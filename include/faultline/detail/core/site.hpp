// A place in the user's source.
//
// A defaulted `site` is evaluated at the call, so a parameter that converts implicitly learns the
// caller's line even in an operator or a variadic function. nvcc gives the library's line instead
// if the call makes it substitute into an expression, as enable_if_t<condition> does on any
// candidate, even a losing one. So such parameters accept everything and then static_assert, and
// constraints elsewhere are spelled `typename trait<T>::type`, which is safe.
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
