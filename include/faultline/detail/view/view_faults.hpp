// What each check of a view records when it fails. The arguments are passed by value, so that on
// the host nothing of the caller's has to live in memory.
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

  // Which of an access's three tests failed, given the result of the one on its bounds.
  FAULTLINE_INLINE fault_kind kind_of_access_fault(bool in_bounds) const {
    if (check_bounds && data == nullptr) return fault_kind::absent;
    return in_bounds ? fault_kind::misaligned : fault_kind::out_of_bounds;
  }
};

// An access or a range at `index`. `counts` are the elements that it covers along the last of those
// dimensions, and it covers one along each of the others.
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

// A dimension that the view does not have.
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

// An element whose value is bad. The value is the first of the numbers.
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
