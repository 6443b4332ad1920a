// Finds the registers of a loop that go round a few values, as the index and the pointers of a ring
// of buffers do. It runs the loop's formulas for some passes, and sees whether they come back.
#pragma once

#include "formulas.hpp"

namespace faultline_run {

// A register as a loop carries it from pass to pass.
struct recurrence {
  formula_id first;
  formula_id next;  // In terms of the leaves that stand for the registers at the start of a pass.
};

// Gives nothing for a leaf that is not carried by the loop.
using recurrence_finder = std::function<std::optional<recurrence>(formula_id leaf)>;

// All the values that a carried leaf has, from its first. Empty if they are not a few. A formula
// that has nothing from `header` on is the same in every pass.
std::vector<formula_id> cycle_of(formula_id leaf, int header, const recurrence_finder& find,
                                 formulas& pool);

}  // namespace faultline_run
