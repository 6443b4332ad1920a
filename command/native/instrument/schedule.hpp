// Decides where each check of a straight run of code is tested.
//
// A GPU starts no load that lies beyond a branch, so a branch before each access would leave one
// load in flight where the raw kernel has many. Instead, the arithmetic that later checks need is
// moved up, and a wave of them shares one branch.
#pragma once

#include "checks.hpp"

namespace faultline_run {

// What one copy of the code does about a check.
enum class treatment : std::uint8_t { left_out, behind_flag, tested };

struct treated_check {
  const check* what;
  treatment how;
  // For an index that is tested early: the instructions that its report still needs.
  std::vector<int> before_report{};
};

// The lists of instructions have their positions, in order.
struct wave {
  std::vector<treated_check> checks;
  std::vector<int> moved;  // They run ahead of the branch, and not where they were.
  // They run if a flag is set, and again where they were. So they keep no register live otherwise.
  std::vector<int> repeated;
};

// The waves by the position that each goes before. Without `may_move`, each check is tested where
// it stands.
std::map<int, wave> schedule(const function& f, const std::vector<treated_check>& checks,
                             int start_of_run, bool may_move);

}  // namespace faultline_run
