// Gathers the accesses that one test can cover.
#pragma once

#include "bounds.hpp"

namespace faultline_run {

// Accesses of one block, at constant offsets from one value, that are all made if any is. So its
// test fails exactly when one of them is wrong, and a thread never has to continue after it.
struct group {
  int position = 0;  // Of its first access.
  access shared;     // What they have in common. Its `bytes` span them all.
  value guard;
  bounds_source source;
  std::vector<described_access> accesses;
  // The instructions that give the registers which the test reads, as they are at `position`.
  std::vector<int> inputs;
  // Whether the base is aligned whenever its root is. The root's alignment is then known here, or
  // is tested by the host.
  bool is_aligned_with_root = false;
};

// In the order of their positions. An access that is sure to be right is in none. Without
// `may_join`, each has a group of its own.
std::vector<group> find_groups(const function& f, const memory_uses& uses, const origins& found,
                               bounds_writer& writer, bool may_join);

}  // namespace faultline_run
