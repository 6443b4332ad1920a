// Implements fl::vectors: the same memory as a view of wider elements.
#pragma once

#include <faultline/detail/view/parts.hpp>

namespace faultline::detail {

// The first rule of fl::vectors that a mapping breaks. Its `dim` is -1 if there is none. The stride
// of a dimension of extent 1 is never used, and does not count.
template <int Lanes, class Mapping>
FAULTLINE_INLINE broken_layout<Mapping> first_broken_vector_rule(Mapping mapping) {
  constexpr int last = Mapping::rank - 1;
  broken_layout<Mapping> found{mapping, layout_rule::aligned_rows, -1, Lanes};
  if constexpr (Mapping::strided) {
    each_dim<last>([&](int d) {
      if (mapping.extents.at[d] > 1 && mapping.strides.at[d] % Lanes != 0) found.dim = d;
    });
  }
  if (mapping.extents.at[last] % Lanes != 0) {
    found = {mapping, layout_rule::whole_vectors, last, Lanes};
  }
  // This rule overrides the others, since no narrower vector would satisfy it.
  if (mapping.extents.at[last] > 1 && mapping.stride(last) != 1) {
    found = {mapping, layout_rule::adjacent_lanes, last, Lanes};
  }
  return found;
}

// A multiple of `Lanes` divided by it, in one shift where it is a power of two.
template <int Lanes>
FAULTLINE_INLINE int64_t in_vectors(int64_t elements) {
  return floor_div(elements, Lanes);
}

inline namespace FAULTLINE_MODE {

// Faults unless every vector of the view is whole and aligned. An empty or absent view has no
// vector to access, and passes.
template <class Vector, int Lanes, class State>
FAULTLINE_INLINE void check_vectors([[maybe_unused]] State view,
                                    [[maybe_unused]] const site& where) {
  if constexpr (check_bounds || check_alignment) {
    auto broken = detail::first_broken_vector_rule<Lanes>(view.mapping());
    const bool is_about_alignment = broken.rule == layout_rule::aligned_rows;
    if (!(is_about_alignment ? check_alignment : check_bounds)) broken.dim = -1;
    if (check_alignment && broken.dim < 0 && !detail::is_aligned_at(view, {}, alignof(Vector))) {
      broken = {view.mapping(), layout_rule::aligned_start, 0, alignof(Vector)};
    }
    if (broken.dim >= 0 && view.is_present() && wrapping_size(view.mapping().extents) != 0) {
      const bool is_misaligned = broken.rule == layout_rule::aligned_start;
      fail_layout(where, view.for_report(),
                  is_misaligned ? fault_kind::misaligned : fault_kind::bad_binding, broken);
    }
  }
}

template <class Vector, class State, int... Dim>
FAULTLINE_INLINE auto vectors_of(const State& view, const site& where, dims<Dim...> /*all*/) {
  using T = typename State::element_type;
  using Element = qualified_like<Vector, T>;
  using Shape = typename State::shape_type;
  using Mapping = decltype(view.mapping());
  constexpr int last = State::rank - 1;
  constexpr int lanes = sizeof(Vector) % sizeof(T) == 0 ? sizeof(Vector) / sizeof(T) : 1;
  static_assert(sizeof(Vector) % sizeof(T) == 0,
                "faultline: a vector holds whole elements. Use a type whose size is a multiple of "
                "the element's, or fl::cast for a pointer to a narrower one.");
  static_assert(constants<Shape>::at(last) == dynamic || constants<Shape>::at(last) % lanes == 0,
                "faultline: the last extent of this fl::shape is not a whole number of vectors. "
                "Use a narrower vector.");
  require_same_layout_in_both_modes<T, Vector>();
  using Part = typename State::template part_type<Element, Mapping, shape_of_vectors<Shape, lanes>,
                                                  Mapping::strided>;

  detail::check_vectors<Vector, lanes>(view, where);
  Mapping mapping = view.mapping();
  mapping.extents.at[last] = in_vectors<lanes>(mapping.extents.at[last]);
  if constexpr (Mapping::strided)
    mapping.strides = {{in_vectors<lanes>(mapping.strides.at[Dim])...}};
  auto part = detail::make_part<Part>(view, reinterpret_cast<Element*>(view.data), mapping, {},
                                      where, lanes);
#if FAULTLINE_ANY_CHECK
  part.binding_ = retyped<Element>(part.binding_);
#endif
  return part;
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
