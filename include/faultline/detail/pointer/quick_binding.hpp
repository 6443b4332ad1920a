// Quick 32-bit tests of a new view. A view that passes is valid, and nearly every valid view
// passes. One that fails goes on to the full test in validate_binding.hpp. Every thread runs a
// quick test for each view that it makes, so their cost matters in short kernels.
#pragma once

#include <faultline/detail/fault/binding_rules.hpp>

namespace faultline::detail {

// Whether every number is from 0 to 2^Bits - 1.
template <int Bits, int Rank>
FAULTLINE_INLINE bool fit_in_bits(const coordinates<Rank>& numbers) {
  int64_t bits = 0;
  each_dim<Rank>([&](int d) { bits |= numbers.at[d]; });
  return inside(bits, int64_t{1} << Bits);
}

// Whether every number fits in an int. Written this way, the compiler removes the test where the
// numbers were ints to begin with.
template <int Rank>
FAULTLINE_INLINE bool are_ints(const coordinates<Rank>& numbers) {
  bool too_large = false;
  bool too_small = false;
  each_dim<Rank>([&](int d) { too_large |= numbers.at[d] > int32_max; });
  each_dim<Rank>([&](int d) { too_small |= numbers.at[d] < -int32_max - 1; });
  return !too_large && !too_small;
}

FAULTLINE_INLINE uint32_t high_half_of_product(uint32_t a, uint32_t b) {
#ifdef __CUDA_ARCH__
  return __umulhi(a, b);
#else
  return static_cast<uint32_t>(uint64_t{a} * b >> 32);
#endif
}

// sum + a * b in one instruction. Without the asm, nvcc widens both factors and multiplies in 64
// bits.
FAULTLINE_INLINE uint64_t add_product(uint64_t sum, uint32_t a, uint32_t b) {
#ifdef __CUDA_ARCH__
  asm("mad.wide.u32 %0, %1, %2, %0;" : "+l"(sum) : "r"(a), "r"(b));
  return sum;
#else
  return sum + uint64_t{a} * b;
#endif
}

// Passes a view of up to `max_elements` elements, which is at most int32_max. A negative extent
// counts as 2^31 or more, and so fails. Above rank 1 a size of 0 fails too, since an extent of 0
// could hide a negative one.
template <int Rank>
FAULTLINE_INLINE bool passes_quick_test(const row_major<Rank>& mapping, binding_rules /*rules*/,
                                        uint32_t max_elements) {
  const coordinates<Rank>& extents = mapping.extents;
  if constexpr (Rank == 1) {
    return static_cast<uint64_t>(extents.at[0]) <= max_elements;
  } else {
    auto size = static_cast<uint32_t>(extents.at[0]);
    uint32_t overflow = 0;
    each_dim<Rank, 1>([&](int d) {
      const auto extent = static_cast<uint32_t>(extents.at[d]);
      overflow |= high_half_of_product(size, extent);
      size *= extent;
    });
    return are_ints(extents) && overflow == 0 && size - 1 < max_elements;
  }
}

// Passes a view whose extents and strides are small and not negative, and whose last element is
// among the first `max_elements`. The sum can wrap only if the view is empty, and an empty view is
// valid.
template <int Rank>
FAULTLINE_INLINE bool passes_quick_test(const any_strides<Rank>& mapping, binding_rules rules,
                                        uint64_t max_elements) {
  constexpr int bits = Rank <= 4 ? 31 : 30;
  bool valid = fit_in_bits<bits>(mapping.extents) && fit_in_bits<bits>(mapping.strides);
  valid &= !rules.contiguous;
  uint64_t last_offset = 0;
  each_dim<Rank>([&](int d) {
    const auto stride = static_cast<uint32_t>(mapping.strides.at[d]);
    last_offset =
        add_product(last_offset, static_cast<uint32_t>(mapping.extents.at[d]) - 1, stride);
    valid &= stride != 0 || !rules.no_broadcast;
  });
  valid &= Rank <= 2 || !roughly_exceeds(mapping.extents, 0x1p62F);
  return valid && last_offset < max_elements;
}

}  // namespace faultline::detail
