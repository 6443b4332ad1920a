// For the matrix instructions, which all 32 lanes of a warp must reach at one place in the code.
#pragma once

#include "machine/synchronise.hpp"

namespace emulator {

using warp_handler = void (*)(const warp&, const instruction&);

template <warp_handler Run>
void run_if_whole_warp(warp& w, u32 lanes) {
  bool together = lanes == ~0U;
  for_each_bit(lanes, [&](u32 lane) { together = together && w.lanes[lane].pc == w.lanes->pc; });
  if (!together) {
    throw unsupported{"undefined behaviour: a matrix instruction needs all 32 lanes of a warp"};
  }
  Run(w, w.lanes->current());
}

// A handler that waits for the other lanes, and then calls Run once for all of them.
template <warp_handler Run>
void meet_whole_warp(thread& t, const instruction&) {
  meet(t, {run_if_whole_warp<Run>, ~0U, 0});
}

}  // namespace emulator
