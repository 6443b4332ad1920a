// The compile error for a call of atomicAdd, memcpy or similar on an fl::ptr, from a scope that
// cannot see Faultline's overload.
//
// The overloads for fl::ptr are global, as CUDA's and C's functions are. So a user's function that
// hides those hides Faultline's too. If argument-dependent lookup could find them, a checked build
// would silently call them in place of the user's function. It finds only the overload below, which
// is the worst possible match, and whose static_assert says what to do.
#pragma once

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

struct any_argument {
  any_argument() = default;
  template <class T>
  FAULTLINE_INLINE any_argument(const T& /*argument*/) {}
};

template <class Never>
FAULTLINE_INLINE auto explain_hidden_overload() {
  static_assert(always_false<Never>,
                "faultline: this call cannot see the overload for fl::ptr. If a function of your "
                "own hides CUDA's or C's, let it take fl::ptr, or pass fl::checked_raw(p, count). "
                "If the call is in a template that comes before Faultline's header, include "
                "Faultline first. If it follows using std::memcpy, drop that line.");
  return 0;
}

}  // namespace faultline::detail

// Declares that overload for one function name.
#define FAULTLINE_DETAIL_ERROR_IF_HIDDEN(name)                                                 \
  template <class Never = void>                                                                \
  FAULTLINE_INLINE auto name(any_argument, any_argument, any_argument = {}, any_argument = {}, \
                             any_argument = {}) {                                              \
    return explain_hidden_overload<Never>();                                                   \
  }
