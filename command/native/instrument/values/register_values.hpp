// Finds the formula for what a register holds at an instruction.
//
// A register that each pass of a loop moves by the same step is `first + step * passes`, where
// `passes` is a leaf that counts the passes before this one. What cannot be followed is unknown.
//
// The files beside this one build on those formulas: conditions.hpp finds what the branches say of
// them, motion.hpp and pass_counts.hpp how a loop moves them, and narrowing.hpp how far they can
// go.
#pragma once

#include "control_flow.hpp"
#include "cycles.hpp"

namespace faultline_run {

inline constexpr std::int64_t most_passes = std::int64_t{1} << 62;  // No GPU lives that long.

class register_values {
 public:
  // The formulas are made from the kernel's arguments and the thread's place in the launch.
  register_values(const function& f, const control_flow& flow, formulas& pool);
  // They are for instructions in one loop, and are made from the registers as it finds them.
  // `last_passes` has the most that passes_of can be for each loop.
  register_values(register_values& whole_function, int loop_number,
                  const std::vector<std::int64_t>& last_passes);

  const function& body;
  const control_flow& flow;
  formulas& pool;
  const int scope;  // The loop, or no_loop.

  // Before the instruction at `position`, which must be in a block. `bits` is the operand's width.
  formula_id at(value v, int position, int bits) { return resolved(operand(v, position, bits)); }
  // It has 64 bits.
  formula_id passes_of(int loop_number);
  // For a formula of an instruction in that loop.
  bool is_invariant(formula_id x, int loop_number) const {
    return pool.notes_on(x).last_block < flow.loops[loop_number].header;
  }

  // A variable's address in `space`.
  formula_id address_of(int name, ptx::space space, int bits);
  formula_id argument(parameter_slot slot, int bits);
  formula_id lane();
  formula_id dynamic_shared_bytes();

 private:
  // Until it is resolved, a register's value at the start of a pass is an unknown leaf.
  struct carried_value {
    int name;
    int loop_number;
  };

  formula_id operand(value v, int position, int bits);
  formula_id before(int name, int block_number, int position);
  formula_id at_start(int name, int block_number);
  formula_id from_blocks(int name, const std::vector<int>& blocks, int meeting_block);
  formula_id where_paths_meet(int name, const std::vector<int>& entries, int block_number);
  formula_id within_depth(formula_id x, int block_number);
  formula_id on_entry(int name, int loop_number);
  formula_id defined(int name, int position);
  formula_id resolved(formula_id x);
  formula_id resolved_carried(formula_id leaf, int loop_number);
  std::optional<recurrence> recurrence_of(formula_id leaf, int loop_number);
  formula_id any_of_cycle(std::vector<formula_id> values, int header);
  formula_id special_leaf(const std::string& name, operation what, int size, interval values);
  std::optional<formula_id> special_register(const std::string& name);
  formula_id start_of_space(ptx::space space);
  bool is_set_in(int name, int loop_number) const;
  std::optional<formula_id> result_of(int name, int position);
  std::optional<formula_id> loaded(int name, int position);

  register_values* whole_function_ = nullptr;
  const std::vector<std::int64_t>* last_passes_ = nullptr;
  std::unordered_map<int, formula_id> passes_;
  std::map<std::pair<int, int>, formula_id> at_starts_;   // By register and block.
  std::map<std::pair<int, int>, formula_id> on_entries_;  // By register and loop.
  std::map<std::pair<int, int>, formula_id> results_;     // By register and position.
  std::unordered_map<formula_id, carried_value> carried_;
  std::unordered_map<formula_id, formula_id> resolved_;
  int depth_ = 0;  // Of the calls that follow a register back.
};

}  // namespace faultline_run
