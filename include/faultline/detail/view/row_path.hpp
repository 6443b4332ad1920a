// What a row x[b] keeps of x in a release build, so that the address of x[b][t][c] is one sum from
// x's start, as in a raw kernel. Stepping from each row's start to the next takes more
// instructions.
#pragma once

#include <faultline/detail/core/mapping.hpp>

namespace faultline::detail {

// `Parent` is the state of x, and `Row` that of the row.
template <class Parent, class Row>
struct row_path {
  using element_type = typename Parent::element_type;
  static constexpr int fixed = Parent::rank - Row::rank;

  Parent parent;
  coordinates<Parent::rank> leading;  // The fixed indices, and then zeros.
  Row original_row;                   // The row's state when it was made.
  bool outer_rows_unchanged;          // Whether no row between x and this one was assigned to.

  // The path to `row`, which is element `i` of `outer`.
  template <class Outer, class OuterPath>
  static FAULTLINE_INLINE row_path of(const Row& row, const Outer& outer,
                                      [[maybe_unused]] const OuterPath& path, int64_t i) {
    if constexpr (fixed == 1) {
      return {outer, {{i}}, row, true};
    } else {
      row_path longer{path.parent, path.leading, row, path.is_unchanged(outer)};
      longer.leading.at[fixed - 1] = i;
      return longer;
    }
  }

  // The address of an element of `row`, which may have been assigned to since it was made.
  //
  // The states are copied on purpose. The mappings' loops would otherwise keep the originals in
  // memory, and nvcc would fold is_unchanged only after deciding how far to unroll the kernel's
  // loops.
  FAULTLINE_INLINE element_type* locate(const Row& row, const coordinates<Row::rank>& index) const {
    if (!is_unchanged(row)) return Row(row).unchecked(index);
    coordinates<Parent::rank> full = leading;
    each_dim<Row::rank>([&](int d) { full.at[fixed + d] = index.at[d]; });
    return Parent(parent).unchecked(full);
  }

  // Whether `row` is still the row that this path was made for. The compiler reduces this to a
  // constant wherever it can see the row being made.
  FAULTLINE_INLINE bool is_unchanged(const Row& row) const {
    bool same = outer_rows_unchanged;
    same &= row.data == original_row.data;
    same &= detail::ends_with(original_row.mapping(), row.mapping());
    return same;
  }
};

}  // namespace faultline::detail
