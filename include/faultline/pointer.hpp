// Pointers that know their buffer, for kernels that index flat memory.
//
//   __global__ void scale(fl::restrict_ptr<const float> x, fl::ptr<float> y, int n);
//   scale<<<grid, block>>>(fl::bind(x, n, "x"), fl::bind(y, n, "y"), n);
//
// In a release build they are aliases of raw pointers. A checked build tests every access, but no
// arithmetic: a pointer may point anywhere as long as it is not accessed there. A fault on the host
// throws fl::error.
#pragma once

#include <faultline/detail/pointer/binding_source.hpp>

namespace faultline {
inline namespace FAULTLINE_MODE {

// fl::ptr<T> is T* in a release build. In a checked build it also holds its buffer's bounds and
// name, and checks each access. detail/pointer/checked_ptr.hpp has its members.
using detail::ptr;

// T* __restrict__ in a release build, and fl::ptr<T> in a checked one.
#if FAULTLINE_ANY_CHECK
template <class T>
using restrict_ptr = ptr<T>;
#else
template <class T>
using restrict_ptr = T* __restrict;
#endif

// Makes a pointer to `count` elements, or bytes if T is void, which reports call `name`. Faults on
// a negative or huge count, and on misaligned data. Null data is legal until it is accessed.
//
// Write fl::bind in full: unqualified, it can resolve to std::bind.
template <class T>
FAULTLINE_INLINE ptr<T> bind(T* data, detail::any_integer count, detail::name_argument name = {},
                             detail::site where = detail::site::here()) {
  return detail::bind_pointer<T>(data, count.value, name, where);
}

// The raw pointer, with no check now or later. Search for this name to find where code leaves the
// checks.
template <class T>
FAULTLINE_INLINE T* unchecked(T* p) {
  return p;
}

#if FAULTLINE_ANY_CHECK

template <class T>
FAULTLINE_INLINE T* unchecked(const ptr<T>& p) {
  return detail::state_of(p).template unchecked<T>();
}

// Narrows a pointer to `count` elements and renames it. Faults unless they are inside its bounds.
template <class T>
FAULTLINE_INLINE ptr<T> bind(const ptr<T>& p, detail::any_integer count,
                             detail::name_argument name = {},
                             detail::site where = detail::site::here()) {
  return detail::bind_pointer<T>(p, count.value, name, where);
}

#endif

// Replaces reinterpret_cast: the same address and bounds with elements of U, keeping T's const and
// volatile. Each access then checks all the bytes of a U, and its alignment.
template <class U, class T>
FAULTLINE_INLINE ptr<detail::qualified_like<U, T>> cast(ptr<T> p) {
  using To = detail::qualified_like<U, T>;
  detail::require_same_layout_in_both_modes<T, U>();
#if FAULTLINE_ANY_CHECK
  return ptr<To>(detail::state_of(p).template recast<T, To>());
#else
  return reinterpret_cast<To*>(p);
#endif
}

// Returns p with its bounds narrowed to [p, p + count). Faults unless that lies inside the old
// bounds.
template <class T>
FAULTLINE_INLINE ptr<T> limit(ptr<T> p, [[maybe_unused]] detail::any_integer count,
                              [[maybe_unused]] detail::site where = detail::site::here()) {
#if FAULTLINE_ANY_CHECK
  return ptr<T>(detail::state_of(p).template narrowed<T>(count.value, where));
#else
  return p;
#endif
}

// Returns the raw pointer, for masked copies and inline PTX. If `condition` holds, it first faults
// unless `count` elements from p are in bounds and p is aligned to `Alignment` bytes.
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

// Returns the raw pointer, for code that needs a T*. Faults unless `count` elements from p are in
// bounds, and p is aligned both for T and to `Alignment` bytes.
template <detail::size_t Alignment = 1, class T>
FAULTLINE_INLINE T* checked_raw(ptr<T> p, detail::any_integer count,
                                detail::site where = detail::site::here()) {
  return faultline::checked_raw_if<Alignment>(true, p, count, where);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline

#include <faultline/detail/runtime/unless_separate.hpp>
