// An integer that a kernel computes, as one operation on other such formulas, and the range that
// follows from theirs. The pass works out ranges for any launch, and the runtime for the one at
// hand.
#pragma once

#include <vector>

#include "integer_range.hpp"

namespace faultline_run {

enum class operation : std::uint8_t {
  // These are leaves, with no operands. Of the first five, only the range is known.
  unknown,            // A value from memory, or any other that the pass cannot follow.
  passes,             // How many passes a loop has finished.
  in_cycle,           // The distance from its first value of a register that goes round a few.
  address,            // A variable's.
  readable,           // Any other that code can read, such as a register ahead of a loop.
  argument,           // The bytes at offset `number` of `parameter`.
  launch_size,        // The one of launch_sizes at index `number`.
  below_launch_size,  // Any value below that, as a thread's or a block's index is.
  // `number`, plus each operand times its factor. With no operands, it is a constant.
  sum,
  // These are PTX's.
  product,
  high_product,
  quotient,
  remainder,
  minimum,
  maximum,
  bit_and,
  bit_or,
  bit_xor,
  shifted_left,
  shifted_right,
  converted,
  less,
  equal,
  selected,  // The second operand if the first is true, and otherwise the third.
  // Any one of the operands, where paths meet.
  merged,
  // The first operand, where it plus `number` is known to compare so with the second.
  known_below,
  known_at_most,
  known_above,
  known_at_least,
  known_unequal,
};

// A block's three sides, the grid's three, and the bytes of dynamic shared memory.
inline constexpr int block_sizes = 0;
inline constexpr int grid_sizes = 3;
inline constexpr int dynamic_shared_size = 6;
inline constexpr int launch_sizes = 7;

// A position in a list of formulas, in which each comes after its operands.
using formula_id = int;

struct formula {
  operation what = operation::unknown;
  integer_range range;     // In any launch. It also has the width, which is 1 for a predicate.
  bool is_signed = false;  // How it reads its operands.
  std::vector<formula_id> operands{};
  std::vector<std::int64_t> factors{};
  std::int64_t number = 0;
  int parameter = 0;

  int bits() const { return range.bits; }
  bool is_leaf() const { return what < operation::sum; }
  bool is_constant() const { return what == operation::sum && operands.empty(); }
  bool is_narrowed() const { return what >= operation::known_below; }

  template <class Archive>
  void fields(Archive& each) {
    each(what, number);
    is_leaf() ? each(range, parameter) : each(range.bits, is_signed, operands, factors);
  }
};

}  // namespace faultline_run
