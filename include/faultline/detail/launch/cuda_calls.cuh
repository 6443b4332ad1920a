// The calls of the CUDA runtime that a checked launch makes. None waits for the device, and all are
// legal during a capture. They are static because each library may have a runtime of its own.
//
// PyTorch loads its own runtime first, which may be older than nvcc's. So each is in CUDA 12.1's.
#pragma once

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
           static_cast<size_t>(found.maxDynamicSharedSizeBytes),
           {static_cast<unsigned>(found.requiredClusterWidth),
            static_cast<unsigned>(found.requiredClusterHeight),
            static_cast<unsigned>(found.requiredClusterDepth)},
           found.clusterDimMustBeSet != 0,
           found.nonPortableClusterSizeAllowed != 0};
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
  static_cast<void>(cudaGetDevice(&number));
  const auto ask = [&](cudaDeviceAttr attribute) {
    int value = 0;
    static_cast<void>(cudaDeviceGetAttribute(&value, attribute, number));
    return value;
  };
  return {number,
          ask(cudaDevAttrPageableMemoryAccess) != 0,
          static_cast<size_t>(ask(cudaDevAttrMaxSharedMemoryPerBlockOptin)),
          ask(cudaDevAttrMultiProcessorCount),
          ask(cudaDevAttrClusterLaunch) != 0,
          ask(cudaDevAttrCooperativeLaunch) != 0};
}

// Whether a launch on this stream would run at once: it has no work left, and is not being
// captured.
[[maybe_unused]] static bool is_idle(void* handle) {
  auto* const stream = static_cast<cudaStream_t>(handle);
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  const char* const failure = call_without_side_effects([&] {
    const cudaError_t status = cudaStreamIsCapturing(stream, &capture);
    return status == cudaSuccess && capture == cudaStreamCaptureStatusNone ? cudaStreamQuery(stream)
                                                                           : status;
  });
  return failure == nullptr && capture == cudaStreamCaptureStatusNone;
}

inline dim3 as_dim3(const unsigned (&sizes)[3]) { return {sizes[0], sizes[1], sizes[2]}; }

[[maybe_unused]] static int blocks_per_multiprocessor(const void* kernel,
                                                      const launch_geometry& geometry) {
  const auto threads = static_cast<int>(geometry.block[0] * geometry.block[1] * geometry.block[2]);
  int blocks = 0;
  call_without_side_effects([&] {
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads,
                                                         geometry.shared_bytes);
  });
  return blocks;
}

[[maybe_unused]] static int largest_cluster(const void* kernel, const launch_geometry& geometry) {
  cudaLaunchConfig_t config{};
  config.gridDim = as_dim3(geometry.grid);
  config.blockDim = as_dim3(geometry.block);
  config.dynamicSmemBytes = geometry.shared_bytes;
  int blocks = 0;
  call_without_side_effects(
      [&] { return cudaOccupancyMaxPotentialClusterSize(&blocks, kernel, &config); });
  return blocks;
}

// Returns whether the launch succeeded. It does not use <<<>>>, which gives no status, and whose
// stub writes a variable that all threads share.
[[maybe_unused]] static bool start_kernel(const void* kernel, const launch_geometry& geometry,
                                          void** parameters) {
  if (const auto* const config = static_cast<const cudaLaunchConfig_t*>(geometry.config)) {
    return cudaLaunchKernelExC(config, kernel, parameters) == cudaSuccess;
  }
  return cudaLaunchKernel(kernel, as_dim3(geometry.grid), as_dim3(geometry.block), parameters,
                          geometry.shared_bytes,
                          static_cast<cudaStream_t>(geometry.stream)) == cudaSuccess;
}

template <class Unused = void>
static launch_calls launch_calls_of_this_file() {
  return {inspect_kernel,
          inspect_memory,
          inspect_device,
          is_idle,
          blocks_per_multiprocessor,
          largest_cluster,
          start_kernel,
          log_kernel_of_this_file<Unused>()};
}

// It points to `config` only if that has attributes.
inline launch_geometry geometry_of(const cudaLaunchConfig_t& config) {
  const dim3& grid = config.gridDim;
  const dim3& block = config.blockDim;
  launch_geometry geometry{{grid.x, grid.y, grid.z},
                           {block.x, block.y, block.z},
                           config.dynamicSmemBytes,
                           config.stream};
  if (config.numAttrs != 0) geometry.config = &config;
  for (unsigned i = 0; config.attrs != nullptr && i < config.numAttrs; ++i) {
    const cudaLaunchAttribute& attribute = config.attrs[i];
    if (attribute.id == cudaLaunchAttributeCooperative) {
      geometry.is_cooperative = attribute.val.cooperative != 0;
    } else if (attribute.id == cudaLaunchAttributeClusterDimension) {
      geometry.cluster[0] = attribute.val.clusterDim.x;
      geometry.cluster[1] = attribute.val.clusterDim.y;
      geometry.cluster[2] = attribute.val.clusterDim.z;
    }
  }
  return geometry;
}

}  // namespace faultline::detail
