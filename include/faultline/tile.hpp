// A tile of a view, with extents that are constants.
//
//   const auto a_tile = fl::tile<64, 16>(a, m0, k0);    // Checked here, once.
//   as[x][y] = a_tile(y, x);                            // Free, if y and x are known to fit.
#pragma once

#include <faultline/views.hpp>

namespace faultline {
namespace detail {
inline namespace FAULTLINE_MODE {

// This is fl::tile. Argument-dependent lookup does not look in here, so a view never leads it from
// a `tile` of the program's own to this one.
namespace tile_function {

// The Extents... elements from x(first, rest...) on, as a view with x's name and options. x is a
// view, a row of one or an array. The extents are those of its last dimensions, and the tile lies
// at one index of each of the others. It faults unless the whole tile is inside x. Part of one
// contiguous row is an fl::span, and any other tile is an fl::strided.
template <int... Extents, class Indexable, class... Index>
FAULTLINE_INLINE auto tile(Indexable&& x, index_at first, Index... rest) {
  constexpr int rank = indexer_for<Indexable>::rank;
  static_assert(sizeof...(Extents) >= 1 && sizeof...(Extents) <= rank,
                "faultline: give a tile from one extent to as many as the view has dimensions.");
  static_assert(((Extents >= 1) && ...), "faultline: a tile's extents are 1 or more.");
  return detail::view_of_state(indexer_of(x).template fixed_tile<Extents...>(
      detail::subscripts_of<rank>(first, rest...), first.where));
}

}  // namespace tile_function
}  // namespace FAULTLINE_MODE
}  // namespace detail

using namespace detail::tile_function;

}  // namespace faultline

#include <faultline/detail/runtime/unless_separate.hpp>
