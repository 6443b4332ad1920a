// Works out from a comparison how many passes a loop makes, or for how many a mask stays on.
#pragma once

#include "conditions.hpp"
#include "motion.hpp"

namespace faultline_run {

struct pass_count {
  formula_id count;  // Of the passes before the condition is first false. It has 64 bits.
  formula_id is_doubtful;
  // While these are kept, the condition stays false afterwards. Nothing if it may not.
  std::optional<std::vector<limit>> stays_false_within;
  // What a loop that goes on under the condition knows of its counter in each pass.
  formula_id counter_condition;
};

std::optional<pass_count> count_passes(formula_id condition, int loop_number,
                                       register_values& values);

// The count is the most that passes_of can be, unless it is doubtful. The loop may end earlier.
std::optional<pass_count> last_pass_of(int loop_number, register_values& values);

}  // namespace faultline_run
