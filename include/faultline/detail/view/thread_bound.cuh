// The check behind fl::thread_x.
#pragma once

#include <faultline/detail/fault/report_fault.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// The record has the thread's number as its index, and the bound as its extent.
FAULTLINE_FAILURE void fail_thread_bound(site where, unsigned thread, int bound, unsigned block) {
  constexpr auto spec = packed_spec::of(
      check_spec{check_type::thread_bound}.with_shape<row_major<1>>(1).with_numbers(1));
  const binding_info binding{"threadIdx.x", nullptr, nullptr, 0, 0};
  report_fault({where, binding}, fault_kind::out_of_bounds, spec, nullptr, [&](raw_fault& raw) {
    raw.dims[0] = {thread, bound};
    raw.set_numbers(block);
  });
}

// Neither mask changes the number. nvcc knows no range for threadIdx.x, even under
// __launch_bounds__. The first mask shows it that the number is not negative, and the test gives
// the bound. It follows a bound through more kinds of arithmetic when that is a mask too.
template <int Bound>
__device__ __forceinline__ int checked_thread_x(const site& where) {
  const unsigned thread = threadIdx.x & 1023;
  if (thread >= Bound) fail_thread_bound(where, thread, Bound, blockDim.x);
  constexpr bool is_power_of_two = (Bound & (Bound - 1)) == 0;
  return static_cast<int>(is_power_of_two ? thread & (Bound - 1) : thread);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
