// The driver API's virtual memory: reserving addresses, creating memory, and mapping it there.
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/state.hpp"

using namespace emulator;

namespace {

constexpr u64 granularity = u64{2} << 20;
constexpr u64 largest_reservation = u64{1} << 44;

// None of these calls needs a context.
template <class Body>
CUresult memory_call(Body body) {
  return driver_call([&] { return body(*locked_runtime()); });
}

// Host addresses with nothing behind them. With MAP_FIXED they replace what was at `where`.
void* map_nothing(void* where, u64 bytes, int flags) {
  return mmap(where, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

CUresult check_location(const CUmemLocation& where) {
  if (where.type == CU_MEM_LOCATION_TYPE_INVALID) return CUDA_ERROR_INVALID_VALUE;
  if (where.type != CU_MEM_LOCATION_TYPE_DEVICE) stop("unsupported virtual memory on the host");
  return is_device(where.id) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult check_properties(const CUmemAllocationProp* properties) {
  if (!properties || properties->type != CU_MEM_ALLOCATION_TYPE_PINNED)
    return CUDA_ERROR_INVALID_VALUE;
  return check_location(properties->location);
}

// The host bytes that stand for a range. Null unless it lies within one reservation.
u8* reserved_bytes(const runtime& state, u64 address, u64 bytes) {
  auto after = state.reservations.upper_bound(address);
  if (after == state.reservations.begin()) return nullptr;
  const auto& [base, reservation] = *--after;
  const region whole{base, reservation.bytes, reservation.data};
  return whole.covers(address, bytes) ? whole.at(address) : nullptr;
}

// `address` is a multiple of the granularity, as the ends of every mapping are.
bool has_mapping(const runtime& state, u64 address, u64 bytes) {
  for (u64 offset = 0; offset < bytes; offset += granularity) {
    if (state.memory.find(address + offset)) return true;
  }
  return false;
}

// The whole mappings that make up a range exactly. Empty if there are none such.
std::vector<const region*> mappings_of(const runtime& state, u64 address, u64 bytes) {
  std::vector<const region*> pieces;
  while (bytes != 0) {
    const region* piece = state.memory.find(address);
    if (!piece || piece->kind != memory_kind::mapping || piece->base != address ||
        piece->bytes > bytes) {
      return {};
    }
    pieces.push_back(piece);
    address += piece->bytes;
    bytes -= piece->bytes;
  }
  return pieces;
}

// A file for fresh memory, or -1 if the host has no room.
int make_memory_file(u64 bytes) {
  const int file = memfd_create("cuda_emulator", MFD_CLOEXEC);
  if (file < 0) return file;
  const std::vector<u8> contents(bytes <= eager_bytes ? bytes : 0, poison_byte);
  if (ftruncate(file, static_cast<off_t>(bytes)) == 0 &&
      (contents.empty() || write(file, contents.data(), bytes) == static_cast<ssize_t>(bytes))) {
    return file;
  }
  close(file);
  return -1;
}

}  // namespace

extern "C" {

CUresult cuMemGetAllocationGranularity(std::size_t* result, const CUmemAllocationProp* properties,
                                       CUmemAllocationGranularity_flags option) {
  return driver_call([&] {
    if (!result || option > CU_MEM_ALLOC_GRANULARITY_RECOMMENDED ||
        check_properties(properties) != CUDA_SUCCESS) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    *result = granularity;
    return CUDA_SUCCESS;
  });
}

// The reservation is never placed at `hint`, which CUDA allows.
CUresult cuMemAddressReserve(CUdeviceptr* result, std::size_t bytes, std::size_t alignment,
                             CUdeviceptr hint, unsigned long long flags) {
  return memory_call([&](runtime& state) {
    const u64 page = sysconf(_SC_PAGESIZE);
    if (!result || bytes == 0 || bytes % page != 0 || hint % page != 0 ||
        (alignment & (alignment - 1)) != 0 || flags != 0) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    if (bytes > largest_reservation || alignment > largest_reservation)
      return CUDA_ERROR_OUT_OF_MEMORY;
    void* data = map_nothing(nullptr, bytes, 0);
    if (data == MAP_FAILED) return CUDA_ERROR_OUT_OF_MEMORY;
    *result = state.memory.reserve(bytes + alignment, granularity);
    if (alignment != 0) *result = round_up(*result, alignment);
    state.reservations[*result] = {bytes, static_cast<u8*>(data)};
    return CUDA_SUCCESS;
  });
}

CUresult cuMemAddressFree(CUdeviceptr address, std::size_t bytes) {
  return memory_call([&](runtime& state) {
    const auto found = state.reservations.find(address);
    if (found == state.reservations.end() || found->second.bytes != bytes ||
        has_mapping(state, address, bytes)) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    munmap(found->second.data, bytes);
    state.reservations.erase(found);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, std::size_t bytes,
                     const CUmemAllocationProp* properties, unsigned long long flags) {
  return memory_call([&](runtime& state) {
    if (!handle || bytes == 0 || bytes % granularity != 0 || flags != 0)
      return CUDA_ERROR_INVALID_VALUE;
    if (const CUresult status = check_properties(properties)) return status;
    const int file = bytes <= limits::global_bytes ? make_memory_file(bytes) : -1;
    if (file < 0) return CUDA_ERROR_OUT_OF_MEMORY;
    *handle = address_of(state.new_handle<void*>());
    state.physical_allocations[*handle] = {bytes, properties->location.id, file};
    return CUDA_SUCCESS;
  });
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle) {
  return memory_call([&](runtime& state) {
    const auto released = state.physical_allocations.extract(handle);
    if (!released) return CUDA_ERROR_INVALID_VALUE;
    close(released.mapped().file);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemMap(CUdeviceptr address, std::size_t bytes, std::size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags) {
  return memory_call([&](runtime& state) {
    const auto found = state.physical_allocations.find(handle);
    u8* data = reserved_bytes(state, address, bytes);
    if (found == state.physical_allocations.end() || !data || offset != 0 || flags != 0)
      return CUDA_ERROR_INVALID_VALUE;
    const physical_allocation& memory = found->second;
    if (bytes == 0 || bytes > memory.bytes || (address | bytes) % granularity != 0 ||
        has_mapping(state, address, bytes)) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    if (mmap(data, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, memory.file, 0) != data)
      return CUDA_ERROR_OUT_OF_MEMORY;
    state.memory.add_mapping(memory.device, address, bytes, data);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemUnmap(CUdeviceptr address, std::size_t bytes) {
  return memory_call([&](runtime& state) {
    const std::vector<const region*> pieces = mappings_of(state, address, bytes);
    if (pieces.empty()) return CUDA_ERROR_INVALID_VALUE;
    map_nothing(pieces.front()->data, bytes, MAP_FIXED);
    for (const region* piece : pieces) state.memory.release(*piece);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemSetAccess(CUdeviceptr address, std::size_t bytes, const CUmemAccessDesc* grants,
                        std::size_t count) {
  return memory_call([&](runtime& state) {
    const std::vector<const region*> pieces = mappings_of(state, address, bytes);
    if (pieces.empty() || !grants || count == 0) return CUDA_ERROR_INVALID_VALUE;
    for (std::size_t k = 0; k < count; ++k) {
      if (const CUresult status = check_location(grants[k].location)) return status;
      const bool enabled = grants[k].flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE;
      if (!enabled && grants[k].flags != CU_MEM_ACCESS_FLAGS_PROT_NONE)
        stop("cuMemSetAccess knows only access to read and write, or none");
      for (const region* piece : pieces)
        state.memory.set_mapping_access(piece->base, grants[k].location.id, enabled);
    }
    return CUDA_SUCCESS;
  });
}

}  // extern "C"
