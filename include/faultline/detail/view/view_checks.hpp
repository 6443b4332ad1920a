// The checks of a view or an array. Each takes a view_state, and most take an origin, which says
// what view a report is about: see no_origin in view_state.hpp.
//
// nvcc removes the check from a loop such as `for (int i = t; i < n; i += 256)` if it can see that
// the extent is that same n. It does so only if this code follows the rules below. They were found
// by experiment, and the test `main_loops` fails if one is broken.
//
// - The condition of the `if` itself contains `i < 0 || i >= n`, in ints. That is why the test is a
//   macro.
// - On the way to that `if`, neither the index nor the extent passes through a branch, even one on
//   a constant, or through a function whose parameters are all numbers.
// - Neither is ever in an object that a lambda captures by reference, that is subscripted by a
//   variable, or that is passed by reference to a function which does not read it. A function that
//   would do any of these takes its arguments by value.
// - No function on the way returns a reference to an object that holds either.
#pragma once

#include <faultline/detail/view/view_state.hpp>

namespace faultline::detail {

// The number of elements that an access covers along `dim`. `Counts` gives those of the last
// dimensions, and each earlier dimension has 1.
template <int Rank, int... Counts>
FAULTLINE_INLINE constexpr int count_along(int dim) {
  constexpr int counts[] = {Counts...};
  constexpr int leading = Rank - sizeof...(Counts);
  return dim < leading ? 1 : counts[dim - leading];
}

// The distance along `Dim` from the first element of such an access to its last.
template <int Dim, int Rank, int... Counts>
inline constexpr int last_offset_along = count_along<Rank, Counts...>(Dim) - 1;

// Whether any element from i to i + LastOffset is outside [0, extent). It is one unsigned compare,
// in the width of the user's index type. `width` is a constant once this is inlined, and if the
// extent was an int, the compiler also drops the tests for a larger one.
template <int LastOffset>
FAULTLINE_INLINE bool is_outside(const int64_t& i, index_width width, const int64_t& extent) {
  const auto narrow_i = static_cast<uint32_t>(i);
  const auto narrow_extent = static_cast<uint32_t>(extent);
  if (width == index_width::narrow_signed) {
    constexpr uint32_t first_negative = uint32_t{int32_max} + 1;
    if constexpr (LastOffset == 0) {
      return narrow_i >= (extent > int32_max ? first_negative : narrow_extent);
    } else {
      const uint32_t length = (extent >> 32) != 0 ? ~0U : narrow_extent;
      const uint32_t starts = (length > LastOffset ? length : LastOffset) - LastOffset;
      return narrow_i >= (starts < first_negative ? starts : first_negative);
    }
  }
  if (LastOffset == 0 && width == index_width::narrow_unsigned) {
    return narrow_i >= narrow_extent && extent <= uint32_max;
  }
  return !covers(extent, i, int64_t{LastOffset} + 1);
}

// is_outside, in a form that nvcc can remove from a loop. An int index that fails is tested again
// as `i < 0 || i >= n`, and the other outcome is marked unreachable. That is the only form which
// nvcc can prove false from a loop's condition. If it can, it removes both tests, and otherwise it
// removes only the second.
//
// The second test must never be the one that remains: with it in the loop, nvcc 12.6 and 13.0 can
// miscompile `for (int t = n - 1; t >= 0; --t)` to end after two passes.
#define FAULTLINE_DETAIL_IS_OUTSIDE(i, width, last_offset, extent)            \
  (detail::is_outside<last_offset>(i, width, extent) &&                       \
   ((last_offset) != 0 || (width) != index_width::narrow_signed || (i) < 0 || \
    static_cast<int>(i) >= static_cast<int>(extent) || (FAULTLINE_DETAIL_UNREACHABLE(), false)))

inline namespace FAULTLINE_MODE {

template <class State>
FAULTLINE_INLINE bool is_aligned_at(const State& view, const coordinates<State::rank>& index,
                                    uint32_t alignment) {
  const auto shape = view.mapping();
  uint32_t offset = 0;
  each_dim<State::rank>([&](int d) {
    offset += static_cast<uint32_t>(index.at[d]) * static_cast<uint32_t>(shape.stride(d));
  });
  const char* const data = detail::as_bytes(view.data);
  auto base = static_cast<uint32_t>(detail::address_of(data));
#ifdef __CUDA_ARCH__
  // nvcc knows the alignment of a shared array only from its address within shared memory.
  if (State::is_array && __isShared(data)) {
    base = static_cast<uint32_t>(__cvta_generic_to_shared(data));
  }
#endif
  return is_element_aligned<typename State::element_type>(base, offset, alignment);
}

template <size_t Alignment, class State, class Origin>
FAULTLINE_INLINE bool is_misaligned([[maybe_unused]] State view,
                                    [[maybe_unused]] coordinates<State::rank> index,
                                    [[maybe_unused]] Origin origin) {
  // Binding checked that the base is aligned for one element, so only a larger alignment needs a
  // test.
  if constexpr (check_alignment && Alignment > align_of<typename State::element_type>) {
    const auto resolved = origin.resolve(view);
    return !detail::is_aligned_at(resolved.parent, resolved.full_index(index), Alignment);
  } else {
    return false;
  }
}

// Whether the view has data, and `counts` elements along each dimension from `first` are inside it.
template <class State>
FAULTLINE_INLINE bool contains_tile(const State& view, const coordinates<State::rank>& first,
                                    const coordinates<State::rank>& counts) {
  const auto shape = view.mapping();
  bool has = !State::needs_null_test || view.is_present();
  each_dim<State::rank>(
      [&](int d) { has &= covers(shape.extents.at[d], first.at[d], counts.at[d]); });
  return has;
}

// Whether the last stride is not 1, so that a row cannot be read as a vector.
template <class State>
FAULTLINE_INLINE bool has_strided_rows(State view) {
  return view.mapping().stride(State::rank - 1) != 1;
}

// Reports a failed access to `Count` adjacent elements, as absent, out of bounds or misaligned.
template <int Count, access_kind Access, size_t Alignment, class State, class Origin>
[[noreturn]] FAULTLINE_INLINE void fail_access(State view, coordinates<State::rank> index,
                                               Origin origin, const site& where) {
  using T = typename State::element_type;
  bool in_bounds = !check_bounds;
  if constexpr (check_bounds && check_alignment && Alignment > align_of<T>) {
    coordinates<State::rank> counts{};
    each_dim<State::rank>([&](int d) { counts.at[d] = count_along<State::rank, Count>(d); });
    in_bounds = detail::contains_tile(view, index, counts) &&
                (Count == 1 || !detail::has_strided_rows(view));
  }
  const auto resolved = origin.resolve(view);
  const auto reported = resolved.parent.for_report();
  const fault_kind kind = reported.kind_of_access_fault(in_bounds);
  if constexpr (Count == 1) {
    fail_view<T, check_type::view_access, Access, Alignment>(where, reported, kind,
                                                             resolved.full_index(index));
  } else {
    fail_view<T, check_type::view_access, Access, Alignment>(
        where, reported, kind, resolved.full_index(index), coordinates<1>{{Count}});
  }
}

// Checks an access to a Vector at `index`: all of it is inside the row, and it is aligned.
template <class Vector, access_kind Access, class State, class Origin, int... Dim>
FAULTLINE_INLINE void check_access([[maybe_unused]] const State& view,
                                   [[maybe_unused]] const subscripts<State::rank>& index,
                                   [[maybe_unused]] const Origin& origin,
                                   [[maybe_unused]] const site& where, dims<Dim...> /*all*/) {
  using T = typename State::element_type;
  [[maybe_unused]] constexpr int count = size_of<Vector> / size_of<T>;
  if constexpr (check_bounds) {
    const auto extents = view.mapping().extents;
    if ((State::needs_null_test && !view.is_present()) ||
        (FAULTLINE_DETAIL_IS_OUTSIDE(index.values.at[Dim], index.widths[Dim],
                                     (last_offset_along<Dim, State::rank, count>),
                                     extents.at[Dim]) ||
         ...) ||
        (count > 1 && detail::has_strided_rows(view)) ||
        (alignof(Vector) > alignof(T) &&
         detail::is_misaligned<alignof(Vector)>(view, index.values, origin))) {
      detail::fail_access<count, Access, alignof(Vector)>(view, index.values, origin, where);
    }
  } else if constexpr (check_alignment) {
    if (detail::is_misaligned<alignof(Vector)>(view, index.values, origin)) {
      detail::fail_access<count, Access, alignof(Vector)>(view, index.values, origin, where);
    }
  }
}

// Checks an access to `counts` elements along each dimension from `first`. An empty tile may be
// anywhere.
template <size_t Alignment, class State, class Origin>
FAULTLINE_INLINE void check_tile_access([[maybe_unused]] State view,
                                        [[maybe_unused]] coordinates<State::rank> first,
                                        [[maybe_unused]] coordinates<State::rank> counts,
                                        [[maybe_unused]] Origin origin,
                                        [[maybe_unused]] const site& where) {
  using T = typename State::element_type;
  [[maybe_unused]] constexpr uint32_t alignment = required_alignment<T, Alignment>();
  if constexpr (check_bounds || check_alignment) {
    bool empty = false;
    each_dim<State::rank>([&](int d) { empty |= counts.at[d] == 0; });
    const bool in_bounds = !check_bounds || detail::contains_tile(view, first, counts);
    bool good = in_bounds;
    good &= !detail::is_misaligned<alignment>(view, first, origin);
    if (!good && !empty) {
      const auto resolved = origin.resolve(view);
      const auto reported = resolved.parent.for_report();
      fail_view<T, check_type::view_access, access_through<T>, alignment>(
          where, reported, reported.kind_of_access_fault(in_bounds), resolved.full_index(first),
          counts);
    }
  }
}

// Reports a row, a tile or a subview that is out of bounds. `counts` are those of the last
// dimensions. Taking a part touches no memory, so callers let any part of an absent view pass: that
// part is absent too, and faults when it is accessed.
template <access_kind Access, class State, class Origin, int Rank, class... Counts>
[[noreturn]] FAULTLINE_INLINE void fail_range(State view, coordinates<Rank> first, Origin origin,
                                              const site& where, Counts... counts) {
  const auto resolved = origin.resolve(view);
  fail_view<typename State::element_type, check_type::view_range, Access, 1>(
      where, resolved.parent.for_report(), fault_kind::out_of_bounds, resolved.full_index(first),
      counts...);
}

// Checks the index of x[i].
template <class State, class Origin>
FAULTLINE_INLINE void check_row([[maybe_unused]] const State& view,
                                [[maybe_unused]] const index_with_site& i,
                                [[maybe_unused]] const Origin& origin) {
  if constexpr (check_bounds) {
    const int64_t rows = view.mapping().extents.at[0];
    if (FAULTLINE_DETAIL_IS_OUTSIDE(i.value, i.width, 0, rows) &&
        (!State::needs_null_test || view.is_present())) {
      detail::fail_range<access_through<typename State::element_type>>(
          view, coordinates<1>{{i.value}}, origin, i.where);
    }
  }
}

// Checks a tile that has these extents along the last dimensions.
template <int... Extents, class State, class Origin, int... Dim>
FAULTLINE_INLINE void check_fixed_tile([[maybe_unused]] const State& view,
                                       [[maybe_unused]] const subscripts<State::rank>& corner,
                                       [[maybe_unused]] const Origin& origin,
                                       [[maybe_unused]] const site& where, dims<Dim...> /*all*/) {
  if constexpr (check_bounds) {
    constexpr int rank = sizeof...(Extents);
    const auto extents = view.mapping().extents;
    if ((FAULTLINE_DETAIL_IS_OUTSIDE(corner.values.at[Dim], corner.widths[Dim],
                                     (last_offset_along<Dim, State::rank, Extents...>),
                                     extents.at[Dim]) ||
         ...) &&
        (!State::needs_null_test || view.is_present())) {
      detail::fail_range<access_kind::unknown>(view, corner.values, origin, where,
                                               coordinates<rank>{{Extents...}});
    }
  }
}

// Checks [first, first + count) along one dimension, and returns the address of its first element.
template <class State>
FAULTLINE_INLINE auto* start_of_range(State view, int dim, int64_t first,
                                      [[maybe_unused]] int64_t count,
                                      [[maybe_unused]] const site& where) {
  const auto index = detail::with_dim(coordinates<State::rank>{}, dim, first);
  if constexpr (check_bounds) {
    const auto extents = view.mapping().extents;
    const bool fits = count == 0 || covers(detail::at_dim(extents, dim), first, count);
    if (!fits && (!State::needs_null_test || view.is_present() || count < 0)) {
      detail::fail_range<access_kind::unknown>(view, index, no_origin{}, where,
                                               detail::with_dim(extents, dim, count));
    }
  }
  return view.unchecked(index);
}

// Checks that the view has dimension `dim`, and returns it.
template <class State>
FAULTLINE_INLINE int checked_dim([[maybe_unused]] State view, const index_with_site& dim) {
  if constexpr (check_bounds) {
    if (!inside(dim.value, State::rank)) fail_dimension(dim.where, view.for_report(), dim.value);
  }
  return static_cast<int>(dim.value);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail

#undef FAULTLINE_DETAIL_IS_OUTSIDE
