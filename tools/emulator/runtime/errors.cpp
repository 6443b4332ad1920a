// The entry points that report errors. Their texts come from the real runtime library, which needs
// no driver to give them.
#include <dlfcn.h>

#include "runtime/state.hpp"

using namespace emulator;

namespace {

const char* ask_real_runtime(const char* function, cudaError_t error) {
  static void* const library = dlopen(CUDA_EMULATOR_REAL_RUNTIME, RTLD_NOW | RTLD_LOCAL);
  void* found = library ? dlsym(library, function) : nullptr;
  if (!found) stop(join({"cannot load ", function, " from ", CUDA_EMULATOR_REAL_RUNTIME}));
  return reinterpret_cast<const char* (*)(cudaError_t)>(found)(error);
}

}  // namespace

extern "C" {

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  last_error() = cudaSuccess;
  return error;
}

cudaError_t cudaPeekAtLastError() {
  return driver_status() == cudaErrorInsufficientDriver ? cudaErrorInsufficientDriver
                                                        : last_error();
}

const char* cudaGetErrorName(cudaError_t error) { return ask_real_runtime(__func__, error); }

const char* cudaGetErrorString(cudaError_t error) { return ask_real_runtime(__func__, error); }

// The runtime has a text for nearly all of the driver's errors, under the same number.
CUresult cuGetErrorString(CUresult error, const char** text) {
  if (!text) return CUDA_ERROR_INVALID_VALUE;
  *text = cudaGetErrorString(static_cast<cudaError_t>(error));
  return CUDA_SUCCESS;
}

}  // extern "C"
