// One interface to everything that can be indexed, so that fl::load and its like are written once.
// `indexer_of(x)` gives it for a view, a row of one, an array or a pointer.
#pragma once

#include <faultline/detail/view/view_state.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

template <class State, int Fixed>
class row;

// A view with its first `Fixed` indices given. Checks and reports are the whole view's, so
// x[b][t] and x(b, t) give the same record.
template <class State, int Fixed>
struct view_indexer {
  using element_type = typename State::element_type;
  using full_index = typename State::index_type;
  static constexpr int rank = State::rank - Fixed;

  State whole;
  full_index leading;  // The fixed indices, and then zeros.

  // `fixed`, with `rest` in place of all but its first `Fixed` numbers.
  static FAULTLINE_INLINE full_index append(full_index fixed, const coordinates<rank>& rest) {
    each_dim<rank>([&](int d) { fixed.at[Fixed + d] = rest.at[d]; });
    return fixed;
  }

  // Checks an access to a V, and returns the address of its first element.
  template <class V, access_kind Access>
  FAULTLINE_INLINE element_type* access(const coordinates<rank>& index, const site& where) const {
    return whole.template access<V, Access>(append(leading, index), where);
  }

  template <class... Index>
  FAULTLINE_INLINE element_type& element(const index_at& first, const Index&... rest) const {
    return *access<element_type, access_through<element_type>>(indices<rank>(first.value, rest...),
                                                               first.where);
  }

  // An element, or a row where more dimensions remain.
  FAULTLINE_INLINE decltype(auto) subscript(const index_at& i) const {
    if constexpr (rank == 1) {
      return element(i);
    } else {
      view_indexer<State, Fixed + 1> inner{whole, leading};
      inner.leading.at[Fixed] = i.value;
      whole.template check_row<Fixed + 1>(inner.leading, i.where);
      return row<State, Fixed + 1>(inner);
    }
  }

  // Checks a tile where `condition` holds, and returns the address of its corner.
  template <size_t Alignment>
  FAULTLINE_INLINE element_type* tile(bool condition, const coordinates<rank>& corner,
                                      const coordinates<rank>& counts, const site& where) const {
    full_index ones{};
    each_dim<Fixed>([&](int d) { ones.at[d] = 1; });
    const auto first = append(leading, corner);
    if (condition) whole.template check_tile<Alignment>(first, append(ones, counts), where);
    return whole.unchecked(first);
  }

  template <check_type Check, class... Number>
  [[noreturn]] FAULTLINE_INLINE void report_bad_value(const coordinates<rank>& index,
                                                      const site& where, Number... numbers) const {
    fail_value<Check>(where, whole.for_report(), append(leading, index), numbers...);
  }
};

template <class T>
struct pointer_indexer {
  using element_type = T;
  static constexpr int rank = 1;

  ptr<T> p;

  template <class V, access_kind Access>
  FAULTLINE_INLINE T* access(const coordinates<1>& index,
                             [[maybe_unused]] const site& where) const {
#if FAULTLINE_ANY_CHECK
    const pointer_state& state = state_of(p);
    if constexpr (sizeof(V) == sizeof(T) && alignof(V) <= alignof(T)) {
      return state.element<T, Access>(index.at[0], where);
    } else {
      state.check_range<T, alignof(V), Access>(index.at[0], size_of<V> / size_of<T>, where);
      return state.unchecked<T>(index.at[0]);
    }
#else
    return p + index.at[0];
#endif
  }

#if FAULTLINE_ANY_CHECK
  template <check_type Check, class... Number>
  [[noreturn]] FAULTLINE_INLINE void report_bad_value(const coordinates<1>& index,
                                                      const site& where, Number... numbers) const {
    const pointer_state& state = state_of(p);
    const reported_view<row_major<1>> as_view{
        retyped<T>(state.binding), state.buffer, {{{state.extent<T>()}}}};
    fail_value<Check>(where, as_view, {{wrapping_add(state.position, index.at[0])}}, numbers...);
  }
#endif
};

// Views and arrays have theirs as friends.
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
