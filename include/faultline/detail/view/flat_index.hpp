// Reports a bad value that a kernel loaded by a flat index, and converts that index to coordinates.
#pragma once

#include <faultline/detail/view/view_state.hpp>

namespace faultline::detail {

// Divides `dividend` in place, and returns the remainder. Going one bit at a time is slow, but
// needs few registers, and a kernel is given as many registers as its failure path needs.
FAULTLINE_INLINE uint64_t divide_slowly(uint64_t& dividend, uint64_t divisor) {
  uint64_t remainder = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
  for (int bit = 0; bit < 64; ++bit) {
    remainder = remainder << 1 | dividend >> 63;
    dividend <<= 1;
    if (remainder >= divisor) remainder -= divisor, ++dividend;
  }
  return remainder;
}

inline namespace FAULTLINE_MODE {

#if FAULTLINE_ANY_CHECK

// `numbers` are the bad value and then any ends of its range. The first coordinate is not reduced
// modulo its extent, so an index outside the shape shows up there.
template <check_type Check, class T, size_t Rank, class... Number>
FAULTLINE_FAILURE void fail_flat_value(site where, ptr<T> p, int64_t flat,
                                       const any_integer (&extents)[Rank], Number... numbers) {
  static_assert(Rank <= max_rank, "faultline: a shape has up to 8 extents. Merge some of them.");
  constexpr int rank = Rank;
  constexpr auto spec = packed_spec::of(
      check_spec{Check, access_kind::read}.with_shape<row_major<rank>>(rank).with_numbers(
          sizeof...(Number)));
  const auto write_facts = [&](raw_fault& raw) {
    raw.set_numbers(numbers...);
    // Dividing the complement of a negative index rounds the quotient down, and not towards 0.
    const int64_t sign = flat < 0 ? -1 : 0;
    auto outer = static_cast<uint64_t>(flat ^ sign);
    each_dim<rank>([&](int from_last) {
      const int d = rank - 1 - from_last;
      const int64_t extent = extents[d].value;
      const uint64_t part = d > 0 ? divide_slowly(outer, static_cast<uint64_t>(extent)) : outer;
      const int64_t index = static_cast<int64_t>(part) ^ sign;
      raw.dims[d] = {d > 0 ? wrapping_add(index, extent & sign) : index, extent};
    });
  };
  report_fault({where, retyped<T>(detail::state_of(p).binding)}, fault_kind::bad_value, spec,
               detail::as_bytes(detail::state_of(p).template unchecked<T>()), write_facts);
}

#endif

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
