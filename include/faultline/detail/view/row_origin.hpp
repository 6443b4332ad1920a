// What a checked row x[b] remembers of x, so that x[b][t] and x(b, t) give the same record.
//
// A row is a view, and can be assigned to through a reference to one. So its bounds and addresses
// come from its own state alone, and its origin counts only while the two still agree.
#pragma once

#include <faultline/detail/view/view_state.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// `Parent` is the state of x, and `Fixed` the number of indices that have been given.
template <class Parent, int Fixed>
struct row_origin {
  using element_type = typename Parent::element_type;
  using shape_type = stl::decay_t<decltype(Parent::mapping.dynamic())>;
  using parent_type =
      view_state<element_type,
                 stl::conditional_t<Parent::is_array, array_shape<Parent::rank>, shape_type>>;

  parent_type parent;
  coordinates<Fixed> leading;
  element_type* start;  // Of the row, when it was made.

  // The origin of `row`, which is element `i` of `outer`.
  template <class Row, class Outer, class OuterOrigin>
  static FAULTLINE_INLINE row_origin of(const Row& row, Outer outer,
                                        [[maybe_unused]] OuterOrigin origin, int64_t i) {
    if constexpr (Fixed == 1) {
      return {{outer, outer.data, {outer.mapping.dynamic()}}, {{i}}, row.data};
    } else {
      const auto place = origin.place_of(outer);
      return {place.parent, place.full_index(coordinates<1>{{i}}), row.data};
    }
  }

  template <class Row>
  static FAULTLINE_INLINE element_type* locate(Row row, coordinates<Row::rank> index) {
    return row.unchecked(index);
  }

  // Where `row` lies now. One that has changed is its own parent, with no leading dimensions.
  template <class Row>
  FAULTLINE_INLINE row_origin place_of(const Row& row) const {
    if (describes(row)) return *this;
    row_origin alone{{row, row.data, {}}, {}, row.data};
    each_dim<Fixed>([&](int d) { alone.parent.mapping.extents.at[d] = no_dimension; });
    each_dim<Row::rank>([&](int d) {
      alone.parent.mapping.extents.at[Fixed + d] = row.mapping.extents.at[d];
      if constexpr (shape_type::strided) {
        alone.parent.mapping.strides.at[Fixed + d] = row.mapping.strides.at[d];
      }
    });
    return alone;
  }

  // An index in the row as one in the parent.
  template <int Rank>
  FAULTLINE_INLINE coordinates<Fixed + Rank> full_index(const coordinates<Rank>& index) const {
    coordinates<Fixed + Rank> full{};
    each_dim<Fixed>([&](int d) { full.at[d] = leading.at[d]; });
    each_dim<Rank>([&](int d) { full.at[Fixed + d] = index.at[d]; });
    return full;
  }

 private:
  // The compiler folds this wherever it sees the row made.
  template <class Row>
  FAULTLINE_INLINE bool describes(const Row& row) const {
    bool same = row.data == start && row.present == parent.present;
    same &= is_same_binding(row.binding(), parent.binding());
    same &= detail::ends_with(parent.mapping, row.mapping);
    return same;
  }

  static FAULTLINE_INLINE bool is_same_binding(const binding_info& a, const binding_info& b) {
    return a.name == b.name && a.file == b.file && a.line == b.line &&
           a.table_number == b.table_number;
  }
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
