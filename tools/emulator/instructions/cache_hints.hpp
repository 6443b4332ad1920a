// The cache hints that loads, stores, atomics and copies share. There are no caches to steer, so
// no hint changes a result.
#pragma once

#include "instructions/decoder.hpp"

namespace emulator {

// The cache operator, the eviction priorities and the prefetch size of a load or store.
void take_cache_modifiers(decoder& d);

void take_prefetch_size(decoder& d);

// Takes .L2::cache_hint and its policy, which is the instruction's last operand.
void take_cache_policy(decoder& d);

}  // namespace emulator
