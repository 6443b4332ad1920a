// Code that does no work, and is there to make nvcc and ptxas treat the fault path well. None of
// this is documented: the tests `fault_path` and `main_loops` show whether it still holds.
#pragma once

#include <faultline/detail/core/address.hpp>
#include <faultline/detail/core/arithmetic.hpp>

namespace faultline::detail {

// Targets such as sm_90a have wgmma or setmaxnreg. ptxas allocates a called function's registers
// without regard to a setmaxnreg limit, so on those targets each check inlines the writer's steps.
// Only the exit and the trap stay in a call, where they do not make ptxas serialise wgmma.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) || defined(__CUDA_ARCH_FEAT_SM100_ALL) ||  \
    defined(__CUDA_ARCH_FEAT_SM101_ALL) || defined(__CUDA_ARCH_FEAT_SM120_ALL) || \
    defined(__CUDA_ARCH_FAMILY_SPECIFIC__)
#define FAULTLINE_DETAIL_HAS_WARPGROUPS 1
#define FAULTLINE_DETAIL_WRITER_STEP [[maybe_unused]] static __device__ __forceinline__
#else
#define FAULTLINE_DETAIL_HAS_WARPGROUPS 0
#define FAULTLINE_DETAIL_WRITER_STEP [[maybe_unused]] static __device__ __noinline__
#endif
inline constexpr bool has_warpgroup_instructions = FAULTLINE_DETAIL_HAS_WARPGROUPS;

// nvcc gives fl::read_only its read-only loads only in a kernel that has no volatile asm, and no
// call that may write memory. So the two functions that a failed check calls are declared pure. The
// kernel cannot tell otherwise, since no thread continues after them. nvcc drops a pure call unless
// its result is used.
#if defined(__CUDA_ARCH__) && !defined(__clang__) && !FAULTLINE_DETAIL_HAS_WARPGROUPS
#define FAULTLINE_DETAIL_STEP_OF_A_CHECK FAULTLINE_DETAIL_WRITER_STEP __attribute__((pure))
#else
#define FAULTLINE_DETAIL_STEP_OF_A_CHECK FAULTLINE_DETAIL_WRITER_STEP
#endif

// ptxas applies a setmaxnreg limit only to code that has a path to the kernel's exit, and fails if
// that code has a call. This adds such a path, which is never taken, after a check has written its
// record and before its one call. No other value is live by then, so the call needs few registers.
__device__ __forceinline__ void keep_within_register_limit(const void* any_valid_pointer) {
  if (address_of(any_valid_pointer) == uint64_max) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    // An exit with a wgmma in flight would make ptxas serialise all those of the kernel.
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#endif
    asm volatile("exit;");
  }
}

// Returns its argument. ptxas moves no load across this, and would otherwise load all the facts of
// a fault before it stores any, which raises the whole kernel's register count. The event only
// counts in a profiler.
template <class T>
__device__ __forceinline__ T& after_scheduling_barrier(T& object) {
  T* address = &object;
  asm("pmevent 0;" : "+l"(address));
  return *address;
}

// Returns a pointer whose value nvcc cannot know, so that it cannot fold away the call that returns
// it.
__device__ __forceinline__ int* unknown_address() {
  int* address = nullptr;
  asm volatile("" : "+l"(address));
  return address;
}

// Goes after a call that stops the thread. ptxas assumes that every call returns, even one marked
// noreturn, and would keep the kernel's registers live across it. The functions that stop a thread
// are not marked noreturn, and trap in inline PTX, because nvcc would otherwise remove this loop.
[[noreturn]] __device__ __forceinline__ void never_reached() {
  for (;;) asm volatile("");
}

// Goes after a pure call that stops the thread. nvcc sees the second loop use the call's result,
// and so keeps the call. ptxas sees that the first loop never ends, and drops the second.
[[noreturn]] __device__ __forceinline__ void never_reached(volatile int* result) {
  asm("{ spin: bra spin; }" : "+l"(result));
  for (;;) *result = 0;
}

}  // namespace faultline::detail
