// A launch that changed no memory would change none if it ran again on the same bytes, so a long
// one is not run again. Autotuners clear a huge buffer before each run that they time.
#pragma once

#include "machine/scheduler.hpp"

namespace emulator {

class idle_launches {
 public:
  // As emulator::run. A launch that is not run gives the outcome that it had last time.
  outcome run(const launch& description, global_memory& memory, random_source& random);

 private:
  struct idle_launch {
    outcome result;
    std::vector<region> reached;  // The allocations that it used, as they were when it ran.
  };

  std::map<std::string, idle_launch> known_;  // By kernel, shape and arguments.
};

}  // namespace emulator
