// Accesses to more than one element at a time: vector loads and stores, and tiles.
//
//   float4 v = fl::load<float4>(x, b, t, c);
//   fl::store(v, y, m, n);
#pragma once

#include <faultline/detail/window.hpp>

#ifndef __CUDACC_RTC__
#include <cstring>
#endif

namespace faultline {
namespace detail {
inline namespace FAULTLINE_MODE {

template <class X>
using window_for = decltype(window_of(stl::declval<X&>()));

template <class X>
using element_of = typename window_for<X>::element_type;

// A trait, for the sake of the other checked_raw's line: see arguments.hpp.
template <class X, class = void>
struct tile_list {};
template <class X>
struct tile_list<X, stl::void_t<window_for<X>>> {
  using type = integer_list<window_for<X>::rank>;
};

template <class X>
using tile_of = typename tile_list<X>::type;

template <class V, class X, class... I>
FAULTLINE_INLINE auto wide_address(X& x, access_kind kind, const index_at& first,
                                   const I&... rest) {
  using T = element_of<X>;
  static_assert(sizeof(V) % sizeof(T) == 0,
                "faultline: a load or a store moves whole elements. Use a type whose size is a "
                "multiple of the element's, or fl::cast the pointer.");
  const auto index = indices<window_for<X>::rank>(first.value, rest...);
  return reinterpret_cast<qualified_like<V, T>*>(
      window_of(x).template access<V>(index, kind, first.where));
}

// The type in which a V moves to or from elements of T.
template <class V, class T>
using moved_as = stl::conditional_t<stl::is_same_v<const V, const T>, V, stored_t<V>>;

// The host compiler assumes that objects of different types never overlap. nvcc does not.
template <class V, class T>
inline constexpr bool needs_memcpy =
    !on_device && !stl::is_volatile_v<T> && !stl::is_same_v<const V, const T>;

}  // namespace FAULTLINE_MODE
}  // namespace detail

inline namespace FAULTLINE_MODE {

// Reads a V that starts at x(first, rest...), where x is a view, an array or a pointer. All of it
// must lie inside the row, and be aligned for V. With no V, it reads one element.
template <class V = void, class X, class... I>
FAULTLINE_INLINE auto load(X&& x, detail::index_at first, I... rest) {
  using T = detail::element_of<X>;
  using Result =
      detail::stl::remove_cv_t<detail::stl::conditional_t<detail::stl::is_void_v<V>, T, V>>;
  using Value = detail::moved_as<Result, T>;
  const auto* const address = detail::wide_address<Value>(x, access_kind::read, first, rest...);
  if constexpr (detail::needs_memcpy<Value, T>) {
    Value value;
    memcpy(static_cast<void*>(&value), address, sizeof value);
    return static_cast<Result>(value);
  } else {
    return static_cast<Result>(*address);
  }
}

// Writes the bytes of `value` from x(first, rest...) on, under the same rules.
template <class Given, class X, class... I>
FAULTLINE_INLINE void store(Given given, X&& x, detail::index_at first, I... rest) {
  namespace stl = detail::stl;
  using T = detail::element_of<X>;
  using V = detail::moved_as<Given, T>;
  const V value = given;
  static_assert(!stl::is_const_v<T>,
                "faultline: these elements are const. Store to a writable view.");
  static_assert(!stl::is_arithmetic_v<V> || stl::is_same_v<volatile V, volatile T> ||
                    (stl::is_integral_v<V> && !stl::is_floating_point_v<T>),
                "faultline: fl::store copies bytes, and would not convert this number. Give it the "
                "element's type or a vector type, or assign to x(i).");
  auto* const address = detail::wide_address<V>(x, access_kind::write, first, rest...);
  if constexpr (detail::needs_memcpy<V, T>) {
    memcpy(static_cast<void*>(address), &value, sizeof value);
  } else {
    *address = value;
  }
}

// Checks a tile of a view or an array where `condition` holds, and returns its corner's address
// either way. That address must be aligned to `Alignment` bytes.
template <detail::size_t Alignment = 1, class X>
FAULTLINE_INLINE auto checked_raw_if(bool condition, X&& x, detail::tile_of<X> corner,
                                     detail::tile_of<X> shape,
                                     detail::site where = detail::site::here()) {
  return window_of(x).template tile<Alignment>(condition, corner.values, shape.values, where);
}

// The same with no condition.
//
//   wmma::load_matrix_sync(a, fl::checked_raw<32>(x, {m, k}, {16, 16}), x.stride(0));
template <detail::size_t Alignment = 1, class X>
FAULTLINE_INLINE auto checked_raw(X&& x, detail::tile_of<X> corner, detail::tile_of<X> shape,
                                  detail::site where = detail::site::here()) {
  return window_of(x).template tile<Alignment>(true, corner.values, shape.values, where);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline
