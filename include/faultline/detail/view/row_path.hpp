// What a row x[b] remembers of x in a release build, so that x[b][t][c] is addressed with one sum,
// as a raw kernel would. A step from each row's start to the next takes more instructions.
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
  Row as_made;
  bool is_unbroken;  // Whether no row on the way here had been changed.

  // The path to `row`, which is element `i` of `outer`.
  template <class Outer, class OuterPath>
  static FAULTLINE_INLINE row_path of(const Row& row, const Outer& outer,
                                      [[maybe_unused]] const OuterPath& path, int64_t i) {
    if constexpr (fixed == 1) {
      return {outer, {{i}}, row, true};
    } else {
      row_path longer{path.parent, path.leading, row, path.leads_to(outer)};
      longer.leading.at[fixed - 1] = i;
      return longer;
    }
  }

  // The address of an element of `row`, which may have been assigned to since it was made. The
  // copies keep the mappings' loops from holding the originals in memory, where nvcc would fold
  // leads_to only after it had judged how far to unroll the kernel's own loops.
  FAULTLINE_INLINE element_type* locate(const Row& row, const coordinates<Row::rank>& index) const {
    if (!leads_to(row)) return Row(row).unchecked(index);
    coordinates<Parent::rank> full = leading;
    each_dim<Row::rank>([&](int d) { full.at[fixed + d] = index.at[d]; });
    return Parent(parent).unchecked(full);
  }

  // The compiler folds this wherever it sees the row made.
  FAULTLINE_INLINE bool leads_to(const Row& row) const {
    bool same = is_unbroken;
    same &= row.data == as_made.data;
    same &= detail::ends_with(as_made.mapping, row.mapping);
    return same;
  }
};

}  // namespace faultline::detail
