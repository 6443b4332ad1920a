// The entry points of code that is built with --default-stream per-thread. In them the null stream
// is the calling thread's own.
#include "runtime/through_runtime.hpp"

using namespace emulator;

namespace {

cudaStream_t or_own(cudaStream_t handle) { return handle ? handle : cudaStreamPerThread; }

unsigned long long or_own_flag(unsigned long long flags) {
  return flags == cudaEnableDefault ? u64{cudaEnablePerThreadDefaultStream} : flags;
}

// A blocking copy waits for the thread's stream, which therefore must not be capturing.
template <class Copy, class... Arguments>
cudaError_t blocking(Copy copy_async, Arguments... arguments) {
  if (const cudaError_t status = cudaStreamSynchronize(cudaStreamPerThread)) return status;
  return copy_async(arguments..., cudaStreamPerThread);
}

}  // namespace

extern "C" {

cudaError_t cudaLaunchKernel_ptsz(const void* stub, dim3 grid, dim3 block, void** arguments,
                                  std::size_t shared_bytes, cudaStream_t s) {
  return cudaLaunchKernel(stub, grid, block, arguments, shared_bytes, or_own(s));
}

cudaError_t __cudaLaunchKernel_ptsz(const void* handle, dim3 grid, dim3 block, void** arguments,
                                    std::size_t shared_bytes, cudaStream_t s) {
  return cudaLaunchKernel(handle, grid, block, arguments, shared_bytes, or_own(s));
}

cudaError_t cudaLaunchKernelExC_ptsz(const cudaLaunchConfig_t* config, const void* stub,
                                     void** arguments) {
  if (!config) return cudaLaunchKernelExC(config, stub, arguments);
  cudaLaunchConfig_t changed = *config;
  changed.stream = or_own(changed.stream);
  return cudaLaunchKernelExC(&changed, stub, arguments);
}

cudaError_t cudaLaunchHostFunc_ptsz(cudaStream_t s, cudaHostFn_t function, void* data) {
  return cudaLaunchHostFunc(or_own(s), function, data);
}

cudaError_t cudaGraphLaunch_ptsz(cudaGraphExec_t executable, cudaStream_t s) {
  return cudaGraphLaunch(executable, or_own(s));
}

cudaError_t cudaStreamSynchronize_ptsz(cudaStream_t s) { return cudaStreamSynchronize(or_own(s)); }

cudaError_t cudaStreamQuery_ptsz(cudaStream_t s) { return cudaStreamQuery(or_own(s)); }

cudaError_t cudaStreamGetFlags_ptsz(cudaStream_t s, unsigned* flags) {
  return cudaStreamGetFlags(or_own(s), flags);
}

cudaError_t cudaStreamGetPriority_ptsz(cudaStream_t s, int* priority) {
  return cudaStreamGetPriority(or_own(s), priority);
}

cudaError_t cudaStreamWaitEvent_ptsz(cudaStream_t s, cudaEvent_t awaited, unsigned flags) {
  return cudaStreamWaitEvent(or_own(s), awaited, flags);
}

cudaError_t cudaEventRecord_ptsz(cudaEvent_t recorded, cudaStream_t s) {
  return cudaEventRecord(recorded, or_own(s));
}

cudaError_t cudaEventRecordWithFlags_ptsz(cudaEvent_t recorded, cudaStream_t s, unsigned flags) {
  return cudaEventRecordWithFlags(recorded, or_own(s), flags);
}

cudaError_t cudaStreamBeginCapture_ptsz(cudaStream_t s, cudaStreamCaptureMode mode) {
  return cudaStreamBeginCapture(or_own(s), mode);
}

cudaError_t cudaStreamEndCapture_ptsz(cudaStream_t s, cudaGraph_t* graph) {
  return cudaStreamEndCapture(or_own(s), graph);
}

cudaError_t cudaStreamIsCapturing_ptsz(cudaStream_t s, cudaStreamCaptureStatus* status) {
  return cudaStreamIsCapturing(or_own(s), status);
}

#if CUDART_VERSION < 13000
cudaError_t cudaStreamGetCaptureInfo_v2_ptsz(cudaStream_t s, cudaStreamCaptureStatus* status,
                                             unsigned long long* id, cudaGraph_t* graph,
                                             const cudaGraphNode_t** dependencies,
                                             std::size_t* count) {
  return cudaStreamGetCaptureInfo(or_own(s), status, id, graph, dependencies, count);
}

cudaError_t cudaMemPrefetchAsync_ptsz(const void* pointer, std::size_t bytes, int where,
                                      cudaStream_t s) {
  return cudaMemPrefetchAsync(pointer, bytes, where, or_own(s));
}
#else
cudaError_t cudaStreamGetCaptureInfo_ptsz(cudaStream_t s, cudaStreamCaptureStatus* status,
                                          unsigned long long* id, cudaGraph_t* graph,
                                          const cudaGraphNode_t** dependencies,
                                          const cudaGraphEdgeData** edges, std::size_t* count) {
  return cudaStreamGetCaptureInfo(or_own(s), status, id, graph, dependencies, edges, count);
}

cudaError_t cudaMemPrefetchAsync_ptsz(const void* pointer, std::size_t bytes, cudaMemLocation where,
                                      unsigned flags, cudaStream_t s) {
  return cudaMemPrefetchAsync(pointer, bytes, where, flags, or_own(s));
}
#endif

cudaError_t cudaMallocAsync_ptsz(void** result, std::size_t bytes, cudaStream_t s) {
  return cudaMallocAsync(result, bytes, or_own(s));
}

cudaError_t cudaFreeAsync_ptsz(void* pointer, cudaStream_t s) {
  return cudaFreeAsync(pointer, or_own(s));
}

cudaError_t cudaMemcpyAsync_ptsz(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                                 cudaStream_t s) {
  return cudaMemcpyAsync(to, from, bytes, kind, or_own(s));
}

cudaError_t cudaMemcpy_ptds(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return blocking(cudaMemcpyAsync, to, from, bytes, kind);
}

cudaError_t cudaMemcpy2DAsync_ptsz(void* to, std::size_t to_pitch, const void* from,
                                   std::size_t from_pitch, std::size_t width, std::size_t height,
                                   cudaMemcpyKind kind, cudaStream_t s) {
  return cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, or_own(s));
}

