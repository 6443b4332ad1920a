// Runs a launch to its end.
#pragma once

#include "machine/thread.hpp"

namespace emulator {

constexpr u32 resident_blocks = 8;

struct outcome {
  std::optional<fault_kind> first_fault;
  u64 instructions = 0;
  u64 nanoseconds = 0;  // One for each instruction, and those spent asleep.
  u64 system_fences = 0;
  std::set<u64> reached;   // The first address of each global allocation that it used.
  bool had_effect = true;  // False only if it ended well, changed no memory and printed nothing.
};

// Stops the process at a deadlock, or at an instruction that the emulator does not know.
outcome run(const launch& description, random_source& random);

}  // namespace emulator
