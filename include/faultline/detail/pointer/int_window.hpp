// The indices of type int that a pointer accepts, so that a kernel tests p[i] in 32 bits.
#pragma once

#include <faultline/detail/core/arithmetic.hpp>

namespace faultline::detail {

// Exactly the ints i for which inside(wrapping_add(position, i), limit), for any position and any
// limit that is not negative. That test takes five instructions, and this one takes two.
struct int_window {
  int first;
  // Minus the index after the last. That index may be 2^31, which is not an int. In this form a
  // window of zeros is also empty, as that of a null pointer must be.
  int minus_end;

  // It has no early return, which would cost a kernel registers for each cast.
  static FAULTLINE_INLINE constexpr int_window of(int64_t position, int64_t limit) {
    constexpr int lowest = -int32_max - 1;
    const bool accepts_lowest = inside(wrapping_add(position, lowest), limit);
    const bool accepts_highest = inside(wrapping_add(position, int32_max), limit);
    const bool start_is_near = inside(wrapping_add(position, int32_max), uint32_max);
    const bool is_in_reach = accepts_lowest | start_is_near;
    const int_window whole = of_whole_buffer(position, limit);
    const int from = accepts_lowest ? lowest : whole.first;
    const int minus_to = accepts_highest ? lowest : whole.minus_end;
    return {is_in_reach ? from : 0, is_in_reach ? minus_to : 0};
  }

  // The same, for a pointer that may move in each pass of a loop. Nearly always an int reaches all
  // of the buffer, and a short test for that spares the work above.
  static FAULTLINE_INLINE constexpr int_window after_move(int64_t position, int64_t limit) {
    const int64_t near_positions = limit <= int32_max ? int32_max : 0;
    if (FAULTLINE_DETAIL_LIKELY(inside(position, near_positions))) {
      return of_whole_buffer(position, limit);
    }
    return of(position, limit);
  }

  FAULTLINE_INLINE constexpr bool excludes(int i) const { return i < first || i > ~minus_end; }

 private:
  // Each member is right only if its true value fits in an int.
  static FAULTLINE_INLINE constexpr int_window of_whole_buffer(int64_t position, int64_t limit) {
    return {static_cast<int>(wrapping_sub(0, position)),
            static_cast<int>(wrapping_sub(position, limit))};
  }
};

}  // namespace faultline::detail
