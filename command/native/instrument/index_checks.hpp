// Finds the branches that the source's checks of indices have become, so that the pass can prove,
// move and share them as it does the tests of addresses.
#pragma once

#include "values/control_flow.hpp"

namespace faultline_run {

// One way out of the branch leads only to the report of a bad index.
struct index_check {
  int position = 0;
  value fails;                // The predicate, which may be negated.
  int failing_block = 0;      // It reads registers as they are at the branch.
  std::vector<int> reported;  // Those registers.
  int passing_block = 0;
  bool runs_straight_on = false;  // Whether that is next in the text, and only this leads to it.
};

// In the order of their positions.
std::vector<index_check> find_index_checks(const function& f, const control_flow& flow);

}  // namespace faultline_run
