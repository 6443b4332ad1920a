// A view whose elements are vectors, for wide loads and stores that are checked once.
//
//   const auto keys = fl::vectors<uint4>(cache[page]);    // [16, 128] of __half becomes [16, 16].
//   const uint4 eight = keys(token, lane);
#pragma once

#include <faultline/detail/view/view_base.hpp>
#include <faultline/views.hpp>

namespace faultline {
namespace detail {
inline namespace FAULTLINE_MODE {

// As with fl::tile, a using-directive keeps argument-dependent lookup from finding this function.
namespace vectors_function {

// The memory of x, which is a view, a row of one or an array, as elements of Vector. The rank is
// the same, and the last extent counts vectors. Faults unless each row is a whole number of
// vectors, with a last stride of 1, and starts at an address that is aligned for Vector.
template <class Vector, class Indexable>
FAULTLINE_INLINE auto vectors(Indexable&& x, site where = site::here()) {
  return detail::view_of_state(indexer_of(x).template vectors<Vector>(where));
}

}  // namespace vectors_function
}  // namespace FAULTLINE_MODE
}  // namespace detail

using namespace detail::vectors_function;

}  // namespace faultline

#include <faultline/detail/runtime/unless_separate.hpp>
