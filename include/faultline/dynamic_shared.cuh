// Dynamic shared memory, checked against the size that the launch really gave.
#pragma once

#include <faultline/pointer.hpp>

namespace faultline {
namespace detail {

// Every unsized extern __shared__ array is a name for the same memory, which gets the largest
// alignment of those that a kernel uses.
template <size_t Alignment>
__device__ __forceinline__ unsigned char* dynamic_shared_base() {
  static_assert(Alignment <= 1024,
                "faultline: dynamic shared memory aligns to 1024 bytes at most.");
  if constexpr (Alignment <= 16) {
    alignas(16) extern __shared__ unsigned char faultline_shared_16[];
    return faultline_shared_16;
  } else if constexpr (Alignment <= 128) {
    alignas(128) extern __shared__ unsigned char faultline_shared_128[];
    return faultline_shared_128;
  } else {
    alignas(1024) extern __shared__ unsigned char faultline_shared_1024[];
    return faultline_shared_1024;
  }
}

__device__ __forceinline__ int64_t dynamic_shared_bytes() {
  unsigned bytes = 0;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return bytes;
}

inline namespace FAULTLINE_MODE {

[[noreturn, maybe_unused]] static __device__ __noinline__ void raise_shared(site where, origin from,
                                                                            int64_t offset,
                                                                            int64_t count) {
  finding found = new_finding(problem::exceeds_shared, nullptr, row_major<1>{{{count}}});
  found.space = memory_space::shared;
  const int64_t needed = wrapping_add(offset, to_bytes(count, from.element_size));
  set_operands(found, scalar::of(offset), scalar::of(needed), scalar::of(dynamic_shared_bytes()));
  deliver(where, from, found);
}

}  // namespace FAULTLINE_MODE
}  // namespace detail

inline namespace FAULTLINE_MODE {

// `count` elements from `byte_offset` in the block's dynamic shared memory. Sections may overlap.
// Byte 0 is aligned for T, to `Alignment` and to 16 bytes.
template <class T, detail::size_t Alignment = 1>
__device__ __forceinline__ ptr<T> dynamic_shared(detail::any_integer byte_offset,
                                                 detail::any_integer count,
                                                 detail::name_text name = {},
                                                 detail::site where = detail::site::here()) {
  if constexpr (detail::check_bounds) {
    const auto bytes = detail::to_bytes(count.value, detail::size_of<T>);
    if (bytes > 0 && !detail::inside(byte_offset.value, bytes, detail::dynamic_shared_bytes())) {
      detail::raise_shared(where, detail::bound_origin<T>(name, where), byte_offset.value,
                           count.value);
    }
  }
  T* const first = reinterpret_cast<T*>(
      detail::dynamic_shared_base<detail::touching<T, Alignment>().alignment>() +
      byte_offset.value);
  return faultline::bind(first, count, name, where);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline
