// What the checks need to know about an element type. A pointer to void counts bytes.
#pragma once

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

template <class T>
using char_if_void = stl::conditional_t<stl::is_void_v<T>, char, T>;

template <class T>
inline constexpr size_t size_of = sizeof(char_if_void<T>);

template <class T>
inline constexpr size_t align_of = alignof(char_if_void<T>);

// The alignment to check when the user asks for `Requested` bytes: that or T's, whichever is
// larger.
template <class T, size_t Requested>
FAULTLINE_INLINE constexpr uint32_t required_alignment() {
  static_assert(Requested != 0 && (Requested & (Requested - 1)) == 0 && Requested <= 32768,
                "faultline: an alignment is a power of two, in bytes, up to 32768.");
  return Requested > align_of<T> ? Requested : align_of<T>;
}

// To, with the const and volatile of From.
template <class To, class From>
using qualified_like =
    stl::conditional_t<stl::is_volatile_v<From>,
                       volatile stl::conditional_t<stl::is_const_v<From>, const To, To>,
                       stl::conditional_t<stl::is_const_v<From>, const To, To>>;

template <class T>
FAULTLINE_INLINE const char* function_signature() {
#ifdef _MSC_VER
  return "";
#else
  return __PRETTY_FUNCTION__;
#endif
}

// A string literal that contains "T = " and the name of T. The host extracts the name for a report.
template <class T>
FAULTLINE_INLINE const char* type_signature() {
  return function_signature<stl::remove_cv_t<T>>();
}

}  // namespace faultline::detail
