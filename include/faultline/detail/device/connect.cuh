// Every CUDA call that Faultline makes to set up a channel. Each CUDA file registers its own copy,
// so the rest of the host side needs no CUDA header.
#pragma once

#include <cuda_runtime.h>

#include <faultline/detail/device/writer.cuh>
#include <faultline/detail/host/process.hpp>

namespace faultline::detail {

// Runs `calls`, and takes back any error that they leave for cudaGetLastError. An error that the
// user has yet to collect stays pending.
template <class Calls>
static const char* unnoticed(Calls calls) {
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
  unnoticed([&] { return cudaGetDeviceCount(&count); });
  return count;
}

// The mailbox is in pages of our own, which stay readable whatever becomes of the context.
static cudaError_t open_channel(device_link& link, cudaStream_t stream) {
  void* mapped = nullptr;
  channel* allocated = nullptr;
  cudaError_t status = cudaHostRegister(link.box, sizeof(mailbox), cudaHostRegisterMapped);
  if (status != cudaSuccess) return status;
  status = cudaHostGetDevicePointer(&mapped, link.box, 0);
  if (status == cudaSuccess) status = cudaMalloc(&allocated, sizeof(channel));
  channel empty{};
  empty.host = static_cast<mailbox*>(mapped);
  if (status == cudaSuccess) {
    status = cudaMemcpyAsync(allocated, &empty, sizeof empty, cudaMemcpyHostToDevice, stream);
  }
  if (status == cudaSuccess) status = cudaStreamSynchronize(stream);
  if (status == cudaSuccess) {
    link.on_device = allocated;
  } else {
    static_cast<void>(cudaHostUnregister(link.box));
  }
  return status;
}

// Relaxed mode and a private stream keep these calls legal while any thread captures a graph.
static const char* connect_unit(device_link& link) {
  return unnoticed([&] {
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    cudaError_t status = cudaThreadExchangeStreamCaptureMode(&mode);
    if (status != cudaSuccess) return status;
    cudaStream_t stream = nullptr;
    status = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    if (status == cudaSuccess) {
      if (link.on_device == nullptr) status = open_channel(link, stream);
      if (status == cudaSuccess) {
        status = cudaMemcpyToSymbolAsync(unit_channel, static_cast<const void*>(&link.on_device),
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
static bool still_open(const device_link& link) {
  void* mapped = nullptr;
  cudaError_t status = cudaSuccess;
  unnoticed([&] { return status = cudaHostGetDevicePointer(&mapped, link.box, 0); });
  return status != cudaErrorInvalidValue;
}

[[maybe_unused]] static const bool unit_registered =
    (process().connector.add({current_device, device_count, connect_unit, still_open}), true);

}  // namespace faultline::detail
