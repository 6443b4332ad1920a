// The operand of a pointer's arithmetic, which brings the line for a record's `formed_at`.
#pragma once

#include <faultline/detail/core/integer_arguments.hpp>
#include <faultline/detail/core/library_file.hpp>
#include <faultline/detail/core/switches.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// The caller's place, or an empty one inside CUB and its kin, so that the user's line is kept. The
// path is tested here, where it is still a constant: later, the test is slow to compile.
FAULTLINE_INLINE constexpr site site_of_user(const char* file = __builtin_FILE(),
                                             int line = __builtin_LINE()) {
  if constexpr (any_check) {
    if (!is_library_file(file)) return {file, nullptr, line};
  }
  return {};
}

// Faultline's own arithmetic passes an empty site.
struct offset_at {
  int64_t value;
  site where;

  template <class Integer>
  FAULTLINE_INLINE constexpr offset_at(Integer n, site caller = site_of_user())
      : value(detail::widen(n)), where(caller) {}
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
