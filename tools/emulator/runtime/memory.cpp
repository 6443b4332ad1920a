// The entry points that allocate, register and describe memory.
#include <algorithm>

#include "runtime/forks.hpp"
#include "runtime/graph_memory.hpp"
#include "runtime/held_stream.hpp"
#include "runtime/state.hpp"

using namespace emulator;

namespace {

bool can_pin(const runtime& state, u64 bytes) {
  return bytes <= environment().pinned_limit - state.memory.mapped_host_bytes();
}

// For memory that CUDA does not know. On Grace Hopper it has a device pointer all the same.
bool is_reachable_pageable(const void* pointer) {
  return environment().pageable_access && pointer && !is_device_address(pointer);
}

cudaError_t allocate(runtime& state, memory_kind kind, void** result, std::size_t bytes) {
  if (!result) return cudaErrorInvalidValue;
  if (bytes == 0) return answer(result, nullptr);
  if (bytes > limits::global_bytes || (is_mapped_host(kind) && !can_pin(state, bytes))) {
    return cudaErrorMemoryAllocation;
  }
  const region* made = state.memory.allocate(kind, current_device(), bytes);
  return made ? answer(result, reinterpret_cast<void*>(made->base)) : cudaErrorMemoryAllocation;
}

cudaError_t allocate(memory_kind kind, void** result, std::size_t bytes) {
  return api_call(call_kind::unsafe,
                  [&](runtime& state) { return allocate(state, kind, result, bytes); });
}

// The allocation that starts at `pointer`, if it is of one of these kinds.
const region* find_allocation(const runtime& state, const void* pointer,
                              std::initializer_list<memory_kind> kinds) {
  const region* found = state.memory.find(address_of(pointer));
  if (!found || found->base != address_of(pointer)) return nullptr;
  return std::find(kinds.begin(), kinds.end(), found->kind) != kinds.end() ? found : nullptr;
}

cudaError_t release(const char* call, void* pointer, std::initializer_list<memory_kind> kinds) {
  return api_call(call_kind::unsafe, [&](runtime& state) {
    if (!pointer) return cudaSuccess;
    const region* found = find_allocation(state, pointer, kinds);
    if (!found) return cudaErrorInvalidValue;
    if (found->kind != memory_kind::pooled) stop_if_held(state, call);
    state.memory.release(*found);
    return cudaSuccess;
  });
}

// Managed memory never moves here, so a prefetch or advice only has its arguments checked.
template <class Then>
cudaError_t with_managed_range(const void* pointer, std::size_t bytes, bool valid_location,
                               Then then) {
  return api_call(call_kind::usable, [&](runtime& state) {
    const region* found = state.memory.find(address_of(pointer));
    if (!found || found->kind != memory_kind::managed ||
        !found->covers(address_of(pointer), bytes)) {
      return cudaErrorInvalidValue;
    }
    return valid_location ? then(state) : cudaErrorInvalidDevice;
  });
}

// CUDA 12 names a place for managed memory by a device number, and CUDA 13 by a structure.
#if CUDART_VERSION < 13000
using location = int;
bool exists(location where) { return where == cudaCpuDeviceId || is_device(where); }
#else
using location = cudaMemLocation;
bool exists(location where) {
  return where.type == cudaMemLocationTypeDevice ? is_device(where.id)
                                                 : where.type != cudaMemLocationTypeInvalid;
}
#endif

// Field by field: CUDA 13 made the struct longer, and the caller may have been compiled for 12.
cudaError_t answer_with_attributes(cudaPointerAttributes* result,
                                   const cudaPointerAttributes& attributes) {
  if (!result) return cudaErrorInvalidValue;
  result->type = attributes.type;
  result->device = attributes.device;
  result->devicePointer = attributes.devicePointer;
  result->hostPointer = attributes.hostPointer;
  return cudaSuccess;
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** result, std::size_t bytes) {
  return allocate(memory_kind::device, result, bytes);
}

cudaError_t cudaMallocPitch(void** result, std::size_t* pitch, std::size_t width,
                            std::size_t height) {
  return api_call(call_kind::unsafe, [&](runtime& state) {
    if (!pitch) return cudaErrorInvalidValue;
    if (width > limits::global_bytes || u128{width} * height > limits::global_bytes)
      return cudaErrorMemoryAllocation;
    *pitch = round_up(width, 512);
    return allocate(state, memory_kind::device, result, *pitch * height);
  });
}

cudaError_t cudaMallocAsync(void** result, std::size_t bytes, cudaStream_t stream) {
  return api_call(call_kind::usable, [&](runtime& state) {
    if (const cudaError_t status = use_stream(state, stream)) return status;
    if (capture_of(state, stream)) return capture_allocation(state, stream, result, bytes);
    return allocate(state, memory_kind::pooled, result, bytes);
  });
}

cudaError_t cudaFreeAsync(void* pointer, cudaStream_t stream) {
  return api_call(call_kind::usable, [&](runtime& state) {
    if (const cudaError_t status = use_stream(state, stream)) return status;
    if (!pointer) return cudaSuccess;
    if (capture_of(state, stream)) return capture_free(state, stream, pointer);
    const region* found =
        find_allocation(state, pointer, {memory_kind::device, memory_kind::pooled});
    if (!found) return cudaErrorInvalidValue;
    if (is_held(state, stream)) return submit(state, stream, free_task(pointer));
    state.memory.release(*found);
    return cudaSuccess;
  });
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
  return release("cudaFree", pointer,
                 {memory_kind::device, memory_kind::pooled, memory_kind::managed});
}

cudaError_t cudaFreeHost(void* pointer) {
  return release("cudaFreeHost", pointer, {memory_kind::pinned});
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
    watch_for_forks();
    state.memory.register_host(current_device(), pointer, bytes);
    return cudaSuccess;
  });
}

