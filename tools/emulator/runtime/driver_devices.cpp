// The driver API's description of the devices, and a context's limits.
#include <cstdio>

#include "runtime/through_runtime.hpp"

using namespace emulator;

extern "C" {

CUresult cuDriverGetVersion(int* version) {
  return version ? as_driver_error(cudaDriverGetVersion(version)) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetCount(int* count) { return without_context(cudaGetDeviceCount, count); }

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return without_context(
      [&] { return is_device(ordinal) ? answer(device, ordinal) : cudaErrorInvalidDevice; });
}

CUresult cuDeviceGetName(char* name, int room, CUdevice device) {
  if (!name || room <= 0) return CUDA_ERROR_INVALID_VALUE;
  cudaDeviceProp all{};
  if (const CUresult status = without_context(cudaGetDeviceProperties, &all, device)) return status;
  std::snprintf(name, room, "%s", all.name);
  return CUDA_SUCCESS;
}

// The runtime gives the same numbers to the attributes that it has.
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  const auto constant = [&](int known) {
    return is_device(device) ? answer(value, known) : cudaErrorInvalidDevice;
  };
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS: return without_context(constant, 1);
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_FABRIC_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WITH_CUDA_VMM_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED: return without_context(constant, 0);
    default:
      return without_context(cudaDeviceGetAttribute, value, static_cast<cudaDeviceAttr>(attribute),
                             device);
  }
}

CUresult cuCtxGetLimit(std::size_t* value, CUlimit limit) {
  return in_context(cudaDeviceGetLimit, value, static_cast<cudaLimit>(limit));
}

CUresult cuCtxSetLimit(CUlimit limit, std::size_t value) {
  return in_context(cudaDeviceSetLimit, static_cast<cudaLimit>(limit), value);
}

#if CUDA_VERSION >= 12090
// The emulator logs nothing, so it never calls back.
CUresult cuLogsRegisterCallback(CUlogsCallback callback, void*, CUlogsCallbackHandle* handle) {
  if (!callback) return CUDA_ERROR_INVALID_VALUE;
  if (handle) *handle = reinterpret_cast<CUlogsCallbackHandle>(callback);
  return CUDA_SUCCESS;
}

CUresult cuLogsUnregisterCallback(CUlogsCallbackHandle handle) {
  return handle ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
#endif

}  // extern "C"
