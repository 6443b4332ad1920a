// The calls of the CUDA runtime that a checked launch makes. None waits for the device, and all are
// legal during a capture. They are static because each library may have a runtime of its own.
//
// PyTorch loads its own runtime first, which may be older than nvcc's. So each is in CUDA 12.1's.
#pragma once

#include <vector>

#include <faultline/detail/launch/log_writer.cuh>

namespace faultline::detail {

// The result is not cached, since cudaFuncSetAttribute may change a limit at any time.
[[maybe_unused]] static int inspect_kernel(const void* kernel, kernel_facts& facts) {
  cudaFuncAttributes found{};
  cudaFunction_t function = nullptr;
  cudaError_t status = cudaSuccess;
  const char* const failure = call_without_side_effects([&] {
    status = cudaFuncGetAttributes(&found, kernel);
    if (status == cudaSuccess) static_cast<void>(cudaGetFuncBySymbol(&function, kernel));
    return status;
  });
  facts = {function,
           "(this driver cannot name a kernel)",
           found.maxThreadsPerBlock,
           found.numRegs,
           found.sharedSizeBytes,
           static_cast<size_t>(found.maxDynamicSharedSizeBytes)};
  return failure != nullptr && status == cudaSuccess ? cudaErrorUnknown : status;
}

[[maybe_unused]] static bool inspect_memory(const void* address, memory_facts& facts) {
  cudaPointerAttributes found{};
  if (cudaPointerGetAttributes(&found, address) != cudaSuccess) return false;
  facts = {cuda_memory::unknown, found.device, found.devicePointer};
  if (found.type == cudaMemoryTypeHost) facts.kind = cuda_memory::pinned;
  if (found.type == cudaMemoryTypeDevice) facts.kind = cuda_memory::device;
  if (found.type == cudaMemoryTypeManaged) facts.kind = cuda_memory::managed;
  return true;
}

[[maybe_unused]] static device_facts inspect_device() {
  int number = 0;
  int pageable_access = 0;
  int max_shared = 0;
  static_cast<void>(cudaGetDevice(&number));
  static_cast<void>(
      cudaDeviceGetAttribute(&pageable_access, cudaDevAttrPageableMemoryAccess, number));
  static_cast<void>(
      cudaDeviceGetAttribute(&max_shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, number));
  return {number, pageable_access != 0, static_cast<size_t>(max_shared)};
}

// Whether the stream is being captured into a graph that allocates memory. Such memory has an
// address at once, but need not exist until the graph runs.
[[maybe_unused]] static bool capture_allocates(void* stream) {
  bool allocates = false;
  call_without_side_effects([&] {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaGraph_t graph = nullptr;
    size_t count = 0;
    cudaError_t status =
        cudaStreamGetCaptureInfo(static_cast<cudaStream_t>(stream), &capture, nullptr, &graph);
    if (status != cudaSuccess || capture != cudaStreamCaptureStatusActive) return status;
    status = cudaGraphGetNodes(graph, nullptr, &count);
    std::vector<cudaGraphNode_t> nodes(count);
    if (count != 0) status = cudaGraphGetNodes(graph, nodes.data(), &count);
    for (size_t i = 0; i < count && status == cudaSuccess && !allocates; ++i) {
      cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
      status = cudaGraphNodeGetType(nodes[i], &type);
      allocates = type == cudaGraphNodeTypeMemAlloc;
    }
    return status;
  });
  return allocates;
}

// Returns whether the launch succeeded. It does not use <<<>>>, which gives no status, and whose
// stub writes a variable that all threads share.
[[maybe_unused]] static bool start_kernel(const void* kernel, const launch_geometry& geometry,
                                          void** parameters) {
  const auto& [grid, block, shared_bytes, stream] = geometry;
  return cudaLaunchKernel(kernel, {grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]},
                          parameters, shared_bytes,
                          static_cast<cudaStream_t>(stream)) == cudaSuccess;
}

template <class Unused = void>
static launch_calls launch_calls_of_this_file() {
  return {inspect_kernel,    inspect_memory, inspect_device,
          capture_allocates, start_kernel,   log_kernel_of_this_file<Unused>()};
}

inline launch_geometry geometry_of(dim3 grid, dim3 block, size_t shared_bytes,
                                   cudaStream_t stream) {
  return {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes, stream};
}

}  // namespace faultline::detail
