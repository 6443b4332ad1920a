// The thread's number, with a bound that the compiler knows.
//
//   const int t = fl::thread_x<256>();
//   tile[t / 16][t % 16] = 0;    // On an array of 16 x 16, this now has no check of its own.
#pragma once

#include <faultline/detail/view/thread_bound.cuh>
#include <faultline/pointer.hpp>

namespace faultline {
inline namespace FAULTLINE_MODE {

// threadIdx.x. It faults unless that is below Bound. A larger block is legal, as long as its other
// threads do not call this.
template <int Bound>
__device__ __forceinline__ int thread_x(
    [[maybe_unused]] detail::site where = detail::site::here()) {
  static_assert(Bound >= 1 && Bound <= 1024, "faultline: a block has 1 to 1024 threads.");
  if constexpr (detail::check_bounds) {
    return detail::checked_thread_x<Bound>(where);
  } else {
    return static_cast<int>(threadIdx.x);
  }
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline

#include <faultline/detail/runtime/unless_separate.hpp>
