// The block's dynamic shared memory, and the check that a section fits in it.
#pragma once

#include <faultline/detail/fault/make_binding_info.hpp>

namespace faultline::detail {

// The start of the block's dynamic shared memory. Every unsized extern __shared__ array names this
// same memory, which gets the largest alignment among them. But nvcc takes two names for two
// separate objects, and reorders accesses between them. So all element types share one array of
// bytes, although an array for each type would compile more like raw code.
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

// The type of fl::rest. It is an enum because device code may use a host's constant only if it is a
// scalar.
enum class rest_of_shared_memory : unsigned char {};

// The bytes of dynamic shared memory from `byte_offset` to the end, or 0 if the offset is past it.
__device__ __forceinline__ int64_t shared_bytes_from(int64_t byte_offset) {
  const int64_t given = dynamic_shared_bytes();
  return byte_offset < given ? wrapping_sub(given, byte_offset) : 0;
}

inline namespace FAULTLINE_MODE {

// Faults unless `count` elements at `byte_offset` fit in the launch's dynamic shared memory.
template <class T>
__device__ __forceinline__ void check_shared_section(int64_t byte_offset, int64_t count,
                                                     name_argument name, const site& where) {
  const int64_t bytes = to_bytes(count, size_of<T>);
  if (bytes <= 0 || inside(byte_offset, bytes, dynamic_shared_bytes())) return;
  constexpr auto spec =
      packed_spec::of(check_spec{check_type::shared_section, access_kind::unknown, size_of<T>}
                          .with_shape<row_major<1>>()
                          .with_numbers(2));
  report_fault({where, named_binding<T>(nullptr, name, where)}, fault_kind::bad_binding, spec,
               nullptr, [&](raw_fault& raw) {
                 raw.dims[0].extent = count;
                 raw.set_numbers(byte_offset, dynamic_shared_bytes());
               });
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
