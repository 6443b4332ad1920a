// Decides where each group is tested.
//
// A GPU starts no load that lies beyond a branch, so a branch before each access would leave one
// load in flight where the raw kernel has many. Instead, the arithmetic that later groups of a
// block need is moved up, and all their tests share one branch.
#pragma once

#include "groups.hpp"

namespace faultline_run {

// The groups to test, and then the instruction to write.
struct scheduled_instruction {
  std::vector<const group*> tests;
  int position;
};

// Without `may_move`, each group is tested just before its first access.
std::vector<scheduled_instruction> schedule(const function& f, const std::vector<group>& groups,
                                            bool may_move);

}  // namespace faultline_run
