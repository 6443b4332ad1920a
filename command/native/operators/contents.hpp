// What the program's threads write, and the two readers read.
#pragma once

#include "callers.hpp"
#include "device_log.hpp"

namespace faultline_run::operators {

inline constexpr int most_devices = 64;

struct log_contents {
  explicit log_contents(std::vector<std::string> hidden) : callers(std::move(hidden)) {}

  caller_table callers;
  note_ring<call_note> calls;
  note_ring<scan_note> scans;
  device_log devices[most_devices];
};

}  // namespace faultline_run::operators
