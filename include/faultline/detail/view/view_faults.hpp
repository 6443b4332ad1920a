// What each check of a view records when it fails. The arguments are passed by value, so that on
// the host the caller can keep its variables in registers.
#pragma once

#include <faultline/detail/fault/report_fault.hpp>

namespace faultline::detail {

// The facts of a view that breaks a layout_rule.
template <class Mapping>
struct broken_layout {
  Mapping mapping;
  layout_rule rule;
  int dim;
  int64_t needed;

  static FAULTLINE_INLINE constexpr packed_spec spec() {
    return packed_spec::of(check_spec{check_type::layout}.with_shape<Mapping>().with_numbers(3));
  }

  FAULTLINE_INLINE void operator()(raw_fault& raw) const {
    raw.set_shape(mapping);
    raw.set_numbers(static_cast<int>(rule), dim, needed);
  }
};

inline namespace FAULTLINE_MODE {

// The view that a report is about.
template <class Mapping>
struct reported_view {
  using mapping_type = Mapping;

  binding_info binding;
  const void* data;  // Null if it is absent.
  Mapping mapping;
  place_in_whole place;

  // Why an access failed: null data, its bounds, or, if it was in bounds, its alignment.
  FAULTLINE_INLINE fault_kind kind_of_access_fault(bool in_bounds) const {
    if (check_bounds && data == nullptr) return fault_kind::absent;
    return in_bounds ? fault_kind::misaligned : fault_kind::out_of_bounds;
  }
};

// As report_fault, with the view's binding and its place in the whole.
template <class Mapping, class WriteFacts>
[[noreturn]] static FAULTLINE_INLINE void report_view_fault(const site& where,
                                                            const reported_view<Mapping>& view,
                                                            fault_kind kind, packed_spec spec,
                                                            WriteFacts write_facts) {
  report_fault({where, view.binding, nullptr, view.place.file}, kind, spec, view.data,
               [&](raw_fault& raw) {
                 write_facts(raw);
                 if (view.place.line != 0) view.place.record_in(after_earlier_stores(raw).place);
               });
}

// Reports an access or a range at `index`. `counts` are the numbers of elements that it covers
// along the last dimensions of the index. Along each earlier one it covers one element.
template <class T, check_type Check, access_kind Access, size_t Alignment, class Mapping,
          int IndexRank, class... Counts>
FAULTLINE_FAILURE void fail_view(site where, reported_view<Mapping> view, fault_kind kind,
                                 coordinates<IndexRank> index, Counts... counts) {
  constexpr int count_rank = (0 + ... + Counts::rank);
  constexpr auto spec = packed_spec::of(
      check_spec{Check, Access, size_of<T>, Alignment}.with_shape<Mapping>(IndexRank, count_rank));
  report_view_fault(where, view, kind, spec, [&](raw_fault& raw) {
    raw.set_shape(view.mapping);
    raw.set_index(index);
    (raw.set_counts<IndexRank>(counts), ...);
  });
}

// Reports a dimension number that the view does not have.
template <class Mapping>
FAULTLINE_FAILURE void fail_dimension(site where, reported_view<Mapping> view, int64_t dim) {
  constexpr auto spec =
      packed_spec::of(check_spec{check_type::dimension}.with_shape<Mapping>().with_numbers(1));
  report_view_fault(where, view, fault_kind::out_of_bounds, spec, [&](raw_fault& raw) {
    raw.set_shape(view.mapping);
    raw.set_numbers(dim);
  });
}

// Reports a view that breaks a layout_rule. `new_extents` are those of a reshape.
template <class Mapping, class... NewExtents>
FAULTLINE_FAILURE void fail_layout(
    site where, reported_view<typename reported_view<Mapping>::mapping_type> view, fault_kind kind,
    broken_layout<Mapping> broken, NewExtents... new_extents) {
  constexpr auto spec = broken_layout<Mapping>::spec();
  report_view_fault(where, view, kind, spec, [&](raw_fault& raw) {
    broken(raw);
    (raw.set_counts<NewExtents::rank>(new_extents), ...);
  });
}

// Reports an element whose value is bad. `numbers` are the value and then any ends of its range.
template <check_type Check, class Mapping, class... Number>
FAULTLINE_FAILURE void fail_value(site where, reported_view<Mapping> view,
                                  coordinates<Mapping::rank> index, Number... numbers) {
  constexpr auto spec = packed_spec::of(check_spec{Check, access_kind::read}
                                            .with_shape<Mapping>(Mapping::rank)
                                            .with_numbers(sizeof...(Number)));
  report_view_fault(where, view, fault_kind::bad_value, spec, [&](raw_fault& raw) {
    raw.set_shape(view.mapping);
    raw.set_index(index);
    raw.set_numbers(numbers...);
  });
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