cudaError_t cudaMemcpy2D_ptds(void* to, std::size_t to_pitch, const void* from,
                              std::size_t from_pitch, std::size_t width, std::size_t height,
                              cudaMemcpyKind kind) {
  return blocking(cudaMemcpy2DAsync, to, to_pitch, from, from_pitch, width, height, kind);
}

cudaError_t cudaMemcpyToSymbolAsync_ptsz(const void* shadow, const void* from, std::size_t bytes,
                                         std::size_t offset, cudaMemcpyKind kind, cudaStream_t s) {
  return cudaMemcpyToSymbolAsync(shadow, from, bytes, offset, kind, or_own(s));
}

cudaError_t cudaMemcpyToSymbol_ptds(const void* shadow, const void* from, std::size_t bytes,
                                    std::size_t offset, cudaMemcpyKind kind) {
  return blocking(cudaMemcpyToSymbolAsync, shadow, from, bytes, offset, kind);
}

cudaError_t cudaMemcpyFromSymbolAsync_ptsz(void* to, const void* shadow, std::size_t bytes,
                                           std::size_t offset, cudaMemcpyKind kind,
                                           cudaStream_t s) {
  return cudaMemcpyFromSymbolAsync(to, shadow, bytes, offset, kind, or_own(s));
}

cudaError_t cudaMemcpyFromSymbol_ptds(void* to, const void* shadow, std::size_t bytes,
                                      std::size_t offset, cudaMemcpyKind kind) {
  return blocking(cudaMemcpyFromSymbolAsync, to, shadow, bytes, offset, kind);
}

