// The integer operand of pointer arithmetic, which captures the line for a record's `formed_at`.
#pragma once

#include <faultline/detail/core/integer_arguments.hpp>
#include <faultline/detail/core/library_file.hpp>
#include <faultline/detail/core/switches.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// The caller's location, or an empty one inside CUB, Thrust, libcu++ or CuTe, so that their
// arithmetic does not replace the user's line. The path is tested here, where it is still a
// constant: testing it later is slow to compile.
FAULTLINE_INLINE constexpr site site_of_user(const char* file = __builtin_FILE(),
                                             const char* function = __builtin_FUNCTION(),
                                             int line = __builtin_LINE()) {
  if constexpr (any_check) {
    if (!is_library_file(file)) return {file, function, line};
  }
  return {};
}

// An offset of any integer type, and where it was written. Faultline's own arithmetic passes an
// empty site, which leaves the user's line in place.
struct offset_with_site {
  int64_t value;
  site where;

  template <class Integer>
  FAULTLINE_INLINE constexpr offset_with_site(Integer n, site caller = site_of_user())
      : value(detail::widen(n)), where(caller) {}
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
