// Writes the tests of --keep-going, after which a thread goes on.
//
// Each access has a test of its own, just before its instruction. A failed one is recorded, and the
// instruction is skipped: a store is dropped, and a load gives zero.
#pragma once

#include "tests.hpp"

namespace faultline_run {

// What to write for the instruction that the groups belong to.
std::string skipping_if_wrong(function_context& context, test_writer& tests, report_writer& report,
                              const std::vector<const group*>& groups);

}  // namespace faultline_run
