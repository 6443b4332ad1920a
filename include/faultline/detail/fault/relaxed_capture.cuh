// Makes CUDA calls that cannot spoil another thread's graph capture.
//
// While any thread captures in the global mode, a call that allocates or waits invalidates that
// capture, unless the calling thread is in the relaxed mode.
#pragma once

#include <cuda_runtime.h>

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

// It is static so that it calls its own library's CUDA runtime, as `calls` does.
template <class Calls>
static cudaError_t in_relaxed_capture_mode(Calls calls) {
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaError_t status = cudaThreadExchangeStreamCaptureMode(&mode);
  if (status != cudaSuccess) return status;
  status = calls();
  static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));
  return status;
}

}  // namespace faultline::detail
