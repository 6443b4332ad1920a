// Pointers that know their buffer, for kernels that index flat memory.
//
//   __global__ void scale(fl::restrict_ptr<const float> x, fl::ptr<float> y, int n);
//   scale<<<grid, block>>>(fl::bind(x, n, "x"), fl::bind(y, n, "y"), n);
//
// In a release build they are raw pointers, by alias. Checked, every access is tested and no
// arithmetic is: a pointer may stray anywhere as long as nothing is touched there. A fault on the
// host throws fl::error.
#pragma once

#include <faultline/detail/pointer/binding_source.hpp>
#include <faultline/kinds.hpp>

#ifndef __CUDACC_RTC__
#include <faultline/json.hpp>
#include <faultline/report.hpp>
#endif

namespace faultline {
inline namespace FAULTLINE_MODE {

// T* in a release build. Checked, it is the class in detail/pointer/checked_ptr.hpp.
using detail::ptr;

#if FAULTLINE_ANY_CHECK
template <class T>
using restrict_ptr = ptr<T>;
#else
template <class T>
using restrict_ptr = T* __restrict;
#endif

// A pointer to `count` elements, or bytes if T is void. Null data makes it absent, which is legal
// until it is accessed. It faults on a negative or huge count, and on misaligned data.
// Write fl::bind in full: unqualified, it can resolve to std::bind.
template <class T>
FAULTLINE_INLINE ptr<T> bind(T* data, detail::any_integer count, detail::name_argument name = {},
                             detail::site where = detail::site::here()) {
  return detail::bind_pointer<T>(data, count.value, name, where);
}

// The raw pointer, with no check. This is the one way out, and is easy to search for.
template <class T>
FAULTLINE_INLINE T* unchecked(T* p) {
  return p;
}

#if FAULTLINE_ANY_CHECK

template <class T>
FAULTLINE_INLINE T* unchecked(const ptr<T>& p) {
  return detail::state_of(p).template unchecked<T>();
}

// Narrows a pointer and renames it. It faults unless the `count` elements are inside its bounds.
template <class T>
FAULTLINE_INLINE ptr<T> bind(const ptr<T>& p, detail::any_integer count,
                             detail::name_argument name = {},
                             detail::site where = detail::site::here()) {
  return detail::bind_pointer<T>(p, count.value, name, where);
}

#endif

// The same address and bounds with another element type, which keeps T's const and volatile.
// Each access then checks the whole of a U, and its alignment.
template <class U, class T>
FAULTLINE_INLINE ptr<detail::qualified_like<U, T>> cast(ptr<T> p) {
  using To = detail::qualified_like<U, T>;
  static_assert(detail::stl::is_same_v<detail::stored_t<detail::stl::remove_cv_t<U>>,
                                       detail::stl::remove_cv_t<U>>,
                "faultline: a checked fl::i32 is larger than an int. Cast to int or unsigned.");
#if FAULTLINE_ANY_CHECK
  return ptr<To>(detail::state_of(p).template recast<T, To>());
#else
  return reinterpret_cast<To*>(p);
#endif
}

// Narrows the bounds to [p, p + count), and faults unless that lies inside them.
template <class T>
FAULTLINE_INLINE ptr<T> limit(ptr<T> p, [[maybe_unused]] detail::any_integer count,
                              [[maybe_unused]] detail::site where = detail::site::here()) {
#if FAULTLINE_ANY_CHECK
  return ptr<T>(detail::state_of(p).template narrowed<T>(count.value, where));
#else
  return p;
#endif
}

// Checks `count` elements from p, and p's alignment in bytes, where `condition` holds, and faults
// if they are out of bounds or misaligned. Returns the raw pointer either way, for masked copies
// and inline PTX.
template <detail::size_t Alignment = 1, class T>
FAULTLINE_INLINE T* checked_raw_if([[maybe_unused]] bool condition, ptr<T> p,
                                   [[maybe_unused]] detail::any_integer count,
                                   [[maybe_unused]] detail::site where = detail::site::here()) {
#if FAULTLINE_ANY_CHECK
  if (condition) detail::state_of(p).template check_range<T, Alignment>(0, count.value, where);
#else
  static_cast<void>(detail::required_alignment<T, Alignment>());
#endif
  return faultline::unchecked(p);
}

// The same with no condition, for code that needs a T*. The alignment is at least T's own.
template <detail::size_t Alignment = 1, class T>
FAULTLINE_INLINE T* checked_raw(ptr<T> p, detail::any_integer count,
                                detail::site where = detail::site::here()) {
  return faultline::checked_raw_if<Alignment>(true, p, count, where);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline

#include <faultline/detail/runtime/unless_separate.hpp>
