// What the driver knows: whether CUDA has started, and which contexts exist. None of it takes the
// runtime's lock, so it can be asked while a kernel runs.
#pragma once

#include <cuda_runtime_api.h>

namespace emulator {

// Starts CUDA if need be. Not success where there is no driver, in a child forked after its parent
// had used CUDA, or in a host function that a stream is running.
cudaError_t driver_status();

// Both are for the current device. The first creates its primary context if there is none, and
// makes that current to the calling thread.
void use_primary_context();
void destroy_primary_context();

}  // namespace emulator
