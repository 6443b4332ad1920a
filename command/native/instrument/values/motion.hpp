// Finds how a value moves from one pass of a loop to the next, and how far it may move.
// Every formula that comes from here is the same in all the passes.
#pragma once

#include "register_values.hpp"

namespace faultline_run {

// In pass k the value is `first + k * step`, plus something from 0 to `spread`.
struct motion {
  formula_id first;
  formula_id step;
  std::uint64_t spread = 0;
  int spread_zeros = integer_range::most_zeros;
  bool spread_is_data = false;  // Then real values may well use less of it than their type allows.
};

// A value that has to stay between two ends.
struct limit {
  formula_id starts_outside;
  formula_id stride;  // The step without its sign,
  formula_id room;    // and the distance to the end that it moves toward. Both are unsigned.
};

class motion_finder {
 public:
  motion_finder(register_values& values, int loop_number)
      : values_(values), pool_(values.pool), loop_(loop_number) {}

  // A 32-bit value that wraps does not move evenly once it is widened, though both its ends may be
  // in bounds. So the result holds only within the limits that this adds to `needed`.
  std::optional<motion> motion_of(formula_id x, std::vector<limit>& needed);

  limit within(const motion& moving, formula_id least, formula_id greatest, bool is_signed);
  limit within_its_type(const motion& moving, bool is_signed);

  // True if the value may be outside in any pass up to `last`, which has 64 bits.
  formula_id is_passed(const limit& given, formula_id last);
  // How many passes are sure to be within the limit, in 32 bits.
  formula_id passes_within(const limit& given);

  bool is_steady(formula_id x) const;

 private:
  std::optional<motion> of_sum(const formula& given, std::vector<limit>& needed);
  std::optional<motion> of_product(const formula& given, std::vector<limit>& needed);
  std::optional<motion> of_conversion(const formula& given, std::vector<limit>& needed);
  formula_id needs_64_bits(formula_id x);

  register_values& values_;
  formulas& pool_;
  int loop_;
};

}  // namespace faultline_run
