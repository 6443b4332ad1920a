// Runs the host code that stands in for a library's kernel.
#include "host_kernel.hpp"

#include "runtime/state.hpp"

using namespace emulator;

cudaError_t cudaEmulatorLaunchHostKernel(const host_kernel& kernel, cudaStream_t handle) {
  const auto run = [kernel](runtime& state) {
    const auto look_up = [&](const void* pointer, u64 bytes, bool to_write) -> u8* {
      const u64 address = address_of(pointer);
      const region* first = state.memory.find(address);
      if (!first || !state.memory.can_reach(current_device(), *first)) return nullptr;
      return to_write ? state.memory.bytes_to_write(address, bytes)
                      : state.memory.bytes_to_read(address, bytes);
    };
    state.current().clock += kernel.nanoseconds;
    return kernel.run(look_up) ? cudaSuccess : cudaErrorIllegalAddress;
  };
  return api_call(call_kind::usable, [&](runtime& state) {
    return submit(state, handle, {cudaGraphNodeTypeKernel, run});
  });
}
