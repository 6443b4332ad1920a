// The error for a call of atomicAdd, memcpy or their kin, from where ours cannot be seen.
//
// Our overloads for fl::ptr are global, so that a user's function which hides CUDA's or C's hides
// them too. If argument-dependent lookup found them, they would replace the user's in silence. It
// finds only this, the worst possible match, which says what to do.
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

#define FAULTLINE_DETAIL_IF_HIDDEN(name)                                                       \
  template <class Never = void>                                                                \
  FAULTLINE_INLINE auto name(any_argument, any_argument, any_argument = {}, any_argument = {}, \
                             any_argument = {}) {                                              \
    return explain_hidden_overload<Never>();                                                   \
  }
