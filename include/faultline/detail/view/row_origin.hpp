// What a checked row x[b] keeps of x, so that a fault in x[b][t] gives the same record as one in
// x(b, t).
//
// A row derives from a view, so code can assign another view to it through a reference to the base.
// Its bounds and addresses therefore come from its own state alone, and a report uses the origin
// only if the row is unchanged.
#pragma once

#include <faultline/detail/view/view_state.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// `Parent` is the state of x, and `Fixed` the number of indices that have been given.
template <class Parent, int Fixed>
struct row_origin {
  using element_type = typename Parent::element_type;
  using shape_type = decltype(Parent{}.mapping());
  using parent_mapping =
      stl::conditional_t<Parent::is_array, array_shape<Parent::rank>, shape_type>;
  using parent_type = view_state<element_type, parent_mapping>;

  parent_type parent;
  coordinates<Fixed> leading;
  element_type* start;  // The row's data when it was made.

  // The origin of `row`, which is element `i` of `outer`.
  template <class Row, class Outer, class OuterOrigin>
  static FAULTLINE_INLINE row_origin of(const Row& row, Outer outer,
                                        [[maybe_unused]] OuterOrigin origin, int64_t i) {
    if constexpr (Fixed == 1) {
      return {{outer, outer.data, parent_mapping{outer.mapping()}}, {{i}}, row.data};
    } else {
      const auto resolved = origin.resolve(outer);
      return {resolved.parent, resolved.full_index(coordinates<1>{{i}}), row.data};
    }
  }

  template <class Row>
  static FAULTLINE_INLINE element_type* locate(Row row, coordinates<Row::rank> index) {
    return row.unchecked(index);
  }

  // The origin to use in a report about `row`. A row that has been assigned to is reported as a
  // view of its own, with no leading dimensions.
  template <class Row>
  FAULTLINE_INLINE row_origin resolve(const Row& row) const {
    if (is_unchanged(row)) return *this;
    const auto own = row.mapping();
    parent_mapping padded{};
    each_dim<Fixed>([&](int d) { padded.extents.at[d] = no_dimension; });
    each_dim<Row::rank>([&](int d) {
      padded.extents.at[Fixed + d] = own.extents.at[d];
      if constexpr (shape_type::strided) padded.strides.at[Fixed + d] = own.stride(d);
    });
    return {{row, row.data, padded}, {}, row.data};
  }

  // Converts an index in the row to one in the parent.
  template <int Rank>
  FAULTLINE_INLINE coordinates<Fixed + Rank> full_index(const coordinates<Rank>& index) const {
    coordinates<Fixed + Rank> full{};
    each_dim<Fixed>([&](int d) { full.at[d] = leading.at[d]; });
    each_dim<Rank>([&](int d) { full.at[Fixed + d] = index.at[d]; });
    return full;
  }

 private:
  // Whether `row` is still the row that this origin was made for. The compiler reduces this to a
  // constant wherever it can see the row being made.
  template <class Row>
  FAULTLINE_INLINE bool is_unchanged(const Row& row) const {
    bool same = row.data == start && row.is_present() == parent.is_present();
    same &= is_same_binding(row.binding(), parent.binding());
    same &= detail::ends_with(parent.mapping(), row.mapping());
    return same;
  }

  static FAULTLINE_INLINE bool is_same_binding(const binding_info& a, const binding_info& b) {
    // On the host a row has a tag of its own in `name` and `file`, and the number says it all.
    return a.table_number == b.table_number &&
           (!on_device || (a.name == b.name && a.file == b.file && a.line == b.line));
  }
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
