// What fl::load, fl::store and the checks of a tile share.
#pragma once

#include <faultline/detail/view/indexer.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// The braced list that gives a tile's corner or shape. It is a trait and not an enable_if, so that
// the fl::checked_raw for pointers still learns its caller's line: see core/site.hpp.
template <class Indexable, class = void>
struct tile_list {};
template <class Indexable>
struct tile_list<Indexable, stl::void_t<indexer_for<Indexable>>> {
  using type = integer_list<indexer_for<Indexable>::rank>;
};

template <class Indexable>
using tile_of = typename tile_list<Indexable>::type;

// Checks an access to a Vector that starts at x(first, rest...), and returns its address.
template <class Vector, access_kind Access, class Indexable, class... Index>
FAULTLINE_INLINE auto wide_address(Indexable& x, const index_at& first, const Index&... rest) {
  using T = element_of<Indexable>;
  static_assert(sizeof(Vector) % sizeof(T) == 0,
                "faultline: a load or a store moves whole elements. Use a type whose size is a "
                "multiple of the element's, or fl::cast the pointer.");
  const auto index = detail::subscripts_of<indexer_for<Indexable>::rank>(first, rest...);
  return reinterpret_cast<qualified_like<Vector, T>*>(
      indexer_of(x).template access<Vector, Access>(index, first.where));
}

// The type in which a Vector moves to or from elements of T.
template <class Vector, class T>
using moved_as =
    stl::conditional_t<stl::is_same_v<const Vector, const T>, Vector, stored_t<Vector>>;

// The host compiler assumes that objects of different types never overlap. nvcc does not.
template <class Vector, class T>
inline constexpr bool needs_memcpy =
    !on_device && !stl::is_volatile_v<T> && !stl::is_same_v<const Vector, const T>;

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
