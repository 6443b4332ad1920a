// threadIdx.x with a bound that the compiler knows, so that it can remove the checks that the bound
// implies.
//
//   const int t = fl::thread_x<256>();
//   sums[t / 16][t % 16] = 0;    // On an array of 16 x 16, this now has no check of its own.
#pragma once

#include <faultline/detail/fault/number_faults.hpp>
#include <faultline/pointer.hpp>

namespace faultline {
inline namespace FAULTLINE_MODE {

// Returns threadIdx.x, and faults unless it is below `Bound`. A larger block is legal, as long as
// its other threads do not call this.
template <int Bound>
__device__ __forceinline__ int thread_x(
    [[maybe_unused]] detail::site where = detail::site::here()) {
  static_assert(Bound >= 1 && Bound <= 1024, "faultline: a block has 1 to 1024 threads.");
  if constexpr (detail::check_bounds) {
    // Neither mask changes the value: both are there for the optimiser, which knows no range for
    // threadIdx.x, even under __launch_bounds__. The first mask proves that the value is not
    // negative, and the test proves the bound. The second states the bound as a mask, which nvcc
    // follows through more kinds of arithmetic.
    const unsigned thread = threadIdx.x & 1023;
    if (thread >= Bound) {
      detail::fail_assertion(
          where, "fl::thread_x needs a thread below its bound, threadIdx.x, bound, blockDim.x",
          nullptr, thread, unsigned{Bound}, blockDim.x);
    }
    constexpr bool is_power_of_two = (Bound & (Bound - 1)) == 0;
    return static_cast<int>(is_power_of_two ? thread & (Bound - 1) : thread);
  } else {
    return static_cast<int>(threadIdx.x);
  }
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline

#include <faultline/detail/runtime/unless_separate.hpp>
