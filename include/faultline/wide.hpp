// Accesses to more than one element at a time: vector loads and stores, and tiles.
//
//   float4 v = fl::load<float4>(x, b, t, c);
//   fl::store(v, y, m, n);
//
// Each faults if the elements that it covers are out of bounds, null or misaligned. On the host, a
// fault throws fl::error.
#pragma once

#include <faultline/detail/view/wide_access.hpp>
#include <faultline/pointer.hpp>

#ifndef __CUDACC_RTC__
#include <cstring>
#endif

namespace faultline {
inline namespace FAULTLINE_MODE {

// Reads a Vector that starts at x(first, rest...), where x is a view, an array or a pointer. Faults
// unless all of it lies inside the row and it is aligned for its type. With no Vector, it reads one
// element.
template <class Vector = void, class Indexable, class... Index>
FAULTLINE_INLINE auto load(Indexable&& x, detail::index_with_site first, Index... rest) {
  using T = detail::element_of<Indexable>;
  using Result = detail::stl::remove_cv_t<
      detail::stl::conditional_t<detail::stl::is_void_v<Vector>, T, Vector>>;
  using Value = detail::transfer_type<Result, T>;
  const auto* const address = detail::wide_address<Value, access_kind::read>(x, first, rest...);
  if constexpr (detail::needs_memcpy<Value, T>) {
    Value value;
    ::memcpy(static_cast<void*>(&value), address, sizeof value);
    return static_cast<Result>(value);
  } else {
    return static_cast<Result>(*address);
  }
}

// Writes the bytes of `given`, such as a float4, starting at x(first, rest...). Faults unless all
// of it lies inside the row and it is aligned for its type.
template <class Given, class Indexable, class... Index>
FAULTLINE_INLINE void store(Given given, Indexable&& x, detail::index_with_site first,
                            Index... rest) {
  namespace stl = detail::stl;
  using T = detail::element_of<Indexable>;
  using Vector = detail::transfer_type<Given, T>;
  const Vector value = given;
  static_assert(!stl::is_const_v<T>,
                "faultline: these elements are const. Store to a writable view.");
  static_assert(!stl::is_arithmetic_v<Vector> || stl::is_same_v<volatile Vector, volatile T> ||
                    (stl::is_integral_v<Vector> && !stl::is_floating_point_v<T>),
                "faultline: fl::store copies bytes, and would not convert this number. Give it the "
                "element's type or a vector type, or assign to x(i).");
  auto* const address = detail::wide_address<Vector, access_kind::write>(x, first, rest...);
  if constexpr (detail::needs_memcpy<Vector, T>) {
    ::memcpy(static_cast<void*>(address), &value, sizeof value);
  } else {
    *address = value;
  }
}

// Returns the raw address of x's element at `corner`, where x is a view or an array. If `condition`
// holds, it first faults unless the tile of that corner and `shape` is inside x, and the address is
// aligned to `Alignment` bytes.
template <detail::size_t Alignment = 1, class Indexable>
FAULTLINE_INLINE auto checked_raw_if(bool condition, Indexable&& x,
                                     detail::tile_argument_t<Indexable> corner,
                                     detail::tile_argument_t<Indexable> shape,
                                     detail::site where = detail::site::here()) {
  using detail::indexer_of;
  return indexer_of(x).template tile<Alignment>(condition, corner.values, shape.values, where);
}

// Returns the raw address of x's element at `corner`. Faults unless the tile of that corner and
// `shape` is inside x, and the address is aligned to `Alignment` bytes.
//
//   wmma::load_matrix_sync(a, fl::checked_raw<32>(x, {m, k}, {16, 16}), x.stride(0));
template <detail::size_t Alignment = 1, class Indexable>
FAULTLINE_INLINE auto checked_raw(Indexable&& x, detail::tile_argument_t<Indexable> corner,
                                  detail::tile_argument_t<Indexable> shape,
                                  detail::site where = detail::site::here()) {
  return faultline::checked_raw_if<Alignment>(true, x, corner, shape, where);
}

// Makes the checks of fl::checked_raw and returns nothing. It is for a tile that the kernel
// addresses in another way, such as by a running offset.
template <detail::size_t Alignment = 1, class Indexable>
FAULTLINE_INLINE void check_tile(Indexable&& x, detail::tile_argument_t<Indexable> corner,
                                 detail::tile_argument_t<Indexable> shape,
                                 detail::site where = detail::site::here()) {
  faultline::checked_raw<Alignment>(x, corner, shape, where);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline

#include <faultline/detail/runtime/unless_separate.hpp>
