// Takes checks out of loops. A test ahead of the loop foresees them, and failing it is no fault:
// the thread then makes each check where it stands, so its report is the same.
//
// A loop is written twice if it can be, raw and checked, and the test chooses. But threads must not
// be parted between two copies of a barrier or a matrix instruction. Such a loop stays one, and has
// a flag that leads to its checks. Its test counts the passes that are safe, and the flag is set
// after those. So a pipelined loop, whose last addresses are out of bounds under a mask, is checked
// in its last passes only.
#pragma once

#include "checks.hpp"

namespace faultline_run {

struct loop_test {
  bool is_copied = false;
  std::string ahead;      // The code before the loop,
  std::string each_pass;  // and that which starts each pass.
  std::string flag;       // True if the checks have to be made.

  bool exists() const { return !flag.empty(); }
};

// Returns a test for each loop, and marks the checks that those cover.
std::vector<loop_test> test_loops(function_context& context, bounds_writer* bounds, prover& proofs,
                                  std::vector<check>& checks);

}  // namespace faultline_run
