// What the driver knows: whether CUDA has started, and which contexts exist. None of it takes the
// runtime's lock, so it can be asked while a kernel runs.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

namespace emulator {

// Starts CUDA if need be. Returns an error where there is no driver, in a child forked after its
// parent had used CUDA, and in a host function that a stream is running.
cudaError_t driver_status();

// Both are for the current device. The first creates its primary context if there is none, and
// makes that current to the calling thread.
void use_primary_context();
void destroy_primary_context();

// Lets other threads learn, without the lock, how the current device's latest work ended.
void publish_fault(cudaError_t fault);
cudaError_t published_fault();

// The path of the emulator's library.
const char* own_file();

// Why the calling thread cannot use the driver API now, or CUDA_SUCCESS.
CUresult driver_api_status();
// The same for a call that needs a current context.
CUresult context_status();

template <class Body>
CUresult driver_call(Body body) {
  const CUresult status = driver_api_status();
  return status == CUDA_SUCCESS ? body() : status;
}

template <class Body>
CUresult context_call(Body body) {
  const CUresult status = context_status();
  return status == CUDA_SUCCESS ? body() : status;
}

}  // namespace emulator
