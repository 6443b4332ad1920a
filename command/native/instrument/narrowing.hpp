// Rewrites a formula to say what is known where an instruction uses it, which narrows its range:
// the conditions that hold there, and the passes that its loops can make.
#pragma once

#include <array>

#include "pass_counts.hpp"

namespace faultline_run {

class narrowing {
 public:
  // The values must be those of the whole function.
  explicit narrowing(register_values& values);

  conditions known;

  // `given` are true in the block.
  formula_id narrowed(formula_id x, condition_list given, int block_number);
  // The most that passes_of can be for each loop, in any launch.
  std::vector<std::int64_t> last_passes() const;

 private:
  // `subject + added` compares with `bound` as `what` says.
  struct comparison {
    formula_id subject;
    operation what;
    std::int64_t added;
    formula_id bound;
    bool is_signed;
  };

  void add_comparisons(formula_id condition, std::vector<comparison>& list);
  formula_id with_comparison(formula_id x, const comparison& known_one, formula_id replacement);
  formula_id limited_passes(int loop_number, const condition_list& given);

  register_values& values_;
  formulas& pool_;
  // By loop. Each is narrowed too.
  std::vector<formula_id> last_passes_;
  std::vector<formula_id> counter_conditions_;
  std::unordered_map<formula_id, int> loops_by_passes_;
  // By a formula, a subject in it, and the replacement for that.
  std::map<std::array<formula_id, 3>, formula_id> rewritten_;
};

}  // namespace faultline_run
