// Starts CUDA, keeps the primary contexts, and answers the driver API's questions about them.
#include "runtime/driver.hpp"

#include <dlfcn.h>

#include <utility>

#include "runtime/state.hpp"

namespace emulator {
namespace {

std::atomic<bool> has_started = false;
std::atomic<bool> is_forked_child = false;
std::atomic<u64> contexts_made = 0;
std::atomic<u64> context_ids[most_devices];  // 0 while a device has no context.
std::atomic<cudaError_t> faults[most_devices];
thread_local bool has_current_context = false;

// What was current before each cuCtxPushCurrent that has not been popped. It has no destructor, so
// exit handlers can use it.
struct context_stack {
  struct entry {
    int device;
    bool has_context;
  };
  entry entries[16];
  std::size_t size;
};
thread_local context_stack earlier_contexts;

// The real runtime loads libcuda.so.1 at its first call. Ours is empty and depends on this library,
// so dlsym finds the functions below through it.
bool start() {
  const std::string_view file = own_file();
  const std::string path = join({file.substr(0, file.rfind('/') + 1), "driver/libcuda.so.1"});
  if (!dlopen(path.c_str(), RTLD_NOW)) stop(dlerror());
  pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
  return has_started = true;
}

template <class Body>
CUresult device_call(CUdevice device, Body body) {
  return driver_call([&] {
    if (!is_device(device)) return CUDA_ERROR_INVALID_DEVICE;
    body(context_ids[device]);
    return CUDA_SUCCESS;
  });
}

// A context's handle is the address of its id.
CUcontext handle_of(int device) { return reinterpret_cast<CUcontext>(&context_ids[device]); }

// The device of a context. For a bad handle, the result fails is_device.
int device_of(CUcontext handle) {
  int device = 0;
  while (is_device(device) && handle_of(device) != handle) ++device;
  return device;
}

void create_context(std::atomic<u64>& id) {
  u64 none = 0;
  if (id == none) id.compare_exchange_strong(none, ++contexts_made);
}

}  // namespace

cudaError_t driver_status() {
  if (environment().devices == 0) return cudaErrorInsufficientDriver;
  if (inside_host_function()) return cudaErrorNotPermitted;
  [[maybe_unused]] static const bool once = start();
  return is_forked_child ? cudaErrorInitializationError : cudaSuccess;
}

void use_primary_context() {
  create_context(context_ids[current_device()]);
  has_current_context = true;
}

void destroy_primary_context() { context_ids[current_device()] = 0; }

void publish_fault(cudaError_t fault) { faults[current_device()] = fault; }

cudaError_t published_fault() { return faults[current_device()]; }

const char* own_file() {
  Dl_info self{};
  dladdr(&has_started, &self);
  return self.dli_fname;
}

CUresult driver_api_status() {
  if (!has_started || is_forked_child) return CUDA_ERROR_NOT_INITIALIZED;
  return inside_host_function() ? CUDA_ERROR_NOT_PERMITTED : CUDA_SUCCESS;
}

CUresult context_status() {
  return driver_call([] {
    if (!has_current_context) return CUDA_ERROR_INVALID_CONTEXT;
    return context_ids[current_device()] != 0 ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
  });
}

}  // namespace emulator

using namespace emulator;

extern "C" {

CUresult cuInit(unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  return driver_status() == cudaErrorInsufficientDriver ? CUDA_ERROR_NO_DEVICE
                                                        : driver_api_status();
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return driver_call([&] {
    if (!context) return CUDA_ERROR_INVALID_VALUE;
    *context = has_current_context ? handle_of(current_device()) : nullptr;
    return CUDA_SUCCESS;
  });
}

// It replaces the top of the thread's stack of contexts, and null pops it.
CUresult cuCtxSetCurrent(CUcontext context) {
  return driver_call([&] {
    if (!context) return has_current_context ? cuCtxPopCurrent(nullptr) : CUDA_SUCCESS;
    const int device = device_of(context);
    if (!is_device(device)) return CUDA_ERROR_INVALID_CONTEXT;
    current_device() = device;
    has_current_context = true;
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxGetId(CUcontext context, unsigned long long* id) {
  return driver_call([&] {
    if (!context && !has_current_context) return CUDA_ERROR_INVALID_CONTEXT;
    *id = context ? *reinterpret_cast<std::atomic<u64>*>(context) : context_ids[current_device()];
    return *id != 0 ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
  });
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  return device_call(device, [&](const std::atomic<u64>& id) { *flags = 0, *active = id != 0; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return device_call(device, [&](std::atomic<u64>& id) {
    create_context(id);
    *context = handle_of(device);
  });
}

// Only a reset destroys a context here.
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return device_call(device, [](const std::atomic<u64>&) {});
}

CUresult cuCtxGetDevice(CUdevice* device) {
  return context_call([&] {
    if (!device) return CUDA_ERROR_INVALID_VALUE;
    *device = current_device();
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return driver_call([&] {
    const int device = device_of(context);
    if (!is_device(device)) return context ? CUDA_ERROR_INVALID_CONTEXT : CUDA_ERROR_INVALID_VALUE;
    context_stack& stack = earlier_contexts;
    if (stack.size == std::size(stack.entries)) stop("contexts are pushed too deeply");
    stack.entries[stack.size++] = {current_device(), has_current_context};
    current_device() = device;
    has_current_context = true;
    return CUDA_SUCCESS;
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return driver_call([&] {
    if (!has_current_context) return CUDA_ERROR_INVALID_CONTEXT;
    if (context) *context = handle_of(current_device());
    context_stack& stack = earlier_contexts;
    const auto earlier = stack.size != 0 ? stack.entries[--stack.size] : context_stack::entry{};
    current_device() = earlier.device;
    has_current_context = earlier.has_context;
    return CUDA_SUCCESS;
  });
}

// The driver and the runtime give the modes the same numbers.
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return driver_call([&] {
    if (!mode || *mode > CU_STREAM_CAPTURE_MODE_RELAXED) return CUDA_ERROR_INVALID_VALUE;
    const auto wanted = static_cast<cudaStreamCaptureMode>(*mode);
    *mode = static_cast<CUstreamCaptureMode>(std::exchange(own_capture_mode(), wanted));
    return CUDA_SUCCESS;
  });
}

}  // extern "C"
