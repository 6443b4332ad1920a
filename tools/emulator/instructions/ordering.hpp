// The memory-order modifiers that loads, stores, atomics and fences share.
#pragma once

#include "instructions/decoder.hpp"

namespace emulator {

// Threads run one at a time, so among themselves they are sequentially consistent whatever they ask
// for. Only the host can tell: returns whether the instruction releases at system scope.
inline bool take_ordering(decoder& d) {
  const bool releases = d.accept_any({".release", ".acq_rel", ".sc"}) >= 0;
  if (!releases) d.accept_any({".weak", ".volatile", ".relaxed", ".acquire"});
  const bool system_scope = d.accept_any({".sys", ".gpu", ".cluster", ".cta"}) == 0;
  return releases && system_scope;
}

inline void fence_system(const thread& t) {
  ++t.world->system_fences;
  t.world->to_host.fence(t.id());
}

}  // namespace emulator
