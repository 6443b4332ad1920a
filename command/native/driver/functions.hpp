// The functions of NVIDIA's driver that the libraries which Python loads need. Their types and
// numbers are spelled out, since a machine that runs PyTorch or Triton may have no CUDA toolkit.
#pragma once

#include <dlfcn.h>

#include "../runtime/launch_types.hpp"

namespace faultline_run {

using device_address = unsigned long long;

struct driver_launch_config {  // CUlaunchConfig
  sizes grid;
  sizes block;
  unsigned shared_bytes;
  void* stream;
  const launch_attribute* attributes;
  unsigned attribute_count;
};

// Converts to a pointer to any function. As for a linked program, a preloaded library comes first.
struct driver_symbol {
  const char* name;

  template <class Function>
  operator Function*() const {
    void* const library = dlopen("libcuda.so.1", RTLD_LAZY);
    void* const global = dlsym(RTLD_DEFAULT, name);
    void* const found = global != nullptr ? global : dlsym(library, name);
    dlerror();
    return reinterpret_cast<Function*>(found);
  }
};

// Each returns a CUresult, which is 0 for success.
struct driver_functions {
  static constexpr int registers = 4;  // These five are CUfunction_attributes.
  static constexpr int max_dynamic_shared_bytes = 8;
  static constexpr int shared_carveout = 9;
  static constexpr int allows_large_cluster = 14;
  static constexpr int shared_memory_mode = 17;
  static constexpr int multiprocessor_count = 16;  // A CUdevice_attribute.
  static constexpr int relaxed_capture = 2;
  static constexpr unsigned non_blocking_stream = 1;
  static constexpr unsigned mapped_to_device = 2;

  int (*error_text)(int, const char**) = driver_symbol{"cuGetErrorString"};
  int (*current_context)(void**) = driver_symbol{"cuCtxGetCurrent"};
  int (*set_context)(void*) = driver_symbol{"cuCtxSetCurrent"};
  int (*push_context)(void*) = driver_symbol{"cuCtxPushCurrent_v2"};
  int (*pop_context)(void**) = driver_symbol{"cuCtxPopCurrent_v2"};
  int (*primary_context_state)(int, unsigned*, int*) = driver_symbol{"cuDevicePrimaryCtxGetState"};
  int (*retain_primary_context)(void**, int) = driver_symbol{"cuDevicePrimaryCtxRetain"};
  int (*current_device)(int*) = driver_symbol{"cuCtxGetDevice"};
  int (*device_attribute)(int*, int, int) = driver_symbol{"cuDeviceGetAttribute"};
  int (*wait_for_device)() = driver_symbol{"cuCtxSynchronize"};
  int (*exchange_capture_mode)(int*) = driver_symbol{"cuThreadExchangeStreamCaptureMode"};

  int (*create_stream)(void**, unsigned) = driver_symbol{"cuStreamCreate"};
  int (*destroy_stream)(void*) = driver_symbol{"cuStreamDestroy_v2"};
  int (*wait_for_stream)(void*) = driver_symbol{"cuStreamSynchronize"};
  int (*is_capturing)(void*, int*) = driver_symbol{"cuStreamIsCapturing"};
  int (*write_in_stream)(void*, device_address, unsigned,
                         unsigned) = driver_symbol{"cuStreamWriteValue32_v2"};

  int (*allocate)(device_address*, size_t) = driver_symbol{"cuMemAlloc_v2"};
  int (*pin)(void*, size_t, unsigned) = driver_symbol{"cuMemHostRegister_v2"};
  int (*unpin)(void*) = driver_symbol{"cuMemHostUnregister"};
  int (*mapped_address)(device_address*, void*,
                        unsigned) = driver_symbol{"cuMemHostGetDevicePointer_v2"};
  int (*copy_to_device)(device_address, const void*, size_t,
                        void*) = driver_symbol{"cuMemcpyHtoDAsync_v2"};

  int (*load_module)(void**, const char*) = driver_symbol{"cuModuleLoad"};
  int (*find_function)(void**, void*, const char*) = driver_symbol{"cuModuleGetFunction"};
  int (*find_variable)(device_address*, size_t*, void*,
                       const char*) = driver_symbol{"cuModuleGetGlobal_v2"};
  int (*get_attribute)(int*, int, void*) = driver_symbol{"cuFuncGetAttribute"};
  int (*set_attribute)(void*, int, int) = driver_symbol{"cuFuncSetAttribute"};
  int (*resident_blocks)(int*, void*, int,
                         size_t) = driver_symbol{"cuOccupancyMaxActiveBlocksPerMultiprocessor"};
  int (*launch)(const driver_launch_config*, void*, void**,
                void**) = driver_symbol{"cuLaunchKernelEx"};
};

inline const driver_functions& driver() {
  static const driver_functions functions;
  return functions;
}

inline const char* error_text_of(int status) {
  const char* text = nullptr;
  driver().error_text(status, &text);
  return text != nullptr ? text : "the driver gave an unknown error";
}

// Runs `calls` without disturbing a graph capture, and returns the text of their error or null.
template <class Calls>
const char* failure_of(Calls calls) {
  int mode = driver_functions::relaxed_capture;
  driver().exchange_capture_mode(&mode);
  const int status = calls();
  driver().exchange_capture_mode(&mode);
  return status != 0 ? error_text_of(status) : nullptr;
}

// It waits for no other stream, and so is legal during a capture.
template <class Value>
int write_to_device(device_address to, const Value& value) {
  void* stream = nullptr;
  int status = driver().create_stream(&stream, driver_functions::non_blocking_stream);
  if (status != 0) return status;
  status = driver().copy_to_device(to, &value, sizeof value, stream);
  if (status == 0) status = driver().wait_for_stream(stream);
  driver().destroy_stream(stream);
  return status;
}

}  // namespace faultline_run
