// What fl::launch returns in a release build.
#pragma once

#include <cuda_runtime.h>

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

// An argument is moved into the launch if it can be, and copied otherwise.
template <class Parameter>
using passed_on =
    stl::conditional_t<stl::is_move_constructible_v<Parameter>, Parameter&&, Parameter&>;

template <class... Parameter>
struct [[nodiscard]] plain_launcher {
  void (*kernel)(Parameter...);
  dim3 grid;
  dim3 block;
  size_t shared_bytes;
  cudaStream_t stream;

  // It is inlined, because a launch must go through the CUDA runtime of the file that makes it.
  __forceinline__ void operator()(Parameter... given) const {
    kernel<<<grid, block, shared_bytes, stream>>>(static_cast<passed_on<Parameter>>(given)...);
  }
};

}  // namespace faultline::detail
