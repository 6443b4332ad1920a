// Finds the checks that no launch can fail, and which therefore need no code.
#pragma once

#include "bounds.hpp"
#include "index_checks.hpp"
#include "values/narrowing.hpp"

namespace faultline_run {

// The distance of an access's base from the start of a variable, in the width of the base.
std::optional<formula_id> offset_in_object(const access& made, int position, const root& object,
                                           register_values& values);
// In 64 bits.
formula_id size_of_object(const root& object, register_values& values);
bool starts_aligned(const function& f, const root& object, int alignment);

class prover {
 public:
  // `kernel` is null unless the function is a kernel's checked copy.
  prover(register_values& whole_function, const table_plan* kernel);

  register_values& values;
  narrowing narrower;
  std::vector<index_check> index_checks;  // Those that may fail.
  std::vector<index_check> proved_checks;

  // Whether the code runs straight on to this position from a check that has been proved.
  bool follows_proved_check(int position) const { return after_proved_.count(position) != 0; }
  bool is_inside(const access& made, int position, const root& object);

  // The distance of an access's base from its buffer's pointer, or from its variable's start.
  std::optional<formula_id> offset_of(const access& made, int position,
                                      const bounds_source& source);

 private:
  const table_plan* kernel_;
  std::set<int> after_proved_;
};

}  // namespace faultline_run
