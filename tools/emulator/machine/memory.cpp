// Allocates global memory from pages that Linux commits only when they are touched.
#include "machine/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace emulator {
namespace {

constexpr u64 gap_bytes = u64{1} << 24;

bool is_from_malloc(memory_kind kind) {
  return kind == memory_kind::device || kind == memory_kind::pooled;
}

// Allocations with the same room can take each other's place, and still end before the next one.
u64 room_for(u64 bytes) { return round_up(bytes, gap_bytes / 2); }

// Null if the host has no room.
u8* fresh_pages(memory_kind kind, u64 bytes) {
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) return nullptr;
  const bool is_variable = kind == memory_kind::variable || kind == memory_kind::constant;
  if (!is_variable && bytes <= eager_bytes) std::memset(data, poison_byte, bytes);
  return static_cast<u8*>(data);
}

void set_bit(u32& bits, int index, bool value) {
  bits = value ? bits | 1U << index : bits & ~(1U << index);
}

const region* find_in(const std::map<u64, region>& regions, u64 address) {
  auto after = regions.upper_bound(address);
  if (after == regions.begin()) return nullptr;
  const region& candidate = (--after)->second;
  return candidate.covers(address, 1) ? &candidate : nullptr;
}

}  // namespace

void region::fill(u64 address, u8 value, u64 count) const {
  u8* first = at(address);
  if (value == 0 && count > eager_bytes && is_from_malloc(kind)) {
    // A discarded page reads as zeros and costs nothing.
    const u64 page = sysconf(_SC_PAGESIZE);
    const u64 head = round_up(address - base, page) - (address - base);
    const u64 middle = (count - head) / page * page;
    if (madvise(first + head, middle, MADV_DONTNEED) == 0) {
      std::memset(first, 0, head);
      first += head + middle;
      count -= head + middle;
    }
  }
  std::memset(first, value, count);
}

u64 global_memory::reserve(u64 bytes, u64 alignment) {
  const u64 base = next_address_ + alignment;
  next_address_ = round_up(base + bytes, gap_bytes) + gap_bytes;
  return base;
}

const region& global_memory::add(region allocation) {
  allocation.id = ++allocations_made_;
  return regions_[allocation.base] = allocation;
}

// The address that was freed last, of those with the same room, or else a new one.
u64 global_memory::place_allocation(memory_kind kind, u64 bytes, u64 alignment) {
  auto [first, last] = freed_.equal_range(room_for(bytes));
  if (!is_from_malloc(kind) || first == last) return reserve(bytes, alignment);
  return freed_.extract(--last).mapped();
}

const region* global_memory::allocate(memory_kind kind, int device, u64 bytes, u64 alignment) {
  u8* const first = fresh_pages(kind, bytes);
  if (!first) return nullptr;
  if (host_can_write(kind))
    return &add({reinterpret_cast<u64>(first), bytes, first, kind, device, first});
  return &add({place_allocation(kind, bytes, alignment), bytes, first, kind, device});
}

const region& global_memory::register_host(int device, void* data, u64 bytes) {
  const u64 base = reserve(bytes, 4096 + reinterpret_cast<u64>(data) % 4096);
  u8* const first = static_cast<u8*>(data);
  return add({base, bytes, first, memory_kind::registered, device, first});
}

void global_memory::add_mapping(int device, u64 base, u64 bytes, u8* data) {
  add({base, bytes, data, memory_kind::mapping, device});
}

void global_memory::set_mapping_access(u64 base, int device, bool enabled) {
  set_bit(regions_.at(base).accessors, device, enabled);
}

u64 global_memory::plan_allocation(int device, u64 bytes) {
  const u64 base = reserve(bytes, 256);
  planned_[base] = {base, bytes, nullptr, memory_kind::pooled, device};
  return base;
}

bool global_memory::allocate_planned(u64 base) {
  region allocation = planned_.at(base);
  allocation.data = fresh_pages(allocation.kind, allocation.bytes);
  if (allocation.data) add(allocation);
  return allocation.data != nullptr;
}

void global_memory::release(const region& allocation) {
  if (allocation.kind == memory_kind::registered) {
    if (allocation.data != allocation.on_host) delete[] allocation.data;
  } else if (allocation.kind != memory_kind::mapping) {
    munmap(allocation.data, allocation.bytes);
  }
  if (environment().reuse_addresses && is_from_malloc(allocation.kind) &&
      !planned_.count(allocation.base)) {
    freed_.emplace(room_for(allocation.bytes), allocation.base);
  }
  regions_.erase(regions_.find(allocation.base));
}

void global_memory::release_device(int device) {
  for (auto next = regions_.begin(); next != regions_.end();) {
    const region& allocation = (next++)->second;
    if (allocation.device == device && allocation.kind != memory_kind::mapping) release(allocation);
  }
  peers_[device] = 0;
  for (u32& peers : peers_) set_bit(peers, device, false);
}

void global_memory::set_peer_access(int device, int peer, bool enabled) {
  set_bit(peers_[device], peer, enabled);
}

bool global_memory::can_reach(int device, const region& allocation) const {
  if (allocation.kind == memory_kind::mapping) return allocation.accessors >> device & 1;
  if (allocation.device == device || host_can_write(allocation.kind)) return true;
  // Access to a pool is granted apart from peer access.
  return allocation.kind != memory_kind::pooled && has_peer_access(device, allocation.device);
}

void global_memory::part_from_host_pages(bool (*is_parted)(const void* page)) {
  for (auto& [base, pages] : regions_) {
    if (pages.kind != memory_kind::registered || pages.data != pages.on_host) continue;
    if (!is_parted(pages.on_host)) continue;
    pages.data = new u8[pages.bytes];
    std::memcpy(pages.data, pages.on_host, pages.bytes);
  }
}

u64 global_memory::mapped_host_bytes() const {
  u64 total = 0;
  for (const auto& [base, allocation] : regions_) {
    if (is_mapped_host(allocation.kind)) total += allocation.bytes;
  }
  return total;
}

u64 global_memory::device_bytes(int device) const {
  u64 total = 0;
  for (const auto& [base, allocation] : regions_) {
    if (allocation.device == device && !host_can_write(allocation.kind)) total += allocation.bytes;
  }
  return total;
}

const region* global_memory::find(u64 address) const { return find_in(regions_, address); }

const region* global_memory::find_planned(u64 address) const { return find_in(planned_, address); }

bool global_memory::is_contiguous(const region& first, u64 address, u64 count) const {
  if (first.kind != memory_kind::mapping) return first.covers(address, count);
  for (const region* piece = &first; piece && piece->accessors != 0;) {
    const u64 end = piece->base + piece->bytes;
    if (count <= end - address) return true;
    piece = find(end);
  }
  return false;
}

u8* global_memory::bytes_to_read(u64 address, u64 count) const {
  const region* first = find(address);
  return first && is_contiguous(*first, address, count) ? first->at(address) : nullptr;
}

u8* global_memory::bytes_to_write(u64 address, u64 count) {
  count_write(address);
  return bytes_to_read(address, count);
}

void global_memory::count_write(u64 address) {
  if (const region* found = find(address)) ++regions_.at(found->base).writes;
}

const region* global_memory::find_registered(const void* data, u64 bytes) const {
  const u64 first = reinterpret_cast<u64>(data);
  for (const auto& [base, candidate] : regions_) {
    const u64 start = reinterpret_cast<u64>(candidate.on_host);
    const bool overlaps = first < start + candidate.bytes && start < first + bytes;
    if (candidate.kind == memory_kind::registered && overlaps) return &candidate;
  }
  return nullptr;
}

}  // namespace emulator
