// Lets a stand-in for one of NVIDIA's libraries do a kernel's work in host code. It takes its turn
// in a stream, and in a graph, as a kernel does.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>

#include "support.hpp"

namespace emulator {

// Gives the host bytes behind a range of device memory, or null if a kernel could not use them all.
using memory_lookup = std::function<u8*(const void* pointer, u64 bytes, bool to_write)>;

struct host_kernel {
  // Returns false for an illegal address, which kills the context.
  std::function<bool(const memory_lookup&)> run;
  u64 nanoseconds;  // What it adds to the device's clock.
};

}  // namespace emulator

extern "C" cudaError_t cudaEmulatorLaunchHostKernel(const emulator::host_kernel& kernel,
                                                    cudaStream_t stream);
