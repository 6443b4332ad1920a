// The device's end of the channel: claim a slot, fill it, commit it, and stop.
//
// Every checked kernel carries a copy of this code and pays for its registers, so it is written to
// be small and not fast.
#pragma once

#include <faultline/detail/channel.hpp>

#ifndef __CUDACC_RTC__
#include <cstdio>
#endif

namespace faultline::detail {

// One copy a translation unit, so that nothing needs -rdc. The host sets them all.
[[maybe_unused]] static __device__ channel* unit_channel;

// Spares each atomic a version for shared memory and another for local.
template <class T>
__device__ __forceinline__ T& in_global_memory(T* p) {
  __builtin_assume(__isGlobal(p));
  return *p;
}

__device__ inline word peek(const word& w) { return static_cast<const volatile word&>(w); }
__device__ inline void poke(word& w, word value) { static_cast<volatile word&>(w) = value; }

// Naps until `done`. The bound, a quarter of a second or so, covers a writer that never finishes.
template <class Done>
__device__ void wait_until(Done done) {
#pragma unroll 1
  for (int naps = 0; naps < (1 << 18) && !done(); ++naps) __nanosleep(1000);
}

// Tells faults apart by the addresses of their literals. The host merges those of equal text.
__device__ inline word key_of(word epoch, const site& where, const origin& from, problem what) {
  const word parts[] = {address_of(where.file), address_of(from.name),
                        static_cast<word>(where.line) << 8 | static_cast<word>(kind_of(what)),
                        static_cast<word>(from.line)};
  word hash = 0;
  for (const word part : parts) {
    hash = (hash ^ part) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  }
  return epoch | (hash & payload_mask);
}

struct seat {
  int slot;  // slot_count where all are taken.
  bool first;
};

__device__ inline seat claim_slot(channel& c, word key) {
#pragma unroll 1
  for (int i = 0; i < slot_count; ++i) {
    word owner = peek(c.claimed[i]);
    const bool vacant = (owner | payload_mask) < key && peek(c.written[i]) == owner;
    if (vacant) {
      const word before = atomicCAS(&c.claimed[i], owner, key);
      if (before == owner) return {i, true};
      owner = before;
    } else if (owner != key) {
      owner = peek(c.claimed[i]);  // It may have been claimed and written since the first look.
    }
    if (owner == key) return {i, false};
  }
  return {slot_count, false};
}

// Adds one to a counter and mirrors it to the host. Stores from different threads may land in any
// order, so each thread repeats its store until the value it stored is still the latest.
__device__ inline void count_one(word& counter, word& mirror, word epoch) {
  atomicMax(&counter, epoch);
  word latest = atomicAdd(&counter, word{1}) + 1;
  for (word stored = 0; stored != latest; latest = peek(counter)) {
    poke(mirror, stored = latest);
    __threadfence_system();
  }
}

// Copies the end of a text that does not fit if `tail`, since that is the telling end of a path.
__device__ inline __noinline__ void copy_text(char* to, int room, const char* from, bool tail) {
  int length = 0;
  if (from != nullptr) {
#pragma unroll 1
    while (tail && from[length] != '\0') ++length;
    if (length >= room) from += length - (room - 1);
#pragma unroll 1
    for (length = 0; length < room - 1 && from[length] != '\0'; ++length) to[length] = from[length];
  }
  to[length] = '\0';
}

__device__ inline void fill_slot(slot& s, const site& where, const origin& from,
                                 const finding& found, const char* text) {
#pragma unroll 1
  for (size_t i = 0; i < sizeof found / sizeof(word); ++i) {
    reinterpret_cast<word*>(&s.found)[i] = reinterpret_cast<const word*>(&found)[i];
  }
  s.block[0] = blockIdx.x, s.block[1] = blockIdx.y, s.block[2] = blockIdx.z;
  s.thread[0] = threadIdx.x, s.thread[1] = threadIdx.y, s.thread[2] = threadIdx.z;
  s.line = where.line;
  s.bound_line = from.line;
  s.binding = host_binding(from);
  copy_text(s.file, sizeof s.file, where.file, true);
  copy_text(s.bound_file, sizeof s.bound_file, from.file, true);
  copy_text(s.text, sizeof s.text, text, false);
  copy_text(s.function, sizeof s.function, where.function, false);
  copy_text(s.name, sizeof s.name, from.name, false);
  copy_text(s.type, sizeof s.type, from.type, false);
}

__device__ inline bool all_written(const channel& c) {
#pragma unroll 1
  for (int i = 0; i < slot_count; ++i) {
    const word owner = peek(c.claimed[i]);
    if (owner == 0) break;
    if (peek(c.written[i]) != owner) return false;
  }
  return true;
}

// Returns only when the caller may trap: a trap would kill any thread that is still writing.
__device__ inline void post(channel& c, const site& where, const origin& from, const finding& found,
                            const char* text) {
  mailbox& box = in_global_memory(c.host);
  const word control = peek(box.control);
  const word epoch = control & ~payload_mask;
  const word key = key_of(epoch, where, from, found.what);
  const seat mine = claim_slot(c, key);

  if (mine.slot == slot_count) {
    count_one(c.lost, box.lost, epoch);
  } else {
    slot& s = box.slots[mine.slot];
    if (mine.first) fill_slot(s, where, from, found, text);
    count_one(c.count[mine.slot], s.count, epoch);  // Its fence orders the slot before the commit.
    if (mine.first) {
      poke(s.commit, epoch);
      __threadfence_system();
      poke(c.written[mine.slot], key);
    }
  }

  if (static_cast<on_fault>(control & payload_mask) == on_fault::exit_thread) asm volatile("exit;");
  wait_until([&] { return all_written(c); });
}

// With no channel, the first thread to fault prints what it knows, and the others wait for it.
__device__ inline void print_once(word& state, const site& where, const origin& from,
                                  const finding& found) {
  if (atomicCAS(&state, word{0}, word{1}) == 0) {
    printf("faultline: %s fault in \"%s\" at %s:%d, block (%u,%u,%u) thread (%u,%u,%u)\n",
           to_string(kind_of(found.what)), from.name != nullptr ? from.name : "",
           where.file != nullptr ? where.file : "an unknown line", where.line, blockIdx.x,
           blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z);
    if (found.dim >= 0 && found.dim < found.index_rank) {
      printf("  dim %d: index %lld, extent %lld\n", found.dim,
             static_cast<long long>(found.index[found.dim]),
             static_cast<long long>(found.extents[found.dim]));
    }
    printf("  This kernel has no fault channel. Call fl::init() before it for the full report.\n");
    __threadfence_system();
    poke(state, 2);
  }
  wait_until([&] { return peek(state) == 2; });
}

[[maybe_unused]] static __device__ word unit_print_state;

[[noreturn, maybe_unused]] static __device__ __noinline__ void stop_thread(const site& where,
                                                                           const origin& from,
                                                                           const finding& found,
                                                                           const char* text) {
  if (unit_channel != nullptr) {
    post(in_global_memory(unit_channel), where, from, found, text);
  } else {
    print_once(unit_print_state, where, from, found);
  }
  __trap();
  __builtin_unreachable();
}

}  // namespace faultline::detail
