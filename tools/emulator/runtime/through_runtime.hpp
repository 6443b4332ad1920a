// Most driver calls are a runtime call under another name.
#pragma once

#include "runtime/state.hpp"

namespace emulator {

// The two APIs give most errors the same number.
inline CUresult as_driver_error(cudaError_t status) {
  switch (status) {
    case cudaErrorInvalidConfiguration: return CUDA_ERROR_INVALID_VALUE;
    case cudaErrorInvalidDeviceFunction: return CUDA_ERROR_INVALID_HANDLE;
    default: return static_cast<CUresult>(status);
  }
}

// Makes a runtime call for a driver call that needs no context. cudaGetLastError never sees it.
template <class Call, class... Arguments>
CUresult without_context(Call call, Arguments... arguments) {
  if (const CUresult status = driver_api_status()) return status;
  const cudaError_t earlier = last_error();
  const cudaError_t status = call(arguments...);
  last_error() = earlier;
  return as_driver_error(status);
}

// The same for a driver call that needs a current context.
template <class Call, class... Arguments>
CUresult in_context(Call call, Arguments... arguments) {
  if (const CUresult status = context_status()) return status;
  return without_context(call, arguments...);
}

// For a driver call with no equivalent in the runtime: runs `body(runtime&)` as api_call does.
template <class Body>
CUresult locked_in_context(Body body) {
  return in_context(api_call<Body>, call_kind::usable, body);
}

inline void* as_pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

}  // namespace emulator
