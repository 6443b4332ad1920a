// Pointers that know their buffer, for kernels that index flat memory.
//
//   __global__ void scale(fl::restrict_ptr<const float> x, fl::ptr<float> y, int n);
//   scale<<<grid, block>>>(fl::bind(x, n, "x"), fl::bind(y, n, "y"), n);
//
// In a release build they are raw pointers, by alias. Checked, every access is tested and no
// arithmetic is: a pointer may stray anywhere as long as nothing is touched there.
#pragma once

#include <faultline/detail/admit.hpp>

#if FAULTLINE_ANY_CHECK
#include <faultline/detail/checked_ptr.hpp>
#endif

namespace faultline {
inline namespace FAULTLINE_MODE {

#if FAULTLINE_ANY_CHECK
template <class T>
using restrict_ptr = ptr<T>;
#else
template <class T>
using ptr = T*;
template <class T>
using restrict_ptr = T* __restrict;
#endif

}  // namespace FAULTLINE_MODE

namespace detail {

// To, with the const and volatile of From.
template <class To, class From>
using qualified_like =
    stl::conditional_t<stl::is_volatile_v<From>,
                       volatile stl::conditional_t<stl::is_const_v<From>, const To, To>,
                       stl::conditional_t<stl::is_const_v<From>, const To, To>>;

inline namespace FAULTLINE_MODE {

// What a binding is made from: a raw pointer, or a checked one that brings its bounds and name.
template <class T>
struct source {
  T* data;
  bool present;  // Null plus an offset is not null, and is still absent.
  room available{};
  origin inherited{};

  FAULTLINE_INLINE source(T* raw) : data(raw), present(raw != nullptr) {}

#if FAULTLINE_ANY_CHECK
  template <class U>
  FAULTLINE_INLINE source(const ptr<U>& p) {
    static_assert(converts<U, T>,
                  "faultline: the pointer's element type is not the view's. Make the view's "
                  "elements const, or convert the pointer with fl::cast.");
    const cursor c = cursor_of(p).template recast<U, T>();
    data = c.unchecked<T>();
    present = c.begin != nullptr;
    available = {c.position, c.limit, true};
    inherited = c.from;
  }
#endif

  FAULTLINE_INLINE origin named(name_text name, const site& where) const {
    const bool inherits = name.text == nullptr && available.known;
    return inherits ? retyped<T>(inherited) : bound_origin<T>(name, where);
  }
};

// A pointer to `data`, which is element `position` of `count`, with no questions asked.
template <class T>
FAULTLINE_INLINE ptr<T> pointer_to(T* data, [[maybe_unused]] bool present,
                                   [[maybe_unused]] int64_t position,
                                   [[maybe_unused]] int64_t count,
                                   [[maybe_unused]] const origin& from) {
#if FAULTLINE_ANY_CHECK
  return ptr<T>(cursor::over(data, present, position, count, from));
#else
  return data;
#endif
}

template <class T>
FAULTLINE_INLINE ptr<T> bind_source(const source<T>& s, [[maybe_unused]] int64_t count,
                                    [[maybe_unused]] name_text name,
                                    [[maybe_unused]] const site& where) {
  if constexpr (any_check) {
    const origin from = s.named(name, where);
    admit(s.data, s.present, row_major<1>{{{count}}}, terms_for<T>(), s.available, from, name,
          where);
    return pointer_to(s.data, s.present, 0, count, from);
  } else {
    return s.data;
  }
}

}  // namespace FAULTLINE_MODE
}  // namespace detail

inline namespace FAULTLINE_MODE {

// A pointer to `count` elements, or bytes if T is void. Null data makes it absent, which is legal
// until it is accessed. Write fl::bind in full: unqualified, it can resolve to std::bind.
template <class T>
FAULTLINE_INLINE ptr<T> bind(T* data, detail::any_integer count, detail::name_text name = {},
                             detail::site where = detail::site::here()) {
  return detail::bind_source<T>(data, count.value, name, where);
}

// The raw pointer, with no check. This is the one way out, and is easy to search for.
template <class T>
FAULTLINE_INLINE T* unchecked(T* p) {
  return p;
}

#if FAULTLINE_ANY_CHECK

template <class T>
FAULTLINE_INLINE T* unchecked(const ptr<T>& p) {
  return cursor_of(p).template unchecked<T>();
}

// Narrows a pointer and renames it.
template <class T>
FAULTLINE_INLINE ptr<T> bind(const ptr<T>& p, detail::any_integer count,
                             detail::name_text name = {},
                             detail::site where = detail::site::here()) {
  return detail::bind_source<T>(p, count.value, name, where);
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
  return ptr<To>(cursor_of(p).template recast<T, To>());
#else
  return reinterpret_cast<To*>(p);
#endif
}

// Narrows the bounds to [p, p + count), which must lie inside them.
template <class T>
FAULTLINE_INLINE ptr<T> limit(ptr<T> p, [[maybe_unused]] detail::any_integer count,
                              [[maybe_unused]] detail::site where = detail::site::here()) {
#if FAULTLINE_ANY_CHECK
  return ptr<T>(cursor_of(p).template narrowed<T>(count.value, where));
#else
  return p;
#endif
}

// Checks `count` elements from p, and p's alignment in bytes, where `condition` holds. Returns the
// raw pointer either way, for masked copies and inline PTX.
template <detail::size_t Alignment = 1, class T>
FAULTLINE_INLINE T* checked_raw_if([[maybe_unused]] bool condition, ptr<T> p,
                                   [[maybe_unused]] detail::any_integer count,
                                   [[maybe_unused]] detail::site where = detail::site::here()) {
#if FAULTLINE_ANY_CHECK
  if (condition)
    cursor_of(p).template check_range<T, Alignment>(0, count.value, detail::access_through<T>,
                                                    where);
#else
  static_cast<void>(detail::touching<T, Alignment>());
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