cudaError_t cudaMemsetAsync_ptsz(void* pointer, int value, std::size_t bytes, cudaStream_t s) {
  return cudaMemsetAsync(pointer, value, bytes, or_own(s));
}

cudaError_t cudaMemset_ptds(void* pointer, int value, std::size_t bytes) {
  return cudaMemsetAsync(pointer, value, bytes, cudaStreamPerThread);
}

cudaError_t cudaMemset2DAsync_ptsz(void* pointer, std::size_t pitch, int value, std::size_t width,
                                   std::size_t height, cudaStream_t s) {
  return cudaMemset2DAsync(pointer, pitch, value, width, height, or_own(s));
}

cudaError_t cudaMemset2D_ptds(void* pointer, std::size_t pitch, int value, std::size_t width,
                              std::size_t height) {
  return cudaMemset2DAsync(pointer, pitch, value, width, height, cudaStreamPerThread);
}

cudaError_t cudaGetDriverEntryPointByVersion_ptsz(const char* name, void** function,
                                                  unsigned version, unsigned long long flags,
                                                  cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, version, or_own_flag(flags), status);
}

cudaError_t cudaGetDriverEntryPoint_ptsz(const char* name, void** function,
                                         unsigned long long flags,
                                         cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion_ptsz(name, function, CUDART_VERSION, flags, status);
}

CUresult cuLaunchKernel_ptsz(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                             unsigned x, unsigned y, unsigned z, unsigned shared_bytes, CUstream s,
                             void** arguments, void** extra) {
  return cuLaunchKernel(kernel, grid_x, grid_y, grid_z, x, y, z, shared_bytes, or_own(s), arguments,
                        extra);
}

CUresult cuLaunchKernelEx_ptsz(const CUlaunchConfig* config, CUfunction kernel, void** arguments,
                               void** extra) {
  if (!config) return CUDA_ERROR_INVALID_VALUE;
  CUlaunchConfig changed = *config;
  changed.hStream = or_own(changed.hStream);
  return cuLaunchKernelEx(&changed, kernel, arguments, extra);
}

CUresult cuStreamSynchronize_ptsz(CUstream s) { return cuStreamSynchronize(or_own(s)); }

CUresult cuStreamQuery_ptsz(CUstream s) { return cuStreamQuery(or_own(s)); }

CUresult cuStreamIsCapturing_ptsz(CUstream s, CUstreamCaptureStatus* status) {
  return cuStreamIsCapturing(or_own(s), status);
}

CUresult cuStreamWriteValue32_v2_ptsz(CUstream s, CUdeviceptr address, cuuint32_t value,
                                      unsigned flags) {
  return cuStreamWriteValue32(or_own(s), address, value, flags);
}

CUresult cuStreamWriteValue64_v2_ptsz(CUstream s, CUdeviceptr address, cuuint64_t value,
                                      unsigned flags) {
  return cuStreamWriteValue64(or_own(s), address, value, flags);
}

CUresult cuMemcpyHtoD_v2_ptds(CUdeviceptr to, const void* from, std::size_t bytes) {
  return in_context(cudaMemcpy_ptds, as_pointer(to), from, bytes, cudaMemcpyHostToDevice);
}

CUresult cuMemcpyHtoDAsync_v2_ptsz(CUdeviceptr to, const void* from, std::size_t bytes,
                                   CUstream s) {
  return cuMemcpyHtoDAsync(to, from, bytes, or_own(s));
}

CUresult cuMemcpyDtoH_v2_ptds(void* to, CUdeviceptr from, std::size_t bytes) {
  return in_context(cudaMemcpy_ptds, to, as_pointer(from), bytes, cudaMemcpyDeviceToHost);
}

}  // extern "C"
