// What PTX's integer instructions compute.
#pragma once

#include <optional>

#include "../body/function.hpp"
#include "formulas.hpp"

namespace faultline_run {

// Gives the formula of an instruction's operand, at a width.
using operand_reader = std::function<formula_id(std::size_t number, int bits)>;

// The result of scalar arithmetic, in a register of `bits`. Nothing if no formula expresses it.
std::optional<formula_id> formula_of(const instruction& i, int bits, const operand_reader& read,
                                     formulas& pool);

}  // namespace faultline_run
