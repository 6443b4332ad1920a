// Code that does no work, and is there to make ptxas treat the fault path well. None of this is
// documented: tests/machine_code/test_fault_path.py shows whether it still holds.
#pragma once

#include <faultline/detail/core/address.hpp>
#include <faultline/detail/core/arithmetic.hpp>

namespace faultline::detail {

// Targets such as sm_90a have wgmma or setmaxnreg. A function that is called picks its registers
// with no regard to a setmaxnreg limit, so there each check inlines the steps of the writer. Only
// the exit and the trap stay in a call, where they do not make ptxas serialise wgmma.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(__CUDA_ARCH_FEAT_SM100_ALL) ||  \
    defined(__CUDA_ARCH_FEAT_SM101_ALL) || defined(__CUDA_ARCH_FEAT_SM120_ALL) || \
    defined(__CUDA_ARCH_FAMILY_SPECIFIC__)
inline constexpr bool has_warpgroup_instructions = true;
#define FAULTLINE_DETAIL_WRITER_STEP [[maybe_unused]] static __device__ __forceinline__
#else
inline constexpr bool has_warpgroup_instructions = false;
#define FAULTLINE_DETAIL_WRITER_STEP [[maybe_unused]] static __device__ __noinline__
#endif

// ptxas applies a setmaxnreg limit only to code from which it can see a way to the kernel's exit,
// and fails if that code has a call. This shows it such a way, after a check has written its record
// and before its one call. That call then needs few registers, since nothing else is alive.
__device__ __forceinline__ void keep_within_register_limit(const void* any_valid_pointer) {
  if (address_of(any_valid_pointer) == uint64_max) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    // An exit with a wgmma in flight would make ptxas serialise all those of the kernel.
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#endif
    asm volatile("exit;");
  }
}

// ptxas moves no load across this. Otherwise it would load all the facts of a fault before it
// stores any, and raise the whole kernel's register count. The event only counts in a profiler.
__device__ __forceinline__ void scheduling_barrier() { asm volatile("pmevent 0;" ::: "memory"); }

// Follows a call that stops the thread. ptxas takes every call to return, even one marked noreturn,
// and would keep the kernel's registers alive through it. The functions that stop a thread are not
// so marked, and trap in inline PTX, because nvcc would otherwise remove this.
[[noreturn]] __device__ __forceinline__ void never_reached() {
  for (;;) asm volatile("");
}

}  // namespace faultline::detail
