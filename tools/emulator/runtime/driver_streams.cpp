// The driver API's streams, and the values that a stream writes to memory.
#include "runtime/through_runtime.hpp"

using namespace emulator;

namespace {

template <class Value>
CUresult write_value(CUstream handle, CUdeviceptr address, Value value, unsigned flags) {
  const auto write = [=](runtime& now) {
    u8* const target = now.memory.bytes_to_write(address, sizeof value);
    if (!target) return cudaErrorIllegalAddress;
    // Another host thread may be watching the word.
    __atomic_store_n(reinterpret_cast<Value*>(target), value, __ATOMIC_RELEASE);
    return cudaSuccess;
  };
  return locked_in_context([&](runtime& state) {
    if (flags > CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER || address % sizeof value != 0 ||
        !state.memory.bytes_to_read(address, sizeof value)) {
      return cudaErrorInvalidValue;
    }
    return submit(state, handle,
                  {static_cast<cudaGraphNodeType>(CU_GRAPH_NODE_TYPE_BATCH_MEM_OP), write});
  });
}

}  // namespace

extern "C" {

CUresult cuStreamCreate(CUstream* handle, unsigned flags) {
  return in_context(cudaStreamCreateWithFlags, handle, flags);
}

CUresult cuStreamDestroy(CUstream handle) { return in_context(cudaStreamDestroy, handle); }

CUresult cuStreamSynchronize(CUstream handle) { return in_context(cudaStreamSynchronize, handle); }

CUresult cuCtxSynchronize() { return in_context(cudaDeviceSynchronize); }

// A thread's own stream is idle if the thread has never used it. That answer needs no lock.
CUresult cuStreamQuery(CUstream handle) {
  if (handle != CU_STREAM_PER_THREAD || own_stream() != nullptr)
    return in_context(cudaStreamQuery, handle);
  return context_call([] {
    cudaError_t status = published_fault();
    if (status == cudaSuccess && own_capture_mode() != cudaStreamCaptureModeRelaxed)
      status = make_unsafe_call(*locked_runtime());
    return as_driver_error(status);
  });
}

CUresult cuStreamIsCapturing(CUstream handle, CUstreamCaptureStatus* result) {
  if (!result) return CUDA_ERROR_INVALID_VALUE;
  cudaStreamCaptureStatus capturing{};
  if (const CUresult status = in_context(cudaStreamIsCapturing, handle, &capturing)) return status;
  *result = static_cast<CUstreamCaptureStatus>(capturing);
  return CUDA_SUCCESS;
}

CUresult cuStreamWriteValue32(CUstream handle, CUdeviceptr address, cuuint32_t value,
                              unsigned flags) {
  return write_value(handle, address, value, flags);
}

CUresult cuStreamWriteValue64(CUstream handle, CUdeviceptr address, cuuint64_t value,
                              unsigned flags) {
  return write_value(handle, address, value, flags);
}

}  // extern "C"
