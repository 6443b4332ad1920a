// One interface to everything that can be indexed, so that fl::load, fl::store and similar
// functions are written once. `indexer_of(x)` returns it for a view, a row of one, an array or a
// pointer.
#pragma once

#include <faultline/detail/view/row_origin.hpp>
#include <faultline/detail/view/row_path.hpp>
#include <faultline/detail/view/vector_parts.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

template <class Parent, int Fixed>
class row;

// The state type of x[i]...[j], with `Fixed` subscripts, where x has the state type `Parent`.
template <class Parent, int Fixed>
struct subscripted : subscripted<typename row_state<Parent>::type, Fixed - 1> {};
template <class Parent>
struct subscripted<Parent, 0> {
  using type = Parent;
};

// What a row keeps of the view that it came from. A checked build keeps enough to report a fault in
// that view's terms, and a release build enough to compute an address from its start.
template <class Parent, int Fixed>
using origin_for = stl::conditional_t<
    Fixed == 0, no_origin,
    stl::conditional_t<any_check, row_origin<Parent, Fixed>,
                       row_path<Parent, typename subscripted<Parent, Fixed>::type>>>;

// The indexer of a view or an array whose state type is `Parent`, or of a row of it after `Fixed`
// subscripts.
template <class Parent, int Fixed>
struct view_indexer {
  using element_type = typename Parent::element_type;
  static constexpr int rank = Parent::rank - Fixed;

  typename subscripted<Parent, Fixed>::type state;  // Of the row itself, if this is a row.
  origin_for<Parent, Fixed> origin;

  // Checks an access to a Vector, and returns the address of its first element.
  template <class Vector, access_kind Access>
  FAULTLINE_INLINE element_type* access(const subscripts<rank>& index, const site& where) const {
    detail::check_access<Vector, Access>(state, index, origin, where, first_dims<rank>{});
    return origin.locate(state, index.values);
  }

  template <class... Index>
  FAULTLINE_INLINE element_type& element(const index_with_site& first, const Index&... rest) const {
    return *access<element_type, access_through<element_type>>(
        detail::subscripts_of<rank>(first, rest...), first.where);
  }

  // x[i]: an element at rank 1, and otherwise a row.
  FAULTLINE_INLINE decltype(auto) subscript(const index_with_site& i) const {
    if constexpr (rank == 1) {
      return element(i);
    } else {
      detail::check_row(state, i, origin);
      const auto inner = detail::row_at(state, origin.locate(state, {{i.value}}), i);
      return row<Parent, Fixed + 1>(
          inner, origin_for<Parent, Fixed + 1>::of(inner, state, origin, i.value));
    }
  }

  // Checks a tile where `condition` holds, and returns the address of its corner.
  template <size_t Alignment>
  FAULTLINE_INLINE element_type* tile(bool condition, const coordinates<rank>& corner,
                                      const coordinates<rank>& counts, const site& where) const {
    if (condition) detail::check_tile_access<Alignment>(state, corner, counts, origin, where);
    return origin.locate(state, corner);
  }

  // Implements fl::tile: checks a tile that has these extents along the last dimensions, and
  // returns the state of a view of it.
  template <int... Extents>
  FAULTLINE_INLINE auto fixed_tile(const subscripts<rank>& corner, const site& where) const {
    detail::check_fixed_tile<Extents...>(state, corner, origin, where, first_dims<rank>{});
    element_type* const first = origin.locate(state, corner.values);
    constexpr bool is_span = sizeof...(Extents) == 1 && has_dense_rows<decltype(state)>;
    return detail::box_at<is_span>(state, first, corner.values,
                                   coordinates<sizeof...(Extents)>{{Extents...}}, where);
  }

  template <class Vector>
  FAULTLINE_INLINE auto vectors(const site& where) const {
    return detail::vectors_of<Vector>(state, where, first_dims<rank>{});
  }

  template <check_type Check, class... Number>
  [[noreturn]] FAULTLINE_INLINE void report_bad_value(const coordinates<rank>& index,
                                                      const site& where, Number... numbers) const {
    const auto resolved = origin.resolve(state);
    fail_value<Check>(where, resolved.parent.for_report(), resolved.full_index(index), numbers...);
  }
};

// The indexer of an fl::ptr, which acts as a view of rank 1.
template <class T>
struct pointer_indexer {
  using element_type = T;
  static constexpr int rank = 1;

  ptr<T> p;

  template <class Vector, access_kind Access>
  FAULTLINE_INLINE T* access(const subscripts<1>& index, [[maybe_unused]] const site& where) const {
    const int64_t i = index.values.at[0];
#if FAULTLINE_ANY_CHECK
    const pointer_state& state = detail::state_of(p);
    if constexpr (sizeof(Vector) == sizeof(T) && alignof(Vector) <= alignof(T)) {
      return state.element<T, Access>(i, where);
    } else {
      state.check_range<T, alignof(Vector), Access>(i, size_of<Vector> / size_of<T>, where);
      return state.unchecked<T>(i);
    }
#else
    return p + i;
#endif
  }

  // Never usable: it is here for its static_assert message.
  template <int... Extents>
  FAULTLINE_INLINE auto fixed_tile(const subscripts<1>& /*corner*/, const site& /*where*/) const {
    static_assert(always_false<dims<Extents...>>,
                  "faultline: a tile is part of a view or an array. Use fl::limit on a pointer.");
    return view_state<T, any_strides<1>>{};
  }

  // Never usable: it is here for its static_assert message.
  template <class Vector>
  FAULTLINE_INLINE auto vectors(const site& /*where*/) const {
    static_assert(always_false<Vector>,
                  "faultline: fl::vectors takes a view or an array. Use fl::cast on a pointer.");
    return view_state<Vector, row_major<1>>{};
  }

#if FAULTLINE_ANY_CHECK
  template <check_type Check, class... Number>
  [[noreturn]] FAULTLINE_INLINE void report_bad_value(const coordinates<1>& index,
                                                      const site& where, Number... numbers) const {
    const pointer_state& state = detail::state_of(p);
    const reported_view<row_major<1>> as_view{
        retyped<T>(state.binding), state.buffer, {{{state.extent<T>()}}}, {}};
    fail_value<Check>(where, as_view, {{wrapping_add(state.position, index.at[0])}}, numbers...);
  }
#endif
};

// The overloads for views, rows and arrays are friends of those classes.
template <class T>
FAULTLINE_INLINE pointer_indexer<T> indexer_of(ptr<T> p) {
  return {p};
}

template <class Indexable>
using indexer_for = decltype(indexer_of(stl::declval<Indexable&>()));

template <class Indexable>
using element_of = typename indexer_for<Indexable>::element_type;

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
