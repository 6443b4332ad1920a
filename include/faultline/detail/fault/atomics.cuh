// The writer's atomic operations, all on global memory. cuda::atomic_ref has them too, but its
// header takes longer to compile than all of Faultline's.
#pragma once

#include <faultline/detail/fault/channel.hpp>

namespace faultline::detail {

__device__ __forceinline__ word load_relaxed(const word& from) {
  return static_cast<const volatile word&>(from);
}

// Loads both words in one instruction. Each word is atomic, but the pair need not be.
__device__ __forceinline__ slot_claim load_relaxed(const slot_claim& from) {
  slot_claim claim{};
  asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(claim.claimed), "=l"(claim.written)
               : "l"(__cvta_generic_to_global(&from))
               : "memory");
  return claim;
}

// The host sees this store only after every earlier store of the thread.
__device__ __forceinline__ void store_release(unsigned& to, unsigned value) {
  asm volatile("st.release.sys.global.u32 [%0], %1;" ::"l"(__cvta_generic_to_global(&to)),
               "r"(value)
               : "memory");
}

__device__ __forceinline__ void store_release(word& to, word value) {
  asm volatile("st.release.sys.global.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(&to)),
               "l"(value)
               : "memory");
}

// Returns the value that was there.
__device__ __forceinline__ word compare_and_swap(word& at, word expected, word value) {
  word before = 0;
  asm volatile("atom.global.cas.b64 %0, [%1], %2, %3;"
               : "=l"(before)
               : "l"(__cvta_generic_to_global(&at)), "l"(expected), "l"(value)
               : "memory");
  return before;
}

__device__ __forceinline__ void increment(word& at) {
  asm volatile("red.global.add.u64 [%0], 1;" ::"l"(__cvta_generic_to_global(&at)) : "memory");
}

}  // namespace faultline::detail
