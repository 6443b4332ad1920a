// The layout of the launch log, in which a device records each checked launch as it starts and
// ends.
//
// The device writes the log, and not the host. So the log has the order in which launches ran,
// however far ahead the host has queued them, and a replayed graph writes it too. It is in mapped
// host memory, and outlives a crash.
#pragma once

#include <faultline/detail/core/checksum.hpp>
#include <faultline/detail/fault/atomic_word.hpp>

namespace faultline::detail {

// The entries are split into rings, and each stream uses one. So a busy stream does not overwrite
// the history of a quiet one.
inline constexpr unsigned ring_count = 32;
inline constexpr unsigned ring_length = 4;
inline constexpr unsigned launch_entry_count = ring_count * ring_length;

enum class logged_form : unsigned char {
  extents,
  absent,          // It has extents too.
  possibly_freed,  // So has this.
  address,
  signed_integer,
  unsigned_integer,
  single_real,  // Its word is the double of the same value.
  double_real,
};

// One argument in a launch_summary. It is followed by `rank` extents, or else by one word.
struct argument_summary {
  int binding_number;
  unsigned short position;
  unsigned char rank;
  logged_form form;

  FAULTLINE_INLINE unsigned words() const { return rank != 0 ? rank : 1U; }
};

// What the host knows of a launch. It reaches the device as a kernel's argument.
struct launch_summary {
  static constexpr unsigned max_argument_words = 46;

  word stream;
  int site_number;  // In the table of launch sites, which has the kernel's name.
  unsigned shared_bytes;
  unsigned grid[3];
  unsigned block_size;  // From pack_block_size.
  unsigned caller;      // From caller_observer, or 0.
  unsigned short argument_words;
  unsigned short arguments_left_out;
  word arguments[max_argument_words];

  FAULTLINE_INLINE unsigned words_in_use() const {
    return unsigned{sizeof(launch_summary) / sizeof(word)} - max_argument_words + argument_words;
  }
};

// Orders the slots of a channel across epochs. Slots are taken in order, so a launch can only have
// taken those between the first free position at its start and the first free position at its end.
FAULTLINE_INLINE constexpr word slot_position(unsigned epoch, unsigned slot_number) {
  return word{epoch} << 32 | slot_number;
}

// What the device knows of one run of a launch.
struct launch_run {
  word started;      // The value of launch_claims::clock at its start, from 1.
  word slots_from;   // The slot_position of the first free slot at its start.
  word slots_until;  // The same at its end. All ones while it runs.
};

struct logged_launch {
  launch_summary summary;
  launch_run run;
  word checksum;  // Of the two fields above. The host may find an entry half written.
  word finished;  // The clock at its end. While it runs, this is less than run.started.
};

FAULTLINE_INLINE constexpr word add_to_checksum(uint64_t sum, const launch_run& run) {
  sum = add_to_checksum(add_to_checksum(sum, run.started), run.slots_from);
  return add_to_checksum(sum, run.slots_until);
}

struct launch_log {
  logged_launch recent[launch_entry_count];
  // A launch during which a slot was taken is copied here as it ends, since the host may not read
  // that slot until many more have run.
  logged_launch with_faults[launch_entry_count];
  word was_full;  // Nonzero once a launch has found every entry in use.
};

// Lets each kernel that Faultline adds to a launch find that launch's entry.
struct launch_key {
  word serial;  // Numbers the checked launches of the process, from 1.
  unsigned ring;
};

// In device memory: which launch owns an entry of launch_log::recent, and its scratch space.
struct launch_claim {
  word serial;  // 0 while the entry is free.
  launch_run run;

  // The running totals of the scan of one output. All are 0 between scans.
  word unwritten_count;
  word first_unwritten_from_end;
  word copied_count;
  word blocks_done;
};

struct launch_claims {
  word clock;                            // Rises by one whenever a launch starts or ends.
  unsigned with_faults_count;            // Entries ever written to launch_log::with_faults.
  unsigned started_in_ring[ring_count];  // Modulo ring_length, the oldest entry.
  launch_claim entries[launch_entry_count];
};

}  // namespace faultline::detail
