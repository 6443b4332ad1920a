// The fallback channel, which a file's kernels use until the host gives them a real one. It has one
// slot, in device memory, and the faulting thread prints that slot itself.
#pragma once

#include <faultline/detail/fault/channel.hpp>
#include <faultline/detail/fault/ptxas_hints.cuh>

namespace faultline::detail {

// A call to printf anywhere in a kernel makes ptxas serialise its wgmma instructions, and may use
// registers that setmaxnreg has given away. So the targets that have those trap without printing.
// NVRTC's kernels never have a channel, and print on every target.
#ifdef __CUDACC_RTC__
inline constexpr bool can_print = true;
#elif defined(__NVCC__) && defined(__clang__)  // With -ccbin clang++, vprintf cannot be declared.
inline constexpr bool can_print = false;
#else
inline constexpr bool can_print = !has_warpgroup_instructions;
#endif

// What printf compiles to. Called directly, it can take its arguments from device memory, where
// printf would give every checked kernel a stack frame for them. clang declares it already.
#if defined(__CUDA_ARCH__) && (defined(__NVCC__) || defined(__CUDACC_RTC__)) && !defined(__clang__)
#pragma nv_diagnostic push
#pragma nv_diag_suppress 338  // The host's vprintf has other parameters.
extern "C" __device__ int vprintf(const char* format, const char* arguments);
#pragma nv_diagnostic pop
#endif

FAULTLINE_INLINE constexpr basic_mailbox<1> initial_fallback_mailbox() {
  basic_mailbox<1> box{};
  box.control = {1, on_fault::trap};
  // What is printed for a fault that has no file. A fault that has one overwrites it.
  char* path = box.slots[0].texts.bytes + slot_texts::position_of(file_text);
  for (const char c : "an unknown line") *path++ = c;
  return box;
}

[[maybe_unused]] static __device__ basic_mailbox<1> fallback_mailbox = initial_fallback_mailbox();

// A key mask of 0 has two effects. All faults share the one slot, so only the first is printed. And
// the slot never counts as written, so other threads wait, and do not trap before it is printed.
[[maybe_unused]] static __device__ channel fallback_channel{fallback_mailbox.slots, 0, {}};

#define FAULTLINE_DETAIL_FORMAT(kind, dims)                                                 \
  "faultline: " kind " fault in \"%s\" at %s:%d, block (%u,%u,%u) thread (%u,%u,%u)\n" dims \
  "  Fault reporting is not set up. Call fl::init() before this kernel for the full report.\n"
#define FAULTLINE_DETAIL_DIM(d) "  dim " #d ": index %lld, extent %lld\n"
#define FAULTLINE_DETAIL_DIMS_2 FAULTLINE_DETAIL_DIM(0) FAULTLINE_DETAIL_DIM(1)
#define FAULTLINE_DETAIL_DIMS_4 \
  FAULTLINE_DETAIL_DIMS_2 FAULTLINE_DETAIL_DIM(2) FAULTLINE_DETAIL_DIM(3)
#define FAULTLINE_DETAIL_DIMS_6 \
  FAULTLINE_DETAIL_DIMS_4 FAULTLINE_DETAIL_DIM(4) FAULTLINE_DETAIL_DIM(5)

[[maybe_unused]] static __device__ __noinline__ void print_and_trap(slot* filled) {
  // A format for an out-of-bounds fault with 0 to max_rank indices, and then one for each other
  // kind. A table costs a kernel fewer instructions than a switch does.
  static constexpr const char* formats[] = {
      FAULTLINE_DETAIL_FORMAT("out_of_bounds", ""),
      FAULTLINE_DETAIL_FORMAT("out_of_bounds", FAULTLINE_DETAIL_DIM(0)),
      FAULTLINE_DETAIL_FORMAT("out_of_bounds", FAULTLINE_DETAIL_DIMS_2),
      FAULTLINE_DETAIL_FORMAT("out_of_bounds", FAULTLINE_DETAIL_DIMS_2 FAULTLINE_DETAIL_DIM(2)),
      FAULTLINE_DETAIL_FORMAT("out_of_bounds", FAULTLINE_DETAIL_DIMS_4),
      FAULTLINE_DETAIL_FORMAT("out_of_bounds", FAULTLINE_DETAIL_DIMS_4 FAULTLINE_DETAIL_DIM(4)),
      FAULTLINE_DETAIL_FORMAT("out_of_bounds", FAULTLINE_DETAIL_DIMS_6),
      FAULTLINE_DETAIL_FORMAT("out_of_bounds", FAULTLINE_DETAIL_DIMS_6 FAULTLINE_DETAIL_DIM(6)),
      FAULTLINE_DETAIL_FORMAT(
          "out_of_bounds", FAULTLINE_DETAIL_DIMS_6 FAULTLINE_DETAIL_DIM(6) FAULTLINE_DETAIL_DIM(7)),
      FAULTLINE_DETAIL_FORMAT("misaligned", ""),
      FAULTLINE_DETAIL_FORMAT("offset_overflow", ""),
      FAULTLINE_DETAIL_FORMAT("absent", ""),
      FAULTLINE_DETAIL_FORMAT("bad_value", ""),
      FAULTLINE_DETAIL_FORMAT("bad_binding", ""),
      FAULTLINE_DETAIL_FORMAT("assertion", ""),
      nullptr,  // No kernel prints these three: bad_launch, unwritten and crash.
      nullptr,
      nullptr,
      FAULTLINE_DETAIL_FORMAT("wrong_space", "")};

  slot& s = *filled;
  s.printed_name = s.texts.copy_of(name_text);
  s.printed_file = s.texts.copy_of(file_text);
  const packed_spec spec = s.fault.spec;
  const auto kind = static_cast<int>(spec.kind());
  [[maybe_unused]] const char* const format =
      formats[spec.kind() == fault_kind::out_of_bounds ? spec.unpacked().index_rank
                                                       : max_rank + kind];
#if defined(__CUDA_ARCH__) && !(defined(__NVCC__) && defined(__clang__))
  vprintf(format, reinterpret_cast<const char*>(&s.printed_name));
#endif
  asm volatile("trap;");
}

#undef FAULTLINE_DETAIL_DIM
#undef FAULTLINE_DETAIL_DIMS_2
#undef FAULTLINE_DETAIL_DIMS_4
#undef FAULTLINE_DETAIL_DIMS_6
#undef FAULTLINE_DETAIL_FORMAT

}  // namespace faultline::detail
