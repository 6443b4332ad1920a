// What each check of a view records when it fails. The arguments are passed by value, so that on
// the host the caller can keep its variables in registers.
#pragma once

#include <faultline/detail/fault/report_fault.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// The view that a report is about.
template <class Mapping>
struct reported_view {
  binding_info binding;
  const void* data;  // Null if it is absent.
  Mapping mapping;

  // Why an access failed: null data, its bounds, or, if it was in bounds, its alignment.
  FAULTLINE_INLINE fault_kind kind_of_access_fault(bool in_bounds) const {
    if (check_bounds && data == nullptr) return fault_kind::absent;
    return in_bounds ? fault_kind::misaligned : fault_kind::out_of_bounds;
  }
};

// Reports an access or a range at `index`. `counts` are the numbers of elements that it covers
// along the last dimensions of the index. Along each earlier one it covers one element.
template <class T, check_type Check, access_kind Access, size_t Alignment, class Mapping,
          int IndexRank, class... Counts>
FAULTLINE_FAILURE void fail_view(site where, reported_view<Mapping> view, fault_kind kind,
                                 coordinates<IndexRank> index, Counts... counts) {
  constexpr int count_rank = (0 + ... + Counts::rank);
  constexpr auto spec = packed_spec::of(
      check_spec{Check, Access, size_of<T>, Alignment}.with_shape<Mapping>(IndexRank, count_rank));
  report_fault({where, view.binding}, kind, spec, view.data, [&](raw_fault& raw) {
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
  report_fault({where, view.binding}, fault_kind::out_of_bounds, spec, view.data,
               [&](raw_fault& raw) {
                 raw.set_shape(view.mapping);
                 raw.set_numbers(dim);
               });
}

// Reports an element whose value is bad. `numbers` are the value and then any ends of its range.
template <check_type Check, class Mapping, class... Number>
FAULTLINE_FAILURE void fail_value(site where, reported_view<Mapping> view,
                                  coordinates<Mapping::rank> index, Number... numbers) {
  constexpr auto spec = packed_spec::of(check_spec{Check, access_kind::read}
                                            .with_shape<Mapping>(Mapping::rank)
                                            .with_numbers(sizeof...(Number)));
  report_fault({where, view.binding}, fault_kind::bad_value, spec, view.data, [&](raw_fault& raw) {
    raw.set_shape(view.mapping);
    raw.set_index(index);
    raw.set_numbers(numbers...);
  });
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
