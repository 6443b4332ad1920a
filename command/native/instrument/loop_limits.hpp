// Turns the checks inside a loop into limits, which can be tested ahead of it for all its passes.
#pragma once

#include "checks.hpp"

namespace faultline_run {

class loop_limits {
 public:
  // `bounds` is null if no address is tested.
  loop_limits(function_context& context, bounds_writer* bounds, prover& proofs, int loop_number,
              const std::vector<std::int64_t>& last_passes);
  loop_limits(const loop_limits&) = delete;

  // Returns false, and adds nothing, if the check's values cannot be foreseen.
  bool add(const check& added);

  // Whether some access is made in some passes only, so that its last addresses may be outside.
  bool has_masks() const { return has_masks_; }
  // True if a check may fail in any pass. Nothing if that needs a count of them, and there is none.
  std::optional<formula_id> may_fail();
  // How many passes are sure to fail no check, in 32 bits.
  formula_id safe_passes();

 private:
  bool add_index(const index_check& index, std::vector<limit>& needed);
  bool add_comparison(formula_id holds, std::vector<limit>& needed);
  bool add_accesses(const group& g, std::vector<limit>& needed);
  std::optional<limit> within_object(const group& g, motion offset);
  std::optional<limit> within_buffer(const group& g, motion base, bool& is_aligned);
  limit unmoving_limit(formula_id fails);
  formula_id readable(const std::string& opcode, const std::string& operand);

  function_context& context_;
  bounds_writer* bounds_;
  formulas& pool_;
  register_values values_;
  conditions known_;
  motion_finder motions_;
  formula_id starts_outside_;
  bool has_masks_ = false;
  std::map<formula_id, formula_id> rooms_;  // The least for each stride.
};

}  // namespace faultline_run
