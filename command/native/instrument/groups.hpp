// Gathers the accesses that one test can cover.
#pragma once

#include "bounds.hpp"
#include "proofs.hpp"

namespace faultline_run {

// A base that is a buffer's pointer, plus `bytes` times a 32-bit register, plus a constant.
struct scaled_index {
  value index;
  std::int64_t bytes;
  std::int64_t constant;
  bool is_signed;
};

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
  std::optional<scaled_index> scaled{};
  std::vector<int> positions{};  // Of all its accesses.
};

// Nothing unless the host can work out the least and the greatest base that the group may have.
std::optional<window_request> window_request_of(const function& f, const group& g);

// In the order of their positions. An access that is sure to be right is in none. Without
// `may_join`, each has a group of its own.
std::vector<group> find_groups(const function& f, const memory_uses& uses, const origins& found,
                               bounds_writer& writer, prover& proofs, bool may_join);

}  // namespace faultline_run
