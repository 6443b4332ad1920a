// The state of a running launch: its threads, warps and blocks, and the grid that holds them.
#pragma once

#include <set>
#include <type_traits>

#include "machine/host_writes.hpp"
#include "machine/mbarrier.hpp"
#include "machine/module.hpp"

namespace emulator {

constexpr u32 warp_size = 32;

struct triple {
  u32 x, y, z;

  u64 volume() const { return u64{x} * y * z; }
  // The position of the nth element of a box with these sides.
  triple position(u64 n) const {
    return {static_cast<u32>(n % x), static_cast<u32>(n / x % y), static_cast<u32>(n / x / y)};
  }
};

enum class fault_kind : u8 { illegal_address, misaligned, wrong_space, bad_call, trap, assertion };

// Thrown by a handler to kill the launch.
struct fault {
  fault_kind kind;
  std::string detail;
};

struct launch {
  kernel code;
  const module* owner;
  const global_memory* memory;
  int device;
  triple grid_size;
  triple block_size;
  u64 dynamic_shared_bytes;
  const std::vector<std::string>* arguments;  // The bytes of each.
  u64 kill_after;
};

struct grid {
  launch config;
  std::vector<thread*> ready;
  host_writes to_host;
  u64 system_fences = 0;
  region recent[64];      // A cache of global allocations, by address.
  std::set<u64> reached;  // The first address of each that has been in the cache.
  u64 progress = 0;       // Counts exits, and stores that changed what another thread can read.
  u64 host_reads = 0;     // Counts loads whose result the host could change.
  u64 instructions = 0;   // As of the last change of thread.
  u64 slept = 0;          // Nanoseconds.

  explicit grid(launch description) : config(std::move(description)) {}
  void wake(thread& sleeper);
};

struct warp {
  thread* lanes = nullptr;
  u32 live = 0;     // Lanes that exist and have not exited.
  u32 waiting = 0;  // Lanes that wait for others at a collective.
};

struct barrier {
  u32 arrived = 0;   // A bit for each warp.
  u32 waiting = 0;   // The warps that have arrived and do not go on until the rest do.
  u32 expected = 0;  // A number of threads, or 0 for the whole block.
};

struct block {
  u64 number = 0;
  triple index{};
  std::vector<thread> threads;
  std::vector<warp> warps;
  u32 live_warps = 0;  // A bit for each.
  barrier barriers[16];
  std::map<u32, mbarrier> mbarriers;  // By shared address.
  std::vector<region> shared;         // By cell.
  std::vector<u8> shared_storage;
  u8 reserved_shared[1024] = {};
};

// Completes a collective instruction, once all the given lanes have reached it.
using collective = void (*)(warp&, u32 lanes);

struct rendezvous {
  collective complete = nullptr;
  u32 members = 0;
  u32 tag = 0;  // Lanes meet only if all three fields agree.
};

struct frame {
  const function* callee = nullptr;
  const instruction* return_to = nullptr;
  std::size_t caller_locals = 0;
  std::vector<u64> words;

  u64* slots() { return words.data() + callee->constants.size(); }
};

struct async_copy {
  u64 target;
  u32 bytes;
  u8 data[16];
  u64 group;
};

// A test of an mbarrier that found its phase incomplete.
struct failed_wait {
  u32 address;
  u64 when;  // The grid's count of instructions.
};

enum class thread_state : u8 { running, yielding, blocked, exited, dead };

struct thread {
  const instruction* pc = nullptr;  // Already past the instruction that is being executed.
  u64* slots = nullptr;
  thread_state state = thread_state::exited;
  bool queued = false;
  bool carry = false;
  u32 rank = 0;  // Within the block.
  block* home = nullptr;
  grid* world = nullptr;

  std::vector<frame> frames;  // Those from `depth` on are kept for their storage.
  std::size_t depth = 0;
  std::vector<region> locals;  // By cell.
  rendezvous meeting;
  std::vector<async_copy> copies;  // Those that have not landed, oldest first.
  u64 copies_landed = 0;
  u64 committed_groups = 0;
  std::optional<failed_wait> last_failed_wait;  // Empty once a test has succeeded.
  u64 progress_seen = 0;
  u64 stalled_for = 0;  // Instructions since the grid's progress last changed.

  u32 lane() const { return rank % warp_size; }
  warp& own_warp() const { return home->warps[rank / warp_size]; }
  u64 id() const { return home->number * home->threads.size() + rank; }
  triple index() const { return world->config.block_size.position(rank); }
  const instruction& current() const { return pc[-1]; }
  const function& current_function() const { return *frames[depth - 1].callee; }

  // A slot's upper bits are unspecified: every reader takes only the width of its type.
  template <class T>
  T get(slot from) const {
    if constexpr (std::is_same_v<T, float>) {
      return bit_cast<float>(get<u32>(from));
    } else if constexpr (std::is_same_v<T, double>) {
      return bit_cast<double>(slots[from]);
    } else {
      return static_cast<T>(slots[from]);
    }
  }

  template <class T>
  void set(slot to, T value) const {
    if constexpr (std::is_same_v<T, float>) {
      slots[to] =
          __builtin_isnan(value) ? 0x7FFF'FFFF : bit_cast<u32>(value);  // The GPU's one NaN.
    } else if constexpr (std::is_same_v<T, double>) {
      slots[to] = bit_cast<u64>(value);
    } else {
      slots[to] = static_cast<u64>(+value);
    }
  }

  void start(const function& entry);
  void enter(const function& callee);
  void leave();

  // As in: block (0,0,0) thread (3,0,0) of scale, PTX line 41: st.global.f32 [%rd4], %f1;
  std::string describe() const;
};

// Calls visit(n) for each bit n that is set, lowest first.
template <class Visit>
void for_each_bit(u32 mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<u32>(__builtin_ctz(mask)));
}

}  // namespace emulator
