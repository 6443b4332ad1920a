// A tile of a view, with extents that are constants.
//
//   const auto a_tile = fl::tile<64, 16>(a, m0, k0);    // Checked here, once.
//   as[x][y] = a_tile(y, x);                            // No check, if nvcc knows y and x fit.
#pragma once

#include <faultline/views.hpp>

namespace faultline {
namespace detail {
inline namespace FAULTLINE_MODE {

// fl::tile is declared here, and brought into `faultline` by a using-directive, which
// argument-dependent lookup ignores. So a program's call of its own `tile` on a view never finds
// this one.
namespace tile_function {

// A view of the Extents... elements that start at x(first, rest...), with x's name and options.
// Faults unless the whole tile is inside x, which is a view, a row of one or an array.
//
// The extents apply to x's last dimensions, and the tile has one index in each earlier dimension.
// The result is an fl::span if it is part of one contiguous row, and otherwise an fl::strided.
template <int... Extents, class Indexable, class... Index>
FAULTLINE_INLINE auto tile(Indexable&& x, index_with_site first, Index... rest) {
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
