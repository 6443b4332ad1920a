// What fl::load, fl::store and the checks of a tile share.
#pragma once

#include <faultline/detail/view/indexer.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// The type of the braced list that gives a tile's corner or shape. It exists only if Indexable can
// be indexed. It is a trait, and not an enable_if_t, so that the overload of fl::checked_raw for
// pointers still captures its caller's line: see core/site.hpp.
template <class Indexable, class = void>
struct tile_argument {};
template <class Indexable>
struct tile_argument<Indexable, stl::void_t<indexer_for<Indexable>>> {
  using type = integer_list<indexer_for<Indexable>::rank>;
};

template <class Indexable>
using tile_argument_t = typename tile_argument<Indexable>::type;

// Checks an access to a Vector that starts at x(first, rest...), and returns its address.
template <class Vector, access_kind Access, class Indexable, class... Index>
FAULTLINE_INLINE auto wide_address(Indexable& x, const index_with_site& first,
                                   const Index&... rest) {
  using T = element_of<Indexable>;
  static_assert(sizeof(Vector) % sizeof(T) == 0,
                "faultline: a load or a store moves whole elements. Use a type whose size is a "
                "multiple of the element's, or fl::cast the pointer.");
  require_same_layout_in_both_modes<T, Vector>();
  const auto index = detail::subscripts_of<indexer_for<Indexable>::rank>(first, rest...);
  return reinterpret_cast<qualified_like<Vector, T>*>(
      indexer_of(x).template access<Vector, Access>(index, first.where));
}

// The type in which a Vector is loaded from or stored to elements of T. A checked fl::i32 is moved
// as an int, unless the elements are fl::i32 too.
template <class Vector, class T>
using transfer_type =
    stl::conditional_t<stl::is_same_v<const Vector, const T>, Vector, stored_t<Vector>>;

// Whether a wide access must use memcpy. The host compiler assumes that objects of different types
// never overlap, so a cast would break strict aliasing. nvcc makes no such assumption in a kernel.
template <class Vector, class T>
inline constexpr bool needs_memcpy =
    !on_device && !stl::is_volatile_v<T> && !stl::is_same_v<const Vector, const T>;

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
