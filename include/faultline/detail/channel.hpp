// The layout of the channel that carries faults from one device to the host.
//
// Threads compete in device memory, where atomics work, and the winner writes to mapped host
// memory, which outlives a trap. The host only ever reads that with plain loads.
#pragma once

#include <faultline/detail/finding.hpp>

namespace faultline::detail {

inline constexpr int slot_count = 64;

// The type that CUDA's atomics take.
using word = unsigned long long;

// Keys and counts carry an epoch in their top bits. The host empties the channel by starting a new
// epoch, which needs no CUDA call and so works during a capture and after a trap.
inline constexpr int epoch_shift = 40;
inline constexpr word payload_mask = (word{1} << epoch_shift) - 1;

// Each text has room for one byte over its limit, which shows that it was cut.
struct slot {
  word commit;  // The epoch, stored last. Nothing else here is trusted without it.
  word count;
  finding found;
  unsigned block[3];
  unsigned thread[3];
  int line;
  int bound_line;
  int binding;
  char file[max_path + 2];
  char bound_file[max_path + 2];
  char text[max_path + 2];
  char function[max_name + 2];
  char name[max_name + 2];
  char type[max_name + 2];
};

// In mapped host memory.
struct mailbox {
  word control;  // The epoch above an on_fault. Only the host writes it.
  word lost;
  slot slots[slot_count];
};

// In device memory. Slots are taken in order, so their order is that of the first faults.
struct channel {
  mailbox* host;
  word lost;
  word claimed[slot_count];  // The key of the fault that owns the slot.
  word written[slot_count];  // The same key, once the slot is committed.
  word count[slot_count];
};

}  // namespace faultline::detail
