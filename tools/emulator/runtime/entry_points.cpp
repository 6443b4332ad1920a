// Finds the driver's functions by name, for programs that do not link to it.
#include <dlfcn.h>

#include <cctype>

#include "runtime/through_runtime.hpp"

using namespace emulator;

namespace {

// Each function that the emulator exports under a _v2 name, and the CUDA version that added it.
constexpr std::pair<std::string_view, int> second_versions[] = {
    {"cuCtxPopCurrent", 4000},
    {"cuCtxPushCurrent", 4000},
    {"cuDevicePrimaryCtxRelease", 11000},
    {"cuGetProcAddress", 12000},
    {"cuMemAlloc", 3020},
    {"cuMemFree", 3020},
    {"cuMemGetAddressRange", 3020},
    {"cuMemHostGetDevicePointer", 3020},
    {"cuMemHostRegister", 6050},
    {"cuMemcpyDtoH", 3020},
    {"cuMemcpyHtoD", 3020},
    {"cuMemcpyHtoDAsync", 3020},
    {"cuModuleGetGlobal", 3020},
    {"cuStreamDestroy", 4000},
    {"cuStreamWriteValue32", 11070},
    {"cuStreamWriteValue64", 11070},
};

// Looks in the emulator alone, whatever else has been preloaded.
void* own_export(const std::string& name) {
  static void* const self = dlopen(own_file(), RTLD_NOW | RTLD_NOLOAD);
  return dlsym(self, name.c_str());
}

void* find_entry_point(std::string_view name, int version, bool per_thread) {
  if (name.size() < 3 || name.substr(0, 2) != "cu" || !std::isupper(name[2])) return nullptr;
  std::string exported(name);
  for (const auto& [renamed, since] : second_versions) {
    if (renamed == name && version >= since) exported += "_v2";
  }
  for (const char* suffix : {"_ptsz", "_ptds"}) {
    if (void* found = per_thread ? own_export(exported + suffix) : nullptr) return found;
  }
  return own_export(exported);
}

}  // namespace

extern "C" {

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
  if (!name || !function || version > CUDA_VERSION ||
      flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  *function =
      find_entry_point(name, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  if (status)
    *status = *function ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return CUDA_SUCCESS;
}

// The runtime's flags and results have the driver's numbers.
cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* status) {
  return api_call(call_kind::query, [&](runtime&) {
    CUdriverProcAddressQueryResult found{};
    if (cuGetProcAddress(name, function, static_cast<int>(version), flags, &found) != CUDA_SUCCESS)
      return cudaErrorInvalidValue;
    if (status) *status = static_cast<cudaDriverEntryPointQueryResult>(found);
    return cudaSuccess;
  });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, status);
}

// NVIDIA's own runtime starts by asking for these unpublished tables, and so does the profiler's
// library. Each then reports that CUDA cannot be used, but not why.
CUresult cuGetExportTable(const void**, const CUuuid*) {
  static std::atomic<bool> has_said = false;
  Dl_info caller{};
  const bool is_known = dladdr(__builtin_return_address(0), &caller) != 0;
  // The emulator itself loads the real runtime, for the texts of errors.
  if (is_known && std::strcmp(caller.dli_fname, CUDA_EMULATOR_REAL_RUNTIME) != 0 &&
      !has_said.exchange(true)) {
    print_diagnostic(join({caller.dli_fname,
                           " needs NVIDIA's own driver. If it links the runtime statically, "
                           "build it with -cudart shared"}));
  }
  return CUDA_ERROR_NOT_SUPPORTED;
}

}  // extern "C"
