// After a fork, a write to a private page gives the writer a copy, and on some systems the GPU
// keeps the old page although it was pinned. Here that happens to every such page.
#pragma once

#include "machine/memory.hpp"

namespace emulator {

void watch_for_forks();

// If the process has forked since the last call, the device stops sharing with the host those
// registered pages that are private and that the child inherited.
void notice_forks(global_memory& memory);

}  // namespace emulator
