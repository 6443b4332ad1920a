// The driver API's modules, functions and launches. A module is one more of the runtime's programs,
// and a function one more of its kernels.
#include <algorithm>
#include <cstdio>

#include "runtime/through_runtime.hpp"

using namespace emulator;

namespace {

// Null unless the module was loaded in the current context, and has not been unloaded.
program* find_module(runtime& state, CUmodule handle) {
  auto* const unit = reinterpret_cast<program*>(handle);
  return state.current().modules.count(unit) ? unit : nullptr;
}

cudaError_t load_module(runtime& state, CUmodule* handle, const void* image) {
  if (!handle || !image) return cudaErrorInvalidValue;
  device_code code;
  if (is_fatbin(image)) {
    code = read_fatbin(image);
  } else if (is_cubin(image)) {
    code = read_cubin(image);
    if (code.text.empty())
      throw unsupported{"the module is machine code with no PTX: build it with -lineinfo"};
  } else {
    code.text = static_cast<const char*>(image);
    if (code.text.find(".version") == std::string::npos) return cudaErrorInvalidKernelImage;
  }
  program& unit = state.programs.emplace_back();
  unit.parse(std::move(code));
  state.load(unit);
  return answer(handle, reinterpret_cast<CUmodule>(&unit));
}

// The list of cuLaunchKernel's `extra` names one buffer that holds every argument. This gives a
// pointer to each.
CUresult split_arguments(CUfunction kernel, void** extra, std::vector<void*>& arguments) {
  char* buffer = nullptr;
  const std::size_t* buffer_bytes = nullptr;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      buffer = static_cast<char*>(extra[1]);
    } else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) {
      buffer_bytes = static_cast<const std::size_t*>(extra[1]);
    } else {
      return CUDA_ERROR_INVALID_VALUE;
    }
  }
  std::size_t offset = 0;
  std::size_t bytes = 0;
  while (cuFuncGetParamInfo(kernel, arguments.size(), &offset, &bytes) == CUDA_SUCCESS) {
    if (!buffer || !buffer_bytes || offset + bytes > *buffer_bytes) return CUDA_ERROR_INVALID_VALUE;
    arguments.push_back(buffer + offset);
  }
  return CUDA_SUCCESS;
}

int function_attribute(const cudaFuncAttributes& a, CUfunction_attribute attribute) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return a.maxThreadsPerBlock;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return static_cast<int>(a.sharedSizeBytes);
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: return static_cast<int>(a.constSizeBytes);
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return static_cast<int>(a.localSizeBytes);
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return a.numRegs;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return a.ptxVersion;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return a.binaryVersion;
    case CU_FUNC_ATTRIBUTE_CACHE_MODE_CA: return a.cacheModeCA;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return a.maxDynamicSharedSizeBytes;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return a.preferredShmemCarveout;
    default: stop(join({"unknown attribute ", decimal(attribute), " in cuFuncGetAttribute"}));
  }
}

}  // namespace

