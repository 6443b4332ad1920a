// The one way in which a thread reaches memory, and the checks on that way.
#pragma once

#include "machine/thread.hpp"

namespace emulator {

// Where a space's addresses appear among generic ones. Global and constant addresses are generic.
constexpr u64 window_of(space where) {
  switch (where) {
    case space::shared: return address_map::shared_window;
    case space::local: return address_map::local_window;
    case space::param: return address_map::param_window;
    default: return 0;
  }
}

constexpr space space_of(u64 generic_address) {
  switch (generic_address / address_map::window_bytes * address_map::window_bytes) {
    case address_map::shared_window: return space::shared;
    case address_map::local_window: return space::local;
    case address_map::param_window: return space::param;
    default: return space::global;
  }
}

// The allocation that holds a global address; an empty region if this device can reach none.
const region& find_global(const grid& world, u64 address);
// The same for an access, which the grid notes.
const region& reach_global(grid& world, u64 address);

[[noreturn]] void reject_access(fault_kind kind, const char* what, u64 address, u64 bytes);

// Bytes that a thread may touch.
class place {
 public:
  // Throws a fault unless the access is naturally aligned and lies within one allocation.
  [[gnu::always_inline]] place(const thread& t, space where, u64 address, u64 bytes)
      : thread_(&t), address_(address), bytes_(bytes) {
    if ((address & (bytes - 1)) != 0) reject(fault_kind::misaligned, "misaligned access");
    const space actual = where == space::generic ? space_of(address) : where;
    const region* found = nullptr;
    if (actual == space::global || actual == space::constant) {
      region& cached = t.world->recent[(address >> 24) % 64];
      if (!cached.covers(address, bytes)) cached = reach_global(*t.world, address);
      found = &cached;
    } else {
      address = static_cast<u32>(address);
      const std::vector<region>& cells = actual == space::shared ? t.home->shared : t.locals;
      const u64 cell = address >> address_map::cell_bits;
      found = &cells[cell < cells.size() ? cell : 0];
    }
    if (!found->covers(address, bytes)) reject(fault_kind::illegal_address, "illegal access");
    data_ = found->at(address);
    kind_ = found->kind;
  }

  memory_kind kind() const { return kind_; }

  [[gnu::always_inline]] void read(void* value) const {
    if (host_can_write(kind_)) ++thread_->world->host_reads;
    if (is_mapped_host(kind_)) {
      thread_->world->to_host.read(data_, value, bytes_);
    } else {
      std::memcpy(value, data_, bytes_);
    }
  }

  [[gnu::always_inline]] void write(const void* value) const {
    if (kind_ == memory_kind::constant) reject(fault_kind::illegal_address, "write to a constant");
    grid& world = *thread_->world;
    if (kind_ != memory_kind::local && std::memcmp(data_, value, bytes_) != 0) ++world.progress;
    if (is_mapped_host(kind_)) {
      world.to_host.write(thread_->id(), reinterpret_cast<u64>(data_), value, bytes_);
    } else {
      std::memcpy(data_, value, bytes_);
    }
  }

  [[noreturn, gnu::always_inline]] void reject(fault_kind kind, const char* what) const {
    reject_access(kind, what, address_, bytes_);
  }

 private:
  const thread* thread_;
  u64 address_;
  u64 bytes_;
  u8* data_ = nullptr;
  memory_kind kind_ = memory_kind::device;
};

// Writes the thread's oldest `count` cp.async copies to shared memory.
void land_copies(thread& t, std::size_t count);

}  // namespace emulator
