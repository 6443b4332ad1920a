// Every call of the CUDA runtime that Faultline makes to set up a channel. Each CUDA file compiles
// and registers its own copy of them, since only that file can set its `file_channel`.
#pragma once

#include <cuda_runtime.h>

#include <faultline/detail/fault/relaxed_capture.cuh>
#include <faultline/detail/fault/runtime_api.hpp>
#include <faultline/detail/fault/writer.cuh>

namespace faultline::detail {

// Runs `calls` without disturbing a graph capture, and returns the text of their error or null.
// Their error is not left for cudaGetLastError, unless the user already had one pending.
template <class Calls>
static const char* call_without_side_effects(Calls calls) {
  const bool was_clean = cudaPeekAtLastError() == cudaSuccess;
  const cudaError_t status = in_relaxed_capture_mode(calls);
  if (was_clean) static_cast<void>(cudaGetLastError());
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

// Calls `enqueue` with a new stream and waits for only that stream, which is legal during a
// capture.
template <class Enqueue>
static cudaError_t on_private_stream(Enqueue enqueue) {
  cudaStream_t stream = nullptr;
  cudaError_t status = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  if (status != cudaSuccess) return status;
  status = enqueue(stream);
  if (status == cudaSuccess) status = cudaStreamSynchronize(stream);
  static_cast<void>(cudaStreamDestroy(stream));
  return status;
}

static const char* create_context() {
  return call_without_side_effects([] { return cudaFree(nullptr); });
}

static const char* current_device(int& device) {
  return call_without_side_effects([&] { return cudaGetDevice(&device); });
}

// Finds out whether a mailbox is still pinned, since cudaDeviceReset unpins it. Asking for its
// device pointer would not do: on Grace Hopper all host memory has one.
static const char* is_pinned(const mailbox* box, bool& answer) {
  return call_without_side_effects([&] {
    cudaPointerAttributes attributes{};
    const cudaError_t status = cudaPointerGetAttributes(&attributes, box);
    if (status == cudaSuccess) answer = attributes.type == cudaMemoryTypeHost;
    return status;
  });
}

// Pins the mailbox, and makes the channel's device memory and its stream. The mailbox is registered
// rather than allocated by CUDA, so that it stays readable after the context is destroyed.
static const char* open_channel(channel_ends& ends) {
  return call_without_side_effects([&] {
    void* mapped = nullptr;
    cudaStream_t stream = nullptr;
    channel_with_launches* allocated = nullptr;
    cudaError_t status = cudaHostRegister(ends.on_host, sizeof(mailbox), cudaHostRegisterMapped);
    if (status != cudaSuccess) return status;
    status = cudaHostGetDevicePointer(&mapped, ends.on_host, 0);
    if (status == cudaSuccess) status = cudaMalloc(&allocated, sizeof *allocated);
    if (status == cudaSuccess) status = cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    if (status == cudaSuccess) {
      const channel_with_launches empty{{static_cast<mailbox*>(mapped)->slots, ~word{0}, {}}, {}};
      status = cudaMemcpyAsync(allocated, &empty, sizeof empty, cudaMemcpyHostToDevice, stream);
      if (status == cudaSuccess) status = cudaStreamSynchronize(stream);
    }
    if (status == cudaSuccess) {
      ends.on_device = allocated;
      ends.idle_stream = stream;
    } else {
      if (stream != nullptr) static_cast<void>(cudaStreamDestroy(stream));
      static_cast<void>(cudaHostUnregister(ends.on_host));
    }
    return status;
  });
}

// Whether an error means that this file's kernels cannot run on this device. That is no failure to
// set up: such a file needs no channel, and launching one of its kernels gives the same error.
static bool means_no_usable_code(cudaError_t status) {
  return status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion ||
         status == cudaErrorInvalidPtx || status == cudaErrorJitCompilerNotFound ||
         status == cudaErrorJitCompilationDisabled;
}

// The kernels that this file's checked launches add, if it has any.
enum added_kernel : unsigned char { added_log, added_sweep, added_kernel_count };
static const void* added_kernels[added_kernel_count];

template <added_kernel Which, class Kernel>
static const void* list_added_kernel(Kernel* kernel) {
  const auto* const address = reinterpret_cast<const void*>(kernel);
  __atomic_store_n(&added_kernels[Which], address, __ATOMIC_RELAXED);
  return address;
}

// CUDA loads a kernel at its first use, and may wait for running kernels to do so. Loading the
// added kernels during set-up keeps a checked launch from waiting.
static void load_added_kernels() {
  for (const void*& listed : added_kernels) {
    cudaFuncAttributes unused{};
    const void* const kernel = __atomic_load_n(&listed, __ATOMIC_RELAXED);
    if (kernel != nullptr) static_cast<void>(cudaFuncGetAttributes(&unused, kernel));
  }
}

static const char* set_channel(channel* address) {
  return call_without_side_effects([&] {
    const cudaError_t status = on_private_stream([&](cudaStream_t stream) {
      return cudaMemcpyToSymbolAsync(file_channel, static_cast<const void*>(&address),
                                     sizeof(void*), 0, cudaMemcpyHostToDevice, stream);
    });
    if (status == cudaSuccess) load_added_kernels();
    return means_no_usable_code(status) ? cudaSuccess : status;
  });
}

static int wait_for_device() {
  cudaError_t status = cudaSuccess;
  call_without_side_effects([&] { return status = cudaDeviceSynchronize(); });
  return status;
}

[[maybe_unused]] static const bool file_is_registered =
    (runtime::register_cuda_file(
         {create_context, current_device, is_pinned, open_channel, set_channel, wait_for_device}),
     true);

// A static object's destructor may launch a kernel after the atexit hook has run. Priority 101 runs
// this function after every such destructor in its executable or library.
__attribute__((destructor(101))) static void publish_after_destructors() {
  runtime::publish_at_exit();
}

}  // namespace faultline::detail