extern "C" {

CUresult cuModuleLoadData(CUmodule* handle, const void* image) {
  return locked_in_context([&](runtime& state) { return load_module(state, handle, image); });
}

// The options steer the driver's compiler, and nothing is compiled here.
CUresult cuModuleLoadDataEx(CUmodule* handle, const void* image, unsigned, CUjit_option*, void**) {
  return cuModuleLoadData(handle, image);
}

CUresult cuModuleLoadFatBinary(CUmodule* handle, const void* image) {
  return cuModuleLoadData(handle, image);
}

CUresult cuModuleLoad(CUmodule* handle, const char* path) {
  if (!path) return CUDA_ERROR_INVALID_VALUE;
  std::FILE* const file = std::fopen(path, "rb");
  if (!file) return CUDA_ERROR_FILE_NOT_FOUND;
  std::string image;
  char piece[4096];
  while (const std::size_t bytes = std::fread(piece, 1, sizeof piece, file))
    image.append(piece, bytes);
  std::fclose(file);
  return cuModuleLoadData(handle, image.c_str());
}

CUresult cuModuleUnload(CUmodule handle) {
  return locked_in_context([&](runtime& state) {
    program* unit = find_module(state, handle);
    if (!unit) return cudaErrorInvalidResourceHandle;
    unregister(*unit);
    return cudaSuccess;
  });
}

CUresult cuModuleGetFunction(CUfunction* result, CUmodule handle, const char* name) {
  return locked_in_context([&](runtime& state) {
    program* unit = find_module(state, handle);
    if (!unit) return cudaErrorInvalidResourceHandle;
    if (!result || !name) return cudaErrorInvalidValue;
    const auto found = unit->parsed.functions.find(name);
    if (found == unit->parsed.functions.end() || !found->second.is_kernel)
      return cudaErrorSymbolNotFound;
    const auto [entry, is_new] = unit->function_handles.try_emplace(name);
    if (is_new) {
      // No host stub can have this address.
      const u64 address = address_map::functions + address_of(state.new_handle<void*>());
      entry->second = reinterpret_cast<CUfunction>(address);
      state.kernels[entry->second] = {unit, entry->first};
    }
    return answer(result, entry->second);
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, std::size_t* bytes, CUmodule handle,
                           const char* name) {
  return locked_in_context([&](runtime& state) {
    program* unit = find_module(state, handle);
    if (!unit) return cudaErrorInvalidResourceHandle;
    if (!name || (!address && !bytes)) return cudaErrorInvalidValue;
    const region* found = state.load(*unit).variable(name);
    if (!found) return cudaErrorSymbolNotFound;
    if (address) *address = found->base;
    if (bytes) *bytes = found->bytes;
    return cudaSuccess;
  });
}

CUresult cuFuncGetName(const char** name, CUfunction kernel) {
  return in_context(cudaFuncGetName, name, kernel);
}

CUresult cuFuncGetParamInfo(CUfunction kernel, std::size_t index, std::size_t* offset,
                            std::size_t* bytes) {
  return in_context(cudaFuncGetParamInfo, kernel, index, offset, bytes);
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction kernel) {
  if (!value || attribute >= CU_FUNC_ATTRIBUTE_MAX) return CUDA_ERROR_INVALID_VALUE;
  cudaFuncAttributes all{};
  if (const CUresult status = in_context(cudaFuncGetAttributes, &all, kernel)) return status;
  *value = function_attribute(all, attribute);
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction kernel, CUfunction_attribute attribute, int value) {
  if (attribute >= CU_FUNC_ATTRIBUTE_MAX) return CUDA_ERROR_INVALID_VALUE;  // Of a later CUDA.
  return in_context(cudaFuncSetAttribute, kernel, static_cast<cudaFuncAttribute>(attribute), value);
}

CUresult cuFuncSetCacheConfig(CUfunction kernel, CUfunc_cache preference) {
  return in_context(cudaFuncSetCacheConfig, kernel, static_cast<cudaFuncCache>(preference));
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction kernel, int threads,
                                                     std::size_t dynamic_bytes) {
  return in_context(cudaOccupancyMaxActiveBlocksPerMultiprocessor, blocks, kernel, threads,
                    dynamic_bytes);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* given, CUfunction kernel, void** arguments,
                          void** extra) {
  if (!given || (arguments && extra)) return CUDA_ERROR_INVALID_VALUE;
  std::vector<void*> from_buffer;
  if (extra) {
    if (const CUresult status = split_arguments(kernel, extra, from_buffer)) return status;
    arguments = from_buffer.data();
  }
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  const cudaLaunchConfig_t config{{given->gridDimX, given->gridDimY, given->gridDimZ},
                                  {given->blockDimX, given->blockDimY, given->blockDimZ},
                                  given->sharedMemBytes,
                                  given->hStream,
                                  reinterpret_cast<cudaLaunchAttribute*>(given->attrs),
                                  given->numAttrs};
  return in_context(cudaLaunchKernelExC, &config, kernel, arguments);
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned x, unsigned y, unsigned z, unsigned shared_bytes, CUstream stream,
                        void** arguments, void** extra) {
  const CUlaunchConfig config{grid_x, grid_y, grid_z, x, y, z, shared_bytes, stream, nullptr, 0};
  return cuLaunchKernelEx(&config, kernel, arguments, extra);
}

}  // extern "C"
