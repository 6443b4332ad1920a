// Writes out a function's instructions with their checks, and then the checked copies of its loops.
#pragma once

#include "waves.hpp"

namespace faultline_run {

struct layout_request {
  function_context& context;
  const prover& proofs;
  const std::vector<check>& checks;
  const std::vector<loop_test>& loops;
  // Gives the text for a wave and the instruction that follows it, in place of a wave_writer's.
  // No check is then moved.
  std::function<std::string(const wave&)> write_in_place;
};

std::string lay_out(const layout_request& request, wave_writer& waves);

}  // namespace faultline_run
