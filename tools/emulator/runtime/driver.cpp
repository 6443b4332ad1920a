// Starts CUDA, keeps the primary contexts, and answers the driver API's questions about them.
#include "runtime/driver.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include "runtime/state.hpp"

namespace emulator {
namespace {

std::atomic<bool> has_started = false;
std::atomic<bool> is_forked_child = false;
std::atomic<u64> contexts_made = 0;
std::atomic<u64> context_ids[most_devices];  // 0 while a device has no context.
thread_local bool has_current_context = false;

// The real runtime loads libcuda.so.1 at its first call. Ours is empty and depends on this library,
// so dlsym finds the functions below through it.
bool start() {
  Dl_info self{};
  dladdr(&has_started, &self);
  const std::string_view file = self.dli_fname;
  const std::string path = join({file.substr(0, file.rfind('/') + 1), "driver/libcuda.so.1"});
  if (!dlopen(path.c_str(), RTLD_NOW)) stop(dlerror());
  pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
  return has_started = true;
}

template <class Body>
CUresult driver_call(Body body) {
  if (!has_started || is_forked_child) return CUDA_ERROR_NOT_INITIALIZED;
  return inside_host_function() ? CUDA_ERROR_NOT_PERMITTED : body();
}

template <class Body>
CUresult device_call(CUdevice device, Body body) {
  return driver_call([&] {
    if (!is_device(device)) return CUDA_ERROR_INVALID_DEVICE;
    body(context_ids[device]);
    return CUDA_SUCCESS;
  });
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

}  // namespace emulator

using namespace emulator;

extern "C" {

// A context's handle is the address of its id.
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
    *context = reinterpret_cast<CUcontext>(&id);
  });
}

// Only a reset destroys a context here.
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return device_call(device, [](const std::atomic<u64>&) {});
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** results,
                                CUdeviceptr pointer) {
  if (count != 1 || *attributes != CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
    stop("cuPointerGetAttributes knows only the memory type");
  }
  return driver_call([&] {
    const locked_runtime state;
    const region* found = state->memory.find(pointer);
    if (!found) found = state->memory.find_registered(reinterpret_cast<void*>(pointer), 1);
    unsigned& type = *static_cast<unsigned*>(*results) = 0;
    if (found) type = is_mapped_host(found->kind) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    return CUDA_SUCCESS;
  });
}

}  // extern "C"
