// Decides which launches would do exactly what they did last time, and so need not run.
#include "runtime/idle_launches.hpp"

#include <algorithm>

namespace emulator {
namespace {

// A shorter launch always runs, so that each gets a schedule of its own.
constexpr u64 least_instructions = u64{1} << 22;
constexpr std::size_t most_remembered = 64;

std::string key_of(const launch& description) {
  const triple grid = description.grid_size;
  const triple block = description.block_size;
  const u64 shape[] = {reinterpret_cast<u64>(description.code.entry),
                       grid.x,
                       grid.y,
                       grid.z,
                       block.x,
                       block.y,
                       block.z,
                       description.dynamic_shared_bytes};
  std::string key(reinterpret_cast<const char*>(shape), sizeof shape);
  for (const std::string& argument : *description.arguments) key += argument;
  return key;
}

// Whether every write to the allocation is counted. Those by the host are not, and nor are those
// through another mapping of the same memory.
bool has_counted_writes(const region& allocation) {
  return !host_can_write(allocation.kind) && allocation.kind != memory_kind::mapping;
}

}  // namespace

outcome idle_launches::run(const launch& description, global_memory& memory,
                           random_source& random) {
  const auto is_unchanged = [&](const region& then) {
    const region* now = memory.find(then.base);
    return now && now->id == then.id && now->writes == then.writes && has_counted_writes(*now) &&
           memory.can_reach(description.device, *now);
  };
  const std::string key = key_of(description);
  const auto found = known_.find(key);
  if (found != known_.end() && description.kill_after == never &&
      std::all_of(found->second.reached.begin(), found->second.reached.end(), is_unchanged)) {
    return found->second.result;
  }

  outcome result = emulator::run(description, random);
  if (result.had_effect) {
    for (const u64 base : result.reached) memory.count_write(base);
  } else if (result.instructions >= least_instructions) {
    if (known_.size() == most_remembered) known_.clear();
    idle_launch& idle = known_[key] = {result, {}};
    for (const u64 base : result.reached) idle.reached.push_back(*memory.find(base));
  }
  return result;
}

}  // namespace emulator
