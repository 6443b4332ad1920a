// memcpy and memset, for pointers, arrays and contiguous views: memcpy(row, x + i, sizeof row).
//
// Call them without std::. Each checks every byte that it touches, needs no alignment, and then
// calls the C function of the same name.
#pragma once

#include <faultline/array.hpp>
#include <faultline/detail/pointer/hidden_overloads.hpp>
#include <faultline/detail/view/copy_operands.hpp>

#ifndef __CUDACC_RTC__
#include <cstring>
#endif

namespace faultline {
namespace detail {
inline namespace FAULTLINE_MODE {

// The result of memcpy and memset: the destination as a pointer to void, with its bounds if it has
// any.
template <class To>
using void_pointer_for = stl::conditional_t<stl::is_pointer_v<pointer_for<To>>, void*, ptr<void>>;

namespace copies {

// Copies `size` bytes and returns the destination. Faults unless both ranges are in bounds.
template <class To, class From, class Size, class = typename if_copy_operands<To, From>::type>
FAULTLINE_INLINE auto memcpy(To&& to, From&& from, Size size, site where = site::here()) {
  const int64_t bytes = detail::widen(size);
  const auto target = detail::as_pointer(to);
  const auto source = detail::as_pointer(from);
  auto* const written = detail::checked_bytes<1, access_kind::write>(target, bytes, where);
  auto* const read = detail::checked_bytes<1, access_kind::read>(source, bytes, where);
  ::memcpy(written, read, static_cast<size_t>(bytes));
  return void_pointer_for<To>(target);
}

// Sets `size` bytes to `value` and returns the destination. Faults unless they are all in bounds.
template <class To, class Size, class = typename if_copy_operands<To>::type>
FAULTLINE_INLINE auto memset(To&& to, int value, Size size, site where = site::here()) {
  const int64_t bytes = detail::widen(size);
  const auto target = detail::as_pointer(to);
  ::memset(detail::checked_bytes<1, access_kind::write>(target, bytes, where), value,
           static_cast<size_t>(bytes));
  return void_pointer_for<To>(target);
}

}  // namespace copies

namespace checked_pointer {
FAULTLINE_DETAIL_ERROR_IF_HIDDEN(memcpy)
FAULTLINE_DETAIL_ERROR_IF_HIDDEN(memset)
}  // namespace checked_pointer

}  // namespace FAULTLINE_MODE
}  // namespace detail

// Argument-dependent lookup searches this namespace for an array or a view. The C functions are
// declared here too, so that Faultline's overloads do not hide them.
inline namespace FAULTLINE_MODE {
using ::memcpy;
using ::memset;

// memcpy with bounds checks, for operands that are pointers, arrays or contiguous views.
using detail::copies::memcpy;

// memset with a bounds check, for a pointer, an array or a contiguous view.
using detail::copies::memset;
}  // namespace FAULTLINE_MODE

}  // namespace faultline

// The overloads for an fl::ptr are global, as the C functions are.
// detail/pointer/hidden_overloads.hpp says why.
#if FAULTLINE_ANY_CHECK
using faultline::detail::copies::memcpy;  // Checks both ranges.
using faultline::detail::copies::memset;  // Checks the destination.
#endif

#include <faultline/detail/runtime/unless_separate.hpp>
