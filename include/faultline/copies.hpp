// memcpy and memset, for pointers, arrays and contiguous views: memcpy(row, x + i, sizeof row).
//
// The calls must not be qualified with std::. Each checks every byte, asks for no alignment, and
// then calls C's function of the same name.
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

// What both return: the destination as a pointer to void, which keeps its bounds if it has any.
template <class To>
using void_pointer_for = stl::conditional_t<stl::is_pointer_v<pointer_for<To>>, void*, ptr<void>>;

namespace copies {

template <class To, class From, class Size, class = typename if_takes_operands<To, From>::type>
FAULTLINE_INLINE auto memcpy(To&& to, From&& from, Size size, site where = site::here()) {
  const int64_t bytes = detail::widen(size);
  const auto target = detail::as_pointer(to);
  const auto source = detail::as_pointer(from);
  auto* const written = detail::checked_bytes<1, access_kind::write>(target, bytes, where);
  auto* const read = detail::checked_bytes<1, access_kind::read>(source, bytes, where);
  ::memcpy(written, read, static_cast<size_t>(bytes));
  return void_pointer_for<To>(target);
}

template <class To, class Size, class = typename if_takes_operands<To>::type>
FAULTLINE_INLINE auto memset(To&& to, int value, Size size, site where = site::here()) {
  const int64_t bytes = detail::widen(size);
  const auto target = detail::as_pointer(to);
  ::memset(detail::checked_bytes<1, access_kind::write>(target, bytes, where), value,
           static_cast<size_t>(bytes));
  return void_pointer_for<To>(target);
}

}  // namespace copies

namespace checked_pointer {
FAULTLINE_DETAIL_IF_HIDDEN(memcpy)
FAULTLINE_DETAIL_IF_HIDDEN(memset)
}  // namespace checked_pointer

}  // namespace FAULTLINE_MODE
}  // namespace detail

// An array or a view leads the lookup here. C's own are named too, so that these do not hide them.
inline namespace FAULTLINE_MODE {
using ::memcpy;
using ::memset;
using detail::copies::memcpy;
using detail::copies::memset;
}  // namespace FAULTLINE_MODE

}  // namespace faultline

// For an fl::ptr they stand beside C's own: see hidden_overloads.hpp.
#if FAULTLINE_ANY_CHECK
using faultline::detail::copies::memcpy;
using faultline::detail::copies::memset;
#endif

#include <faultline/detail/runtime/unless_separate.hpp>
