// The driver API's allocations and copies, and its questions about pointers.
#include "runtime/through_runtime.hpp"

using namespace emulator;

namespace {

// What the driver knows of an address. For one that it does not know, every value is zero.
struct pointer_facts {
  bool known = false;
  region home;
  CUdeviceptr on_device = 0;
  u8* on_host = nullptr;
};

pointer_facts facts_about(CUdeviceptr pointer) {
  const locked_runtime state;
  const region* found = state->memory.find(pointer);
  const region* home = found ? found : state->memory.find_registered(as_pointer(pointer), 1);
  if (!home) return {};
  const u64 offset = pointer - (found ? home->base : address_of(home->on_host));
  return {true, *home, home->base + offset, home->on_host ? home->on_host + offset : nullptr};
}

template <class Value>
void store_as(void* result, Value value) {
  std::memcpy(result, &value, sizeof value);
}

void store_attribute(void* result, CUpointer_attribute attribute, const pointer_facts& facts) {
  const region& home = facts.home;
  const unsigned type = is_mapped_host(home.kind) ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: store_as(result, facts.known ? type : 0); break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: store_as(result, facts.on_device); break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: store_as(result, address_of(facts.on_host)); break;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID: store_as(result, home.id); break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: store_as(result, home.device); break;
    default: stop(join({"unknown attribute ", decimal(attribute), " of a pointer"}));
  }
}

}  // namespace

extern "C" {

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** results,
                                CUdeviceptr pointer) {
  return driver_call([&] {
    if (!attributes || !results) return CUDA_ERROR_INVALID_VALUE;
    const pointer_facts facts = facts_about(pointer);
    for (unsigned k = 0; k < count; ++k) store_attribute(results[k], attributes[k], facts);
    return CUDA_SUCCESS;
  });
}

CUresult cuPointerGetAttribute(void* result, CUpointer_attribute attribute, CUdeviceptr pointer) {
  return driver_call([&] {
    const pointer_facts facts = facts_about(pointer);
    if (!result || !facts.known) return CUDA_ERROR_INVALID_VALUE;
    if (attribute == CU_POINTER_ATTRIBUTE_HOST_POINTER && !facts.on_host)
      return CUDA_ERROR_INVALID_VALUE;
    store_attribute(result, attribute, facts);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, std::size_t* bytes, CUdeviceptr pointer) {
  return context_call([&] {
    const locked_runtime state;
    const region* found = state->memory.find(pointer);
    if (!found) return CUDA_ERROR_NOT_FOUND;
    if (base) *base = found->base;
    if (bytes) *bytes = found->bytes;
    return CUDA_SUCCESS;
  });
}

CUresult cuMemAlloc(CUdeviceptr* result, std::size_t bytes) {
  if (!result || bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  void* made = nullptr;
  const CUresult status = in_context(cudaMalloc, &made, bytes);
  *result = address_of(made);
  return status;
}

CUresult cuMemFree(CUdeviceptr pointer) { return in_context(cudaFree, as_pointer(pointer)); }

CUresult cuMemHostAlloc(void** result, std::size_t bytes, unsigned flags) {
  return in_context(cudaHostAlloc, result, bytes, flags);
}

CUresult cuMemFreeHost(void* pointer) { return in_context(cudaFreeHost, pointer); }

CUresult cuMemHostRegister(void* pointer, std::size_t bytes, unsigned flags) {
  return in_context(cudaHostRegister, pointer, bytes, flags);
}

CUresult cuMemHostUnregister(void* pointer) { return in_context(cudaHostUnregister, pointer); }

CUresult cuMemHostGetDevicePointer(CUdeviceptr* result, void* pointer, unsigned flags) {
  if (!result) return CUDA_ERROR_INVALID_VALUE;
  void* mapped = nullptr;
  const CUresult status = in_context(cudaHostGetDevicePointer, &mapped, pointer, flags);
  *result = address_of(mapped);
  return status;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, std::size_t bytes) {
  return in_context(cudaMemcpy, as_pointer(to), from, bytes, cudaMemcpyHostToDevice);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return in_context(cudaMemcpyAsync, as_pointer(to), from, bytes, cudaMemcpyHostToDevice, stream);
}

CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, std::size_t bytes) {
  return in_context(cudaMemcpy, to, as_pointer(from), bytes, cudaMemcpyDeviceToHost);
}

}  // extern "C"
