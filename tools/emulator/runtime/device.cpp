// The entry points that choose, describe and reset devices.
#include <cstdio>

#include "machine/scheduler.hpp"
#include "runtime/state.hpp"

using namespace emulator;

namespace {

bool is_device(int device) { return device >= 0 && device < environment().devices; }

cudaDeviceProp properties() {
  cudaDeviceProp p{};
  std::snprintf(p.name, sizeof p.name, "CUDA emulator");
  p.major = 9;
  p.multiProcessorCount = resident_blocks;
  p.maxBlocksPerMultiProcessor = 1;
  p.maxThreadsPerMultiProcessor = p.maxThreadsPerBlock = limits::block_threads;
  p.warpSize = warp_size;
  for (int axis = 0; axis < 3; ++axis) {
    p.maxThreadsDim[axis] = static_cast<int>(limits::block_size[axis]);
    p.maxGridSize[axis] = static_cast<int>(limits::grid_size[axis]);
  }
  p.totalGlobalMem = limits::global_bytes;
  p.sharedMemPerBlock = limits::shared_bytes;
  p.sharedMemPerMultiprocessor = p.sharedMemPerBlockOptin = limits::shared_bytes_opt_in;
  p.unifiedAddressing = p.canMapHostMemory = p.hostRegisterSupported = p.managedMemory = 1;
  return p;
}

int attribute_value(cudaDeviceAttr attribute) {
  const cudaDeviceProp p = properties();
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: return p.major;
    case cudaDevAttrComputeCapabilityMinor: return p.minor;
    case cudaDevAttrMultiProcessorCount: return p.multiProcessorCount;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return p.maxThreadsPerMultiProcessor;
    case cudaDevAttrMaxThreadsPerBlock: return p.maxThreadsPerBlock;
    case cudaDevAttrWarpSize: return p.warpSize;
    case cudaDevAttrMaxBlockDimX: return p.maxThreadsDim[0];
    case cudaDevAttrMaxBlockDimY: return p.maxThreadsDim[1];
    case cudaDevAttrMaxBlockDimZ: return p.maxThreadsDim[2];
    case cudaDevAttrMaxGridDimX: return p.maxGridSize[0];
    case cudaDevAttrMaxGridDimY: return p.maxGridSize[1];
    case cudaDevAttrMaxGridDimZ: return p.maxGridSize[2];
    case cudaDevAttrMaxSharedMemoryPerBlock: return limits::shared_bytes;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return limits::shared_bytes_opt_in;
    case cudaDevAttrUnifiedAddressing: return p.unifiedAddressing;
    case cudaDevAttrCanMapHostMemory: return p.canMapHostMemory;
    case cudaDevAttrHostRegisterSupported: return p.hostRegisterSupported;
    case cudaDevAttrManagedMemory: return p.managedMemory;
    case cudaDevAttrCanUseHostPointerForRegisteredMem: return p.canUseHostPointerForRegisteredMem;
    case cudaDevAttrHostNativeAtomicSupported: return p.hostNativeAtomicSupported;
    case cudaDevAttrPageableMemoryAccess: return p.pageableMemoryAccess;
    default:
      throw unsupported{
          join({"unknown attribute ", decimal(attribute), " in cudaDeviceGetAttribute"})};
  }
}

}  // namespace

extern "C" {

cudaError_t cudaGetDeviceCount(int* count) {
  return api_call(call_kind::query, [&](runtime&) { return answer(count, environment().devices); });
}

cudaError_t cudaGetDevice(int* device) {
  return api_call(call_kind::query, [&](runtime&) { return answer(device, current_device()); });
}

cudaError_t cudaSetDevice(int device) {
  return api_call(call_kind::query, [&](runtime&) {
    return is_device(device) ? answer(&current_device(), device) : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* result, int device) {
  return api_call(call_kind::query, [&](runtime&) {
    return is_device(device) ? answer(result, properties()) : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return api_call(call_kind::query, [&](runtime&) {
    return is_device(device) ? answer(value, attribute_value(attribute)) : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaDeviceReset() {
  return api_call(call_kind::query, [](runtime& state) {
    state.current() = {};
    state.memory.release_device(current_device());
    return cudaSuccess;
  });
}

}  // extern "C"
