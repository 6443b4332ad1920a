// Makes the state of each kind of part from the state of its view. A part keeps the view's name,
// and remembers the line that made it and its place in the whole.
#pragma once

#include <faultline/detail/view/view_checks.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// A Part whose first element is at `first`, which is element `corner` of the view.
template <class Part, class State>
FAULTLINE_INLINE Part make_part(const State& view, typename Part::element_type* first,
                                const typename Part::mapping_type& mapping,
                                const coordinates<State::rank>& corner, const site& where,
                                int last_step = 1) {
  Part part{view, first, mapping};
  part.become_part(corner, where, last_step);
  return part;
}

// Whether a view's last stride is known to be 1.
template <class State>
inline constexpr bool has_dense_rows = !State::mapping_type::strided || State::has_unit_stride;

// The type of the state of x[i].
template <class State>
struct row_state {
  static constexpr int rank = State::rank - 1;
  static constexpr bool is_strided =
      rank == 1 ? !has_dense_rows<State> : State::mapping_type::strided;
  using type = typename State::template part_type<
      typename State::element_type,
      stl::conditional_t<is_strided, any_strides<rank>, row_major<rank>>,
      shape_of_row<typename State::shape_type>, is_strided && State::has_unit_stride>;
};

// The row that begins at `start`, whose index the caller has checked.
template <class State>
FAULTLINE_INLINE auto row_at(const State& view, typename State::element_type* start,
                             const index_with_site& i) {
  using Row = typename row_state<State>::type;
  const auto inner = view.mapping().template inner<Row::rank>();
  if constexpr (Row::mapping_type::strided) {
    return detail::make_part<Row>(view, start, inner, {{i.value}}, i.where);
  } else {
    return detail::make_part<Row>(view, start, {inner.extents}, {{i.value}}, i.where);
  }
}

// The part that has these extents along the last dimensions, whose bounds the caller has checked.
// It is strided, unless `IsSpan`.
template <bool IsSpan, class State, int Rank>
FAULTLINE_INLINE auto box_at(const State& view, typename State::element_type* first,
                             const coordinates<State::rank>& corner,
                             const coordinates<Rank>& extents, const site& where) {
  using T = typename State::element_type;
  if constexpr (IsSpan) {
    using Part = typename State::template part_type<T, row_major<1>>;
    return detail::make_part<Part>(view, first, {extents}, corner, where);
  } else {
    using Part = typename State::template part_type<T, any_strides<Rank>, dynamic_shape<Rank>,
                                                    State::has_unit_stride>;
    const auto strides = last_dims<Rank>(any_strides<State::rank>::from(view.mapping()).strides);
    return detail::make_part<Part>(view, first, {extents, strides}, corner, where);
  }
}

template <class State>
FAULTLINE_INLINE auto subview_of(const State& view, const index_with_site& dim, int64_t first,
                                 int64_t count) {
  const int chosen = detail::checked_dim(view, dim);
  auto* const start = detail::start_of_range(view, chosen, first, count, dim.where);
  return detail::box_at<false>(view, start,
                               detail::with_dim(coordinates<State::rank>{}, chosen, first),
                               detail::with_dim(view.mapping().extents, chosen, count), dim.where);
}

// `count` indices from `first` along dimension 0.
template <class State>
FAULTLINE_INLINE auto slice_of(const State& view, int64_t first, int64_t count, const site& where) {
  using Part =
      typename State::template part_type<typename State::element_type, typename State::mapping_type,
                                         shape_of_slice<typename State::shape_type>,
                                         State::has_unit_stride>;
  auto* const start = detail::start_of_range(view, 0, first, count, where);
  auto mapping = view.mapping();
  mapping.extents.at[0] = count;
  return detail::make_part<Part>(view, start, mapping, {{first}}, where);
}

template <int Rank>
FAULTLINE_INLINE coordinates<Rank> with_dims_swapped(const coordinates<Rank>& all, int a, int b) {
  return detail::with_dim(detail::with_dim(all, a, detail::at_dim(all, b)), b,
                          detail::at_dim(all, a));
}

template <class State>
FAULTLINE_INLINE auto transpose_of(const State& view, const index_with_site& first_dim,
                                   int64_t second_dim) {
  using Part =
      typename State::template part_type<typename State::element_type, any_strides<State::rank>>;
  const int a = detail::checked_dim(view, first_dim);
  const int b = detail::checked_dim(view, {second_dim, first_dim.where});
  auto mapping = any_strides<State::rank>::from(view.mapping());
  // Take each stride as the offset of one step. Under offset32 that is an int, and nvcc then keeps
  // the part's offsets in 32 bits.
  if constexpr (on_device && !State::mapping_type::strided) {
    each_dim<State::rank>([&](int d) {
      mapping.strides.at[d] = view.stored().offset_of(with_dim(coordinates<State::rank>{}, d, 1));
    });
  }
  return detail::make_part<Part>(
      view, view.data,
      {with_dims_swapped(mapping.extents, a, b), with_dims_swapped(mapping.strides, a, b)}, {},
      first_dim.where, /*last_step=*/0);
}

template <class State, size_t Rank, int... Dim>
FAULTLINE_INLINE auto reshape_of(const State& view, const any_integer (&given)[Rank],
                                 const site& where, dims<Dim...> /*all*/) {
  using Mapping = typename State::mapping_type;
  using Part = typename State::template part_type<typename State::element_type, row_major<Rank>>;
  const coordinates<Rank> extents{{given[Dim].value...}};
  if constexpr (check_bounds) {
    const Mapping mapping = view.mapping();
    const bool is_same_size =
        (extents.at[Dim] | ...) >= 0 && saturated_size(extents) == wrapping_size(mapping.extents);
    bool is_contiguous = true;
    if constexpr (Mapping::strided) is_contiguous = mapping.contiguous();
    // A view that was made with {} has no extents to compare with, and stays absent.
    const bool is_absent =
        !view.is_present() && State::needs_null_test && (extents.at[Dim] | ...) >= 0;
    if (!(is_same_size && is_contiguous) && !is_absent) {
      const layout_rule rule = is_same_size ? layout_rule::contiguous : layout_rule::same_size;
      fail_layout(where, view.for_report(), fault_kind::bad_binding,
                  broken_layout<Mapping>{mapping, rule, 0, Rank}, extents);
    }
  }
  return detail::make_part<Part>(view, view.data, {extents}, {}, where, /*last_step=*/0);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