cudaError_t cudaHostUnregister(void* pointer) {
  return api_call(call_kind::unsafe, [&](runtime& state) {
    const region* found = state.memory.find_registered(pointer, 1);
    if (!found || found->on_host != pointer) return cudaErrorHostMemoryNotRegistered;
    state.memory.release(*found);
    return cudaSuccess;
  });
}

cudaError_t cudaHostGetDevicePointer(void** result, void* pointer, unsigned flags) {
  return api_call(call_kind::usable, [&](runtime& state) {
    const region* found = state.memory.find_registered(pointer, 1);
    if (!found && !is_device_address(pointer)) found = state.memory.find(address_of(pointer));
    if (!found && flags == 0 && is_reachable_pageable(pointer)) return answer(result, pointer);
    if (!found || !is_mapped_host(found->kind) || flags != 0) return cudaErrorInvalidValue;
    const u64 offset = address_of(pointer) - address_of(found->on_host);
    return answer(result, reinterpret_cast<void*>(found->base + offset));
  });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return api_call(call_kind::usable, [&](runtime& state) {
    const u64 used = state.memory.device_bytes(current_device());
    if (free) *free = used < limits::global_bytes ? limits::global_bytes - used : 0;
    if (total) *total = limits::global_bytes;
    return cudaSuccess;
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* result, const void* pointer) {
  return api_call(call_kind::usable, [&](runtime& state) {
    cudaPointerAttributes attributes{};
    attributes.device = cudaInvalidDeviceId;
    attributes.hostPointer = const_cast<void*>(pointer);
    const region* registered = state.memory.find_registered(pointer, 1);
    const region* found = registered ? registered : state.memory.find(address_of(pointer));
    // CUDA does not check whether unregistered memory is allocated.
    if (!found && environment().pageable_access) attributes.devicePointer = attributes.hostPointer;
    if (!found) return answer_with_attributes(result, attributes);
    const u64 offset =
        address_of(pointer) - (registered ? address_of(found->on_host) : found->base);
    attributes.type = is_mapped_host(found->kind) ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
    if (found->kind == memory_kind::managed) attributes.type = cudaMemoryTypeManaged;
    attributes.device = found->device;
    if (state.memory.can_reach(current_device(), *found))
      attributes.devicePointer = reinterpret_cast<void*>(found->base + offset);
    attributes.hostPointer = host_can_write(found->kind) ? found->on_host + offset : nullptr;
    return answer_with_attributes(result, attributes);
  });
}

#if CUDART_VERSION < 13000
cudaError_t cudaMemPrefetchAsync(const void* pointer, std::size_t bytes, location where,
                                 cudaStream_t stream) {
#else
cudaError_t cudaMemPrefetchAsync(const void* pointer, std::size_t bytes, location where,
                                 unsigned flags, cudaStream_t stream) {
  if (flags != 0) return last_error() = cudaErrorInvalidValue;
#endif
  return with_managed_range(pointer, bytes, exists(where),
                            [&](runtime& state) { return use_stream(state, stream); });
}

cudaError_t cudaMemAdvise(const void* pointer, std::size_t bytes, cudaMemoryAdvise advice,
                          location where) {
  const bool ignores_location = advice == cudaMemAdviseSetReadMostly ||
                                advice == cudaMemAdviseUnsetReadMostly ||
                                advice == cudaMemAdviseUnsetPreferredLocation;
  return with_managed_range(pointer, bytes, ignores_location || exists(where),
                            [](runtime&) { return cudaSuccess; });
}

}  // extern "C"
