// Lets a kernel hold its bug in a marked line or two, rather than in a second copy of itself.
#pragma once

#include <cuda_runtime.h>

namespace example {

// `condition ? a : b`, at compile time and for different types.
template <bool Condition, class A, class B>
__host__ __device__ __forceinline__ auto pick([[maybe_unused]] A a, [[maybe_unused]] B b) {
  if constexpr (Condition) {
    return a;
  } else {
    return b;
  }
}

}  // namespace example
