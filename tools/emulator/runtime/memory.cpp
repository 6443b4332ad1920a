// The entry points that allocate, copy and fill memory.
#include "runtime/state.hpp"

using namespace emulator;

namespace {

u64 address_of(const void* pointer) { return reinterpret_cast<u64>(pointer); }

bool is_device_address(const void* pointer) {
  return address_of(pointer) >= address_map::shared_window;
}

bool can_pin(const runtime& state, u64 bytes) {
  return bytes <= environment().pinned_limit - state.memory.mapped_host_bytes();
}

cudaError_t allocate(memory_kind kind, void** result, std::size_t bytes) {
  return api_call(call_kind::unsafe, [&](runtime& state) {
    if (!result) return cudaErrorInvalidValue;
    if (bytes == 0) return answer(result, nullptr);
    if (bytes > limits::global_bytes || (is_mapped_host(kind) && !can_pin(state, bytes))) {
      return cudaErrorMemoryAllocation;
    }
    const region* made = state.memory.allocate(kind, current_device(), bytes);
    return made ? answer(result, reinterpret_cast<void*>(made->base)) : cudaErrorMemoryAllocation;
  });
}

cudaError_t release(void* pointer, memory_kind kind, memory_kind other_kind) {
  return api_call(call_kind::unsafe, [&](runtime& state) {
    if (!pointer) return cudaSuccess;
    const region* found = state.memory.find(address_of(pointer));
    if (!found || found->base != address_of(pointer)) return cudaErrorInvalidValue;
    if (found->kind != kind && found->kind != other_kind) return cudaErrorInvalidValue;
    state.memory.release(*found);
    return cudaSuccess;
  });
}

enum class side : u8 { host, device, either };

// The host bytes behind one end of a copy; null if the pointer or the range is wrong for it.
u8* resolve(const runtime& state, const void* pointer, std::size_t bytes, side expected) {
  const u64 address = address_of(pointer);
  if (const region* found = state.memory.find(address)) {
    const bool wrong_side = expected == side::host && !host_can_write(found->kind);
    return found->covers(address, bytes) && !wrong_side ? found->at(address) : nullptr;
  }
  if (is_device_address(pointer) || expected == side::device) return nullptr;
  return reinterpret_cast<u8*>(address);
}

// Copies and fills are checked when they are submitted, and again when they run: a graph may
// outlive the memory that it names.
cudaError_t copy(runtime& state, void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                 cudaStream_t stream) {
  if (kind > cudaMemcpyDefault) return cudaErrorInvalidMemcpyDirection;
  if (bytes == 0) return cudaSuccess;
  const auto end = [=](const runtime& now, const void* pointer, cudaMemcpyKind on_device) {
    if (kind == cudaMemcpyDefault) return resolve(now, pointer, bytes, side::either);
    const bool device = kind == on_device || kind == cudaMemcpyDeviceToDevice;
    return resolve(now, pointer, bytes, device ? side::device : side::host);
  };
  if (!end(state, to, cudaMemcpyHostToDevice) || !end(state, from, cudaMemcpyDeviceToHost)) {
    return cudaErrorInvalidValue;
  }
  return submit(state, stream, [=](runtime& now) {
    u8* target = end(now, to, cudaMemcpyHostToDevice);
    const u8* source = end(now, from, cudaMemcpyDeviceToHost);
    if (!target || !source) return cudaErrorIllegalAddress;
    std::memmove(target, source, bytes);
    return cudaSuccess;
  });
}

cudaError_t fill(runtime& state, void* pointer, int value, std::size_t bytes, cudaStream_t stream) {
  if (bytes == 0) return cudaSuccess;
  if (!resolve(state, pointer, bytes, side::device)) return cudaErrorInvalidValue;
  return submit(state, stream, [=](runtime& now) {
    const region* found = now.memory.find(address_of(pointer));
    if (!found || !found->covers(address_of(pointer), bytes)) return cudaErrorIllegalAddress;
    found->fill(address_of(pointer), static_cast<u8>(value), bytes);
    return cudaSuccess;
  });
}

// Calls use(state, region) with the current device's copy of a variable.
template <class Use>
cudaError_t with_variable(call_kind kind, const void* shadow, Use use) {
  return api_call(kind, [&](runtime& state) {
    const auto found = state.variables.find(shadow);
    if (found == state.variables.end()) return cudaErrorInvalidSymbol;
    const region* variable = state.load(*found->second.owner).variable(found->second.name);
    return variable ? use(state, *variable) : cudaErrorInvalidSymbol;
  });
}

cudaError_t copy_symbol(call_kind call, cudaMemcpyKind way, const void* shadow, const void* other,
                        std::size_t bytes, std::size_t offset, cudaMemcpyKind kind,
                        cudaStream_t stream) {
  return with_variable(call, shadow, [&](runtime& state, const region& variable) {
    if (kind != way && kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyDefault) {
      return cudaErrorInvalidMemcpyDirection;
    }
    if (offset > variable.bytes) return cudaErrorInvalidValue;
    void* inside = reinterpret_cast<void*>(variable.base + offset);
    return way == cudaMemcpyHostToDevice
               ? copy(state, inside, other, bytes, kind, stream)
               : copy(state, const_cast<void*>(other), inside, bytes, kind, stream);
  });
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** result, std::size_t bytes) {
  return allocate(memory_kind::device, result, bytes);
}

cudaError_t cudaMallocManaged(void** result, std::size_t bytes, unsigned flags) {
  if (flags != cudaMemAttachGlobal) stop("unknown flags in cudaMallocManaged");
  return allocate(memory_kind::managed, result, bytes);
}

// With unified addressing, all pinned memory is mapped and portable whatever the flags say.
cudaError_t cudaHostAlloc(void** result, std::size_t bytes, unsigned flags) {
  constexpr unsigned known =
      cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined;
  if (flags & ~known) return last_error() = cudaErrorInvalidValue;
  return allocate(memory_kind::pinned, result, bytes);
}

cudaError_t cudaMallocHost(void** result, std::size_t bytes) {
  return allocate(memory_kind::pinned, result, bytes);
}

cudaError_t cudaFree(void* pointer) {
  return release(pointer, memory_kind::device, memory_kind::managed);
}

cudaError_t cudaFreeHost(void* pointer) {
  return release(pointer, memory_kind::pinned, memory_kind::pinned);
}

cudaError_t cudaHostRegister(void* pointer, std::size_t bytes, unsigned flags) {
  if (flags & ~(cudaHostRegisterPortable | cudaHostRegisterMapped)) {
    stop("unknown flags in cudaHostRegister");
  }
  return api_call(call_kind::unsafe, [&](runtime& state) {
    if (!pointer || bytes == 0 || is_device_address(pointer) ||
        state.memory.find(address_of(pointer))) {
      return cudaErrorInvalidValue;
    }
    if (state.memory.find_registered(pointer, bytes)) return cudaErrorHostMemoryAlreadyRegistered;
    if (!can_pin(state, bytes)) return cudaErrorMemoryAllocation;
    state.memory.register_host(current_device(), pointer, bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return api_call(call_kind::unsafe, [&](runtime& state) {
    const region* found = state.memory.find_registered(pointer, 1);
    if (!found || found->data != pointer) return cudaErrorHostMemoryNotRegistered;
    state.memory.release(*found);
    return cudaSuccess;
  });
}

cudaError_t cudaHostGetDevicePointer(void** result, void* pointer, unsigned flags) {
  return api_call(call_kind::usable, [&](runtime& state) {
    const region* found = state.memory.find_registered(pointer, 1);
    if (!found && !is_device_address(pointer)) found = state.memory.find(address_of(pointer));
    if (!found || !is_mapped_host(found->kind) || flags != 0) return cudaErrorInvalidValue;
    const u64 offset = address_of(pointer) - address_of(found->data);
    return answer(result, reinterpret_cast<void*>(found->base + offset));
  });
}

cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  return api_call(call_kind::waits,
                  [&](runtime& state) { return copy(state, to, from, bytes, kind, nullptr); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return api_call(call_kind::usable,
                  [&](runtime& state) { return copy(state, to, from, bytes, kind, stream); });
}

cudaError_t cudaMemset(void* pointer, int value, std::size_t bytes) {
  return cudaMemsetAsync(pointer, value, bytes, nullptr);
}

cudaError_t cudaMemsetAsync(void* pointer, int value, std::size_t bytes, cudaStream_t stream) {
  return api_call(call_kind::usable,
                  [&](runtime& state) { return fill(state, pointer, value, bytes, stream); });
}

cudaError_t cudaGetSymbolAddress(void** result, const void* shadow) {
  return with_variable(call_kind::usable, shadow, [&](runtime&, const region& variable) {
    return answer(result, reinterpret_cast<void*>(variable.base));
  });
}

cudaError_t cudaMemcpyToSymbol(const void* shadow, const void* from, std::size_t bytes,
                               std::size_t offset, cudaMemcpyKind kind) {
  return copy_symbol(call_kind::waits, cudaMemcpyHostToDevice, shadow, from, bytes, offset, kind,
                     nullptr);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* shadow, const void* from, std::size_t bytes,
                                    std::size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_symbol(call_kind::usable, cudaMemcpyHostToDevice, shadow, from, bytes, offset, kind,
                     stream);
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* shadow, std::size_t bytes,
                                 std::size_t offset, cudaMemcpyKind kind) {
  return copy_symbol(call_kind::waits, cudaMemcpyDeviceToHost, shadow, to, bytes, offset, kind,
                     nullptr);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* shadow, std::size_t bytes,
                                      std::size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return copy_symbol(call_kind::usable, cudaMemcpyDeviceToHost, shadow, to, bytes, offset, kind,
                     stream);
}

}  // extern "C"
