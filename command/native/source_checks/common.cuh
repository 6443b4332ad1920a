// Names shared by all the checks that `faultline run` writes into device code.
#pragma once

#include "../runtime/source_notes.hpp"

#define FAULTLINE_RUN_INLINE __device__ __forceinline__
// For a function that may stand in a constant expression, or in one that the host shares.
#define FAULTLINE_RUN_WRAPPER __host__ __device__ __forceinline__ constexpr

namespace faultline_run {

// Whether --ignore matches the calling line or its kernel. Only the pass knows, and sets the
// result.
__host__ FAULTLINE_RUN_INLINE bool is_ignored() {
  int result = 0;
#if defined(FAULTLINE_RUN_IGNORES) && defined(__CUDA_ARCH__)
  asm volatile("mov.u32 %0, 0;\n\t// faultline.ignored %0;" : "=r"(result));
#endif
  return result != 0;
}

}  // namespace faultline_run
