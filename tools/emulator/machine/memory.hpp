// The address space: which addresses exist, and which host bytes stand behind them.
#pragma once

#include <map>

#include "support.hpp"

namespace emulator {

// Device addresses lie above those that Linux gives a process, so host code cannot follow one.
namespace address_map {
constexpr u64 window_bytes = u64{1} << 32;
constexpr u64 shared_window = 0x1'0001'0000'0000;
constexpr u64 local_window = 0x1'0002'0000'0000;
constexpr u64 param_window = 0x1'0003'0000'0000;
constexpr u64 functions = 0x1'0004'0000'0000;
constexpr u64 heap = 0x2'0000'0000'0000;

// Within a window each variable has a cell to itself, and starts well inside it, at an address
// that has the given alignment and no more.
constexpr u32 cell_bits = 20;
constexpr u64 cells = window_bytes >> cell_bits;
constexpr u64 cell_address(u64 cell, u64 alignment) {
  return (cell << cell_bits) + (1 << (cell_bits - 2)) + alignment;
}

// Shared cell 0 is the null pointer's, and cell 1 holds dynamic shared memory. Cell 2 is what the
// driver reserves in each block, which cooperative groups use as scratch and expect to be zero.
constexpr u64 reserved_shared = cell_address(2, 128);
constexpr u64 first_variable_cell = 3;
}  // namespace address_map

// Writing more than this to fresh memory would commit pages that the program may never use.
constexpr u64 eager_bytes = u64{1} << 24;

enum class memory_kind : u8 {
  device,      // cudaMalloc
  pooled,      // cudaMallocAsync
  mapping,     // cuMemMap
  variable,    // __device__
  constant,    // __constant__
  managed,     // cudaMallocManaged
  pinned,      // cudaHostAlloc
  registered,  // cudaHostRegister
  shared,
  local,
};

constexpr bool is_mapped_host(memory_kind kind) {
  return kind == memory_kind::pinned || kind == memory_kind::registered;
}

constexpr bool host_can_write(memory_kind kind) {
  return is_mapped_host(kind) || kind == memory_kind::managed;
}

// One allocation, exact to the byte.
struct region {
  u64 base = 0;
  u64 bytes = 0;
  u8* data = nullptr;
  memory_kind kind = memory_kind::device;
  int device = 0;
  u8* on_host = nullptr;  // Where the program has these bytes. Only a fork parts it from `data`.
  u32 accessors = 0;      // For a mapping, a bit for each device that cuMemSetAccess has named.
  u64 id = 0;             // No two allocations have the same.
  u64 writes = 0;         // Counts the copies, fills and launches that may have changed it.

  bool covers(u64 address, u64 count) const {
    return address - base < bytes && count <= bytes - (address - base);
  }
  u8* at(u64 address) const { return data + (address - base); }
  void fill(u64 address, u8 value, u64 count) const;
};

// The global memory of all devices. Two allocations never get the same device address, unless
// CUDA_EMULATOR_REUSE_ADDRESSES is set.
class global_memory {
 public:
  // Null if the host has no room.
  const region* allocate(memory_kind kind, int device, u64 bytes, u64 alignment = 256);
  const region& register_host(int device, void* data, u64 bytes);
  // Addresses with nothing behind them. The first has the given alignment, up to 16 MiB.
  u64 reserve(u64 bytes, u64 alignment);
  // The caller owns the bytes behind a mapping. No device can reach a new one.
  void add_mapping(int device, u64 base, u64 bytes, u8* data);
  void set_mapping_access(u64 base, int device, bool enabled);
  // A graph's allocation gets its address once, and new memory whenever the graph allocates it.
  u64 plan_allocation(int device, u64 bytes);
  bool allocate_planned(u64 base);
  void release(const region& allocation);
  // Also ends peer access to and from the device. Mappings stay, since no context owns them.
  void release_device(int device);
  // Gives the device a copy of its own of each registration that `is_parted` chooses.
  void part_from_host_pages(bool (*is_parted)(const void* page));

  // Whether kernels on `device` may use the allocations of `peer`.
  bool has_peer_access(int device, int peer) const { return peers_[device] >> peer & 1; }
  void set_peer_access(int device, int peer, bool enabled);
  bool can_reach(int device, const region& allocation) const;

  u64 mapped_host_bytes() const;
  u64 device_bytes(int device) const;
  const region* find(u64 address) const;
  // The graph allocation that has this address, with no data, whether or not it exists now.
  const region* find_planned(u64 address) const;
  // Whether a copy may use `count` bytes from an address in `first`. They may go on through
  // adjacent mappings.
  bool is_contiguous(const region& first, u64 address, u64 count) const;
  // The host bytes behind a range that a copy may use, or null.
  u8* bytes_to_read(u64 address, u64 count) const;
  u8* bytes_to_write(u64 address, u64 count);
  // Notes that the allocation which holds the address, if there is one, may have changed.
  void count_write(u64 address);
  // A registration that overlaps the given host bytes.
  const region* find_registered(const void* data, u64 bytes) const;

 private:
  const region& add(region allocation);
  u64 place_allocation(memory_kind kind, u64 bytes, u64 alignment);

  std::map<u64, region> regions_;
  std::multimap<u64, u64> freed_;  // Addresses to use again, by the room that each has.
  u64 allocations_made_ = 0;
  std::map<u64, region> planned_;
  u32 peers_[most_devices] = {};  // By device, a bit for each peer that it can reach.
  u64 next_address_ = address_map::heap;
};

}  // namespace emulator
