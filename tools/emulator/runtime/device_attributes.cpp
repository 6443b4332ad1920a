// How a device describes itself: with the sizes of an H100 SXM, and zero for the features that the
// emulator lacks, such as textures, clusters and cooperative launches.
#include <cstdio>

#include "machine/thread.hpp"
#include "runtime/state.hpp"

using namespace emulator;

namespace {

// CUDA 13 has these as attributes only.
constexpr int clock_kilohertz = 1'980'000;
constexpr int memory_clock_kilohertz = 2'619'000;
constexpr int single_to_double_ratio = 2;

cudaDeviceProp properties(int device) {
  cudaDeviceProp p{};
  std::snprintf(p.name, sizeof p.name, "CUDA emulator");
  p.uuid.bytes[0] = static_cast<char>(device + 1);
  p.pciBusID = device + 1;
  p.major = static_cast<int>(environment().architecture / 10);
  p.minor = static_cast<int>(environment().architecture % 10);
  p.warpSize = warp_size;
  p.maxThreadsPerBlock = limits::block_threads;
  for (int axis = 0; axis < 3; ++axis) {
    p.maxThreadsDim[axis] = static_cast<int>(limits::block_size[axis]);
    p.maxGridSize[axis] = static_cast<int>(limits::grid_size[axis]);
  }

  p.multiProcessorCount = 132;
  p.maxBlocksPerMultiProcessor = limits::multiprocessor_blocks;
  p.maxThreadsPerMultiProcessor = limits::multiprocessor_threads;
  p.regsPerBlock = p.regsPerMultiprocessor = limits::multiprocessor_registers;
  p.sharedMemPerBlock = limits::shared_bytes;
  p.sharedMemPerBlockOptin = limits::shared_bytes_opt_in;
  p.sharedMemPerMultiprocessor = limits::multiprocessor_shared_bytes;
  p.reservedSharedMemPerBlock = limits::reserved_shared_bytes;

  p.totalGlobalMem = limits::global_bytes;
  p.totalConstMem = 64 << 10;
  p.l2CacheSize = 50 << 20;
  p.memoryBusWidth = 5120;
  p.memPitch = limits::pitch_bytes;
  p.textureAlignment = 512;
  p.texturePitchAlignment = 32;
  p.asyncEngineCount = 3;

  p.unifiedAddressing = p.canMapHostMemory = p.hostRegisterSupported = 1;
  p.managedMemory = p.concurrentManagedAccess = p.memoryPoolsSupported = 1;
  p.concurrentKernels = p.streamPrioritiesSupported = p.computePreemptionSupported = 1;
  p.globalL1CacheSupported = p.localL1CacheSupported = p.ECCEnabled = 1;
  p.pageableMemoryAccess = p.pageableMemoryAccessUsesHostPageTables = environment().pageable_access;
#if CUDART_VERSION < 13000
  p.clockRate = clock_kilohertz;
  p.memoryClockRate = memory_clock_kilohertz;
  p.singleToDoublePrecisionPerfRatio = single_to_double_ratio;
  p.deviceOverlap = 1;
#endif
  return p;
}

int attribute_value(const cudaDeviceProp& p, cudaDeviceAttr attribute) {
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: return p.major;
    case cudaDevAttrComputeCapabilityMinor: return p.minor;
    case cudaDevAttrWarpSize: return p.warpSize;
    case cudaDevAttrMaxThreadsPerBlock: return p.maxThreadsPerBlock;
    case cudaDevAttrMaxBlockDimX: return p.maxThreadsDim[0];
    case cudaDevAttrMaxBlockDimY: return p.maxThreadsDim[1];
    case cudaDevAttrMaxBlockDimZ: return p.maxThreadsDim[2];
    case cudaDevAttrMaxGridDimX: return p.maxGridSize[0];
    case cudaDevAttrMaxGridDimY: return p.maxGridSize[1];
    case cudaDevAttrMaxGridDimZ: return p.maxGridSize[2];
    case cudaDevAttrMultiProcessorCount: return p.multiProcessorCount;
    case cudaDevAttrMaxBlocksPerMultiprocessor: return p.maxBlocksPerMultiProcessor;
    case cudaDevAttrMaxThreadsPerMultiProcessor: return p.maxThreadsPerMultiProcessor;
    case cudaDevAttrMaxRegistersPerBlock: return p.regsPerBlock;
    case cudaDevAttrMaxRegistersPerMultiprocessor: return p.regsPerMultiprocessor;
    case cudaDevAttrMaxSharedMemoryPerBlock: return static_cast<int>(p.sharedMemPerBlock);
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: return static_cast<int>(p.sharedMemPerBlockOptin);
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
      return static_cast<int>(p.sharedMemPerMultiprocessor);
    case cudaDevAttrReservedSharedMemoryPerBlock:
      return static_cast<int>(p.reservedSharedMemPerBlock);
    case cudaDevAttrTotalConstantMemory: return static_cast<int>(p.totalConstMem);
    case cudaDevAttrL2CacheSize: return p.l2CacheSize;
    case cudaDevAttrMaxPersistingL2CacheSize: return p.persistingL2CacheMaxSize;
    case cudaDevAttrMaxAccessPolicyWindowSize: return p.accessPolicyMaxWindowSize;
    case cudaDevAttrGlobalMemoryBusWidth: return p.memoryBusWidth;
    case cudaDevAttrMaxPitch: return static_cast<int>(p.memPitch);
    case cudaDevAttrTextureAlignment: return static_cast<int>(p.textureAlignment);
    case cudaDevAttrTexturePitchAlignment: return static_cast<int>(p.texturePitchAlignment);
    case cudaDevAttrAsyncEngineCount: return p.asyncEngineCount;
    case cudaDevAttrPciBusId: return p.pciBusID;
    case cudaDevAttrPciDeviceId: return p.pciDeviceID;
    case cudaDevAttrPciDomainId: return p.pciDomainID;
    case cudaDevAttrClockRate: return clock_kilohertz;
    case cudaDevAttrMemoryClockRate: return memory_clock_kilohertz;
    case cudaDevAttrSingleToDoublePrecisionPerfRatio: return single_to_double_ratio;
    case cudaDevAttrComputeMode: return cudaComputeModeDefault;
    case cudaDevAttrKernelExecTimeout: return 0;
    case cudaDevAttrGpuOverlap: return p.asyncEngineCount > 0;
    case cudaDevAttrIntegrated: return p.integrated;
    case cudaDevAttrIsMultiGpuBoard: return p.isMultiGpuBoard;
    case cudaDevAttrTccDriver: return p.tccDriver;
    case cudaDevAttrEccEnabled: return p.ECCEnabled;
    case cudaDevAttrUnifiedAddressing: return p.unifiedAddressing;
    case cudaDevAttrCanMapHostMemory: return p.canMapHostMemory;
    case cudaDevAttrHostRegisterSupported: return p.hostRegisterSupported;
    case cudaDevAttrHostRegisterReadOnlySupported: return p.hostRegisterReadOnlySupported;
    case cudaDevAttrCanUseHostPointerForRegisteredMem: return p.canUseHostPointerForRegisteredMem;
    case cudaDevAttrHostNativeAtomicSupported: return p.hostNativeAtomicSupported;
    case cudaDevAttrManagedMemory: return p.managedMemory;
    case cudaDevAttrConcurrentManagedAccess: return p.concurrentManagedAccess;
    case cudaDevAttrDirectManagedMemAccessFromHost: return p.directManagedMemAccessFromHost;
    case cudaDevAttrPageableMemoryAccess: return p.pageableMemoryAccess;
    case cudaDevAttrPageableMemoryAccessUsesHostPageTables:
      return p.pageableMemoryAccessUsesHostPageTables;
    case cudaDevAttrMemoryPoolsSupported: return p.memoryPoolsSupported;
    case cudaDevAttrConcurrentKernels: return p.concurrentKernels;
    case cudaDevAttrStreamPrioritiesSupported: return p.streamPrioritiesSupported;
    case cudaDevAttrComputePreemptionSupported: return p.computePreemptionSupported;
    case cudaDevAttrGlobalL1CacheSupported: return p.globalL1CacheSupported;
    case cudaDevAttrLocalL1CacheSupported: return p.localL1CacheSupported;
    case cudaDevAttrCooperativeLaunch: return p.cooperativeLaunch;
    case cudaDevAttrClusterLaunch: return p.clusterLaunch;
    default:
      throw unsupported{
          join({"unknown attribute ", decimal(attribute), " in cudaDeviceGetAttribute"})};
  }
}

}  // namespace

extern "C" {

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* result, int device) {
  return api_call(call_kind::query, [&](runtime&) {
    return is_device(device) ? answer(result, properties(device)) : cudaErrorInvalidDevice;
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return api_call(call_kind::query, [&](runtime&) {
    if (!is_device(device)) return cudaErrorInvalidDevice;
    return answer(value, attribute_value(properties(device), attribute));
  });
}

}  // extern "C"
