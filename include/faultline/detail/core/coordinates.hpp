// One number for each dimension: an index, a shape or a set of strides.
#pragma once

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

inline constexpr int max_rank = 8;

// Stands for the extent of a leading dimension that a fault's record should leave out. A row that
// has been assigned to uses it, since its leading indices no longer apply.
inline constexpr int64_t no_dimension = -0x7fffffffffffffff - 1;

template <int Rank>
struct coordinates {
  static constexpr int rank = Rank;

  int64_t at[Rank];
};

// Calls f(Dim), ..., f(Count - 1). nvcc would unroll a loop too, but only after it has decided how
// to unroll and hoist the kernel's own loops, which would then differ from the raw kernel's.
template <int Count, int Dim = 0, class Function>
FAULTLINE_INLINE constexpr void each_dim([[maybe_unused]] Function f) {
  if constexpr (Dim < Count) {
    f(Dim);
    each_dim<Count, Dim + 1>(f);
  }
}

// Dimension numbers as a parameter pack. The functions below use packs, and no lambda, variable
// subscript or branch, because a view's extents pass through them. Any of those would stop nvcc
// from removing checks from loops: see the top of view/view_checks.hpp.
template <int... Dim>
using dims = stl::integer_sequence<int, Dim...>;
template <int Count>
using first_dims = stl::make_integer_sequence<int, Count>;

template <int Rank, int... Dim>
FAULTLINE_INLINE constexpr auto last_dims(const coordinates<Rank>& all, dims<Dim...> /*dims*/) {
  constexpr int count = sizeof...(Dim);
  return coordinates<count>{{all.at[Rank - count + Dim]...}};
}

// The last `Count` numbers of `all`.
template <int Count, int Rank>
FAULTLINE_INLINE constexpr coordinates<Count> last_dims(const coordinates<Rank>& all) {
  return detail::last_dims(all, first_dims<Count>{});
}

template <int Rank, int... Dim>
FAULTLINE_INLINE constexpr int64_t at_dim(const coordinates<Rank>& all, int dim,
                                          dims<Dim...> /*dims*/) {
  return ((all.at[Dim] * int64_t{Dim == dim}) + ...);
}

// all.at[dim], computed without a variable subscript.
template <int Rank>
FAULTLINE_INLINE constexpr int64_t at_dim(const coordinates<Rank>& all, int dim) {
  return detail::at_dim(all, dim, first_dims<Rank>{});
}

template <int Rank, int... Dim>
FAULTLINE_INLINE constexpr coordinates<Rank> with_dim(const coordinates<Rank>& all, int dim,
                                                      int64_t number, dims<Dim...> /*dims*/) {
  return {{(number * int64_t{Dim == dim} + all.at[Dim] * int64_t{Dim != dim})...}};
}

// A copy of `all` in which dimension `dim` has `number`.
template <int Rank>
FAULTLINE_INLINE constexpr coordinates<Rank> with_dim(const coordinates<Rank>& all, int dim,
                                                      int64_t number) {
  return detail::with_dim(all, dim, number, first_dims<Rank>{});
}

}  // namespace faultline::detail
