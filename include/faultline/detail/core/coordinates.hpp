// One number for each dimension: an index, a shape or a set of strides.
#pragma once

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

inline constexpr int max_rank = 8;

// In the facts of a fault, the extent of a leading dimension that its record leaves out.
inline constexpr int64_t no_dimension = -0x7fffffffffffffff - 1;

template <int Rank>
struct coordinates {
  static constexpr int rank = Rank;

  int64_t at[Rank];
};

// Calls f(0), ..., f(Count - 1). A loop would be unrolled too, but only after nvcc has judged the
// kernel's own loops, whose unrolling and hoisting would then differ from the raw kernel's.
template <int Count, int Dim = 0, class Function>
FAULTLINE_INLINE constexpr void each_dim([[maybe_unused]] Function f) {
  if constexpr (Dim < Count) {
    f(Dim);
    each_dim<Count, Dim + 1>(f);
  }
}

// The dimensions as a pack. A view's extents pass through the functions below, so they have no
// lambda, no variable subscript and no branch: see the top of view/view_checks.hpp.
template <int... Dim>
using dims = stl::integer_sequence<int, Dim...>;
template <int Count>
using first_dims = stl::make_integer_sequence<int, Count>;

template <int Rank, int... Dim>
FAULTLINE_INLINE constexpr auto last_dims(const coordinates<Rank>& all, dims<Dim...> /*dims*/) {
  constexpr int count = sizeof...(Dim);
  return coordinates<count>{{all.at[Rank - count + Dim]...}};
}

template <int Count, int Rank>
FAULTLINE_INLINE constexpr coordinates<Count> last_dims(const coordinates<Rank>& all) {
  return detail::last_dims(all, first_dims<Count>{});
}

template <int Rank, int... Dim>
FAULTLINE_INLINE constexpr int64_t at_dim(const coordinates<Rank>& all, int dim,
                                          dims<Dim...> /*dims*/) {
  return ((all.at[Dim] * int64_t{Dim == dim}) + ...);
}

// all.at[dim]
template <int Rank>
FAULTLINE_INLINE constexpr int64_t at_dim(const coordinates<Rank>& all, int dim) {
  return detail::at_dim(all, dim, first_dims<Rank>{});
}

template <int Rank, int... Dim>
FAULTLINE_INLINE constexpr coordinates<Rank> with_dim(const coordinates<Rank>& all, int dim,
                                                      int64_t number, dims<Dim...> /*dims*/) {
  return {{(number * int64_t{Dim == dim} + all.at[Dim] * int64_t{Dim != dim})...}};
}

// `all` with another number for one dimension.
template <int Rank>
FAULTLINE_INLINE constexpr coordinates<Rank> with_dim(const coordinates<Rank>& all, int dim,
                                                      int64_t number) {
  return detail::with_dim(all, dim, number, first_dims<Rank>{});
}

}  // namespace faultline::detail
