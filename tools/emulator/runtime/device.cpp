// The entry points that choose, configure and reset devices.
#include <utility>

#include "runtime/held_stream.hpp"
#include "runtime/state.hpp"

using namespace emulator;

namespace {

// A program can set these and read them back, but they bound nothing here.
std::size_t& limit_of(context& device, cudaLimit limit) {
  const auto chosen_or = [&](std::size_t usual) -> std::size_t& {
    return device.chosen_limits.try_emplace(limit, usual).first->second;
  };
  switch (limit) {
    case cudaLimitStackSize: return chosen_or(1024);
    case cudaLimitPrintfFifoSize: return chosen_or(std::size_t{1} << 20);
    case cudaLimitMallocHeapSize: return chosen_or(std::size_t{8} << 20);
    default: throw unsupported{join({"unknown device limit ", decimal(limit)})};
  }
}

}  // namespace

extern "C" {

// Both versions are that of the toolkit which built the emulator. They need no driver.
cudaError_t cudaRuntimeGetVersion(int* version) {
  return version ? answer(version, CUDART_VERSION) : last_error() = cudaErrorInvalidValue;
}

cudaError_t cudaDriverGetVersion(int* version) {
  if (version && environment().devices == 0) return answer(version, 0);
  return cudaRuntimeGetVersion(version);
}

cudaError_t cudaGetDeviceCount(int* count) {
  return api_call(call_kind::query, [&](runtime&) { return answer(count, environment().devices); });
}

cudaError_t cudaGetDevice(int* device) {
  return api_call(call_kind::query, [&](runtime&) { return answer(device, current_device()); });
}

cudaError_t cudaSetDevice(int device) {
  return api_call(call_kind::query, [&](runtime&) {
    if (!is_device(device)) return cudaErrorInvalidDevice;
    current_device() = device;
    use_primary_context();
    return cudaSuccess;
  });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) {
  return api_call(call_kind::usable, [&](runtime& state) {
    return flags & ~cudaDeviceMask ? cudaErrorInvalidValue : answer(&state.current().flags, flags);
  });
}

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return api_call(call_kind::usable, [&](runtime& state) {
    return answer(flags, state.current().flags | cudaDeviceMapHost);
  });
}

cudaError_t cudaDeviceSetLimit(cudaLimit limit, std::size_t value) {
  return api_call(call_kind::usable,
                  [&](runtime& state) { return answer(&limit_of(state.current(), limit), value); });
}

cudaError_t cudaDeviceGetLimit(std::size_t* value, cudaLimit limit) {
  return api_call(call_kind::usable,
                  [&](runtime& state) { return answer(value, limit_of(state.current(), limit)); });
}

cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache preference) {
  return api_call(call_kind::usable, [&](runtime& state) {
    return answer(&state.current().cache_preference, preference);
  });
}

cudaError_t cudaDeviceGetCacheConfig(cudaFuncCache* preference) {
  return api_call(call_kind::usable, [&](runtime& state) {
    return answer(preference, state.current().cache_preference);
  });
}

// The emulator has no profiler, so starting and stopping one does nothing.
cudaError_t cudaProfilerStart() {
  return api_call(call_kind::usable, [](runtime&) { return cudaSuccess; });
}

cudaError_t cudaProfilerStop() { return cudaProfilerStart(); }

// A kernel's error outlasts a reset: CUDA says that the process must be started again.
cudaError_t cudaDeviceReset() {
  return api_call(call_kind::query, [](runtime& state) {
    stop_if_held(state, "cudaDeviceReset");
    context& device = state.current();
    const cudaError_t fault = std::exchange(device, {}).fault;
    device.fault = fault;
    device.fault_seen = fault != cudaSuccess;
    destroy_primary_context();
    state.memory.release_device(current_device());
    return cudaSuccess;
  });
}

}  // extern "C"
