// Every CUDA call that Faultline makes to set up a channel. Each CUDA file compiles and registers
// its own copy, since only that file can set its `unit_channel`.
#pragma once

#include <cuda_runtime.h>

#include <faultline/detail/fault/runtime_api.hpp>
#include <faultline/detail/fault/writer.cuh>

namespace faultline::detail {

// Runs `calls`, and returns the text of their error or null. It clears any error that they leave
// for cudaGetLastError, but one that the user has yet to collect stays pending.
template <class Calls>
static const char* without_new_error(Calls calls) {
  const bool was_clean = cudaPeekAtLastError() == cudaSuccess;
  const cudaError_t status = calls();
  if (was_clean) static_cast<void>(cudaGetLastError());
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

static const char* current_device(int& device) {
  const cudaError_t status = cudaGetDevice(&device);
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

static int device_count() {
  int count = 0;
  without_new_error([&] { return cudaGetDeviceCount(&count); });
  return count;
}

// The mailbox is in pages of our own, which stay readable whatever becomes of the context.
static cudaError_t open_channel(channel_ends& ends, cudaStream_t stream) {
  void* mapped = nullptr;
  channel* allocated = nullptr;
  cudaError_t status = cudaHostRegister(ends.on_host, sizeof(mailbox), cudaHostRegisterMapped);
  if (status != cudaSuccess) return status;
  status = cudaHostGetDevicePointer(&mapped, ends.on_host, 0);
  if (status == cudaSuccess) status = cudaMalloc(&allocated, sizeof(channel));
  channel empty{};
  if (status == cudaSuccess) {
    empty = {static_cast<mailbox*>(mapped)->slots, ~word{0}, {}};
    status = cudaMemcpyAsync(allocated, &empty, sizeof empty, cudaMemcpyHostToDevice, stream);
  }
  if (status == cudaSuccess) status = cudaStreamSynchronize(stream);
  if (status == cudaSuccess) {
    ends.on_device = allocated;
  } else {
    static_cast<void>(cudaHostUnregister(ends.on_host));
  }
  return status;
}

// Relaxed mode and a private stream keep these calls legal while any thread captures a graph.
static const char* connect_unit(channel_ends& ends) {
  return without_new_error([&] {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaError_t status = cudaThreadExchangeStreamCaptureMode(&mode);
    if (status != cudaSuccess) return status;
    cudaStream_t stream = nullptr;
    status = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    if (status == cudaSuccess) {
      if (ends.on_device == nullptr) status = open_channel(ends, stream);
      if (status == cudaSuccess) {
        status = cudaMemcpyToSymbolAsync(unit_channel, static_cast<const void*>(&ends.on_device),
                                         sizeof(void*), 0, cudaMemcpyHostToDevice, stream);
      }
      if (status == cudaSuccess) status = cudaStreamSynchronize(stream);
      static_cast<void>(cudaStreamDestroy(stream));
    }
    static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));
    return status;
  });
}

// cudaDeviceReset unpins the mailbox along with everything else.
static bool is_still_open(const channel_ends& ends) {
  void* mapped = nullptr;
  cudaError_t status = cudaSuccess;
  without_new_error([&] { return status = cudaHostGetDevicePointer(&mapped, ends.on_host, 0); });
  return status != cudaErrorInvalidValue;
}

[[maybe_unused]] static const bool unit_registered =
    (runtime::register_cuda_unit({current_device, device_count, connect_unit, is_still_open}),
     true);

}  // namespace faultline::detail
