// The one-thread kernel that runs before and after a checked launch, and writes the launch log.
#pragma once

#include <faultline/detail/fault/connect.cuh>
#include <faultline/detail/launch/host/api.hpp>

namespace faultline::detail {

// Null while this file has no channel.
[[maybe_unused]] static __device__ channel_with_launches* connected_channel() {
  return file_channel->key_mask != 0 ? static_cast<channel_with_launches*>(file_channel) : nullptr;
}

__device__ __forceinline__ launch_log& launch_log_of(const channel& c) {
  return reinterpret_cast<mailbox&>(const_cast<channel_control&>(control_of(c))).launches;
}

// The position of the first free slot.
__device__ __forceinline__ word next_slot_position(const channel& c) {
  const unsigned epoch = static_cast<const volatile unsigned&>(control_of(c).epoch);
  unsigned taken = 0;
  while (taken < slot_count && load_relaxed(c.claims[taken].claimed) >> 32 == epoch) ++taken;
  return slot_position(epoch, taken);
}

// The entry that a launch has claimed, or launch_entry_count if it found none free.
__device__ __forceinline__ unsigned entry_of(const launch_claims& claims, launch_key key) {
#pragma unroll 1
  for (unsigned step = 0; step < launch_entry_count; ++step) {
    const unsigned entry = (key.ring * ring_length + step) % launch_entry_count;
    if (load_relaxed(claims.entries[entry].serial) == key.serial) return entry;
  }
  return launch_entry_count;
}

// Claims the oldest free entry of the launch's ring, or else any free entry. Returns
// launch_entry_count if there is none.
__device__ __forceinline__ unsigned claim_entry(launch_claims& claims, launch_key key) {
  const unsigned turn = ::atomicAdd(&claims.started_in_ring[key.ring], 1U);
#pragma unroll 1
  for (unsigned step = 0; step < launch_entry_count; ++step) {
    const unsigned offset = step < ring_length ? (turn + step) % ring_length : step;
    const unsigned entry = (key.ring * ring_length + offset) % launch_entry_count;
    if (compare_and_swap(claims.entries[entry].serial, 0, key.serial) == 0) return entry;
  }
  return launch_entry_count;
}

__device__ __forceinline__ void write_entry(logged_launch& entry, const launch_summary& summary,
                                            const launch_run& run) {
  word checksum = 0;
#pragma unroll 1
  for (unsigned i = 0; i < summary.words_in_use(); ++i) {
    const word value = reinterpret_cast<const word*>(&summary)[i];
    reinterpret_cast<word*>(&entry.summary)[i] = value;
    checksum = add_to_checksum(checksum, value);
  }
  entry.run = run;
  entry.checksum = add_to_checksum(checksum, run);
  __threadfence_system();
}

__device__ __forceinline__ void log_start(channel_with_launches& c, const launch_summary& summary,
                                          launch_key key) {
  launch_log& log = launch_log_of(c);
  const unsigned entry = claim_entry(c.launches, key);
  if (entry == launch_entry_count) {
    store_release(log.was_full, word{1});
    return;
  }
  const launch_run run{::atomicAdd(&c.launches.clock, word{1}) + 1, next_slot_position(c),
                       ~word{0}};
  c.launches.entries[entry].run = run;
  write_entry(log.recent[entry], summary, run);
}

__device__ __forceinline__ void log_end(channel_with_launches& c, const launch_summary& summary,
                                        launch_key key) {
  constexpr word ending = ~word{0};
  launch_log& log = launch_log_of(c);
  unsigned entry = 0;
  do {  // Two replays of a graph can run at once with one key, and each must end one entry.
    entry = entry_of(c.launches, key);
    if (entry == launch_entry_count) return;
  } while (compare_and_swap(c.launches.entries[entry].serial, key.serial, ending) != key.serial);

  launch_claim& claim = c.launches.entries[entry];
  launch_run run = claim.run;
  run.slots_until = next_slot_position(c);
  if (run.slots_until != run.slots_from) {
    const unsigned turn = ::atomicAdd(&c.launches.with_faults_count, 1U);
    write_entry(log.with_faults[turn % launch_entry_count], summary, run);
  }
  log.recent[entry].finished = ::atomicAdd(&c.launches.clock, word{1}) + 1;
  store_release(claim.serial, word{0});
}

// A template, so that only a file which makes a checked launch compiles it.
template <class = void>
static __global__ void log_launch(const __grid_constant__ launch_summary summary, launch_key key,
                                  launch_phase phase) {
  channel_with_launches* const c = connected_channel();
  if (c == nullptr) return;
  phase == launch_phase::before ? log_start(*c, summary, key) : log_end(*c, summary, key);
}

// Its initialiser lists the kernel for load_added_kernels, as the program starts.
template <class Unused>
static const void* const listed_log_kernel = list_added_kernel<added_log>(log_launch<Unused>);

// Taking the address of listed_log_kernel instantiates it. Its value is not used, since a launch in
// a static initialiser may come before it is set.
template <class Unused = void>
static const void* log_kernel_of_this_file() {
  [[maybe_unused]] const auto* const listed_at_start = &listed_log_kernel<Unused>;
  return reinterpret_cast<const void*>(log_launch<Unused>);
}

}  // namespace faultline::detail
