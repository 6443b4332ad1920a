#include "arithmetic.hpp"

namespace faultline_run {
namespace {

constexpr std::pair<std::string_view, operation> operations_by_opcode[] = {
    {"div", operation::quotient},      {"rem", operation::remainder},
    {"min", operation::minimum},       {"max", operation::maximum},
    {"and", operation::bit_and},       {"or", operation::bit_or},
    {"xor", operation::bit_xor},       {"shl", operation::shifted_left},
    {"shr", operation::shifted_right},
};

class arithmetic_reader {
 public:
  arithmetic_reader(const instruction& i, const operand_reader& read, formulas& pool)
      : i_(i),
        read_(read),
        pool_(pool),
        bits_(static_cast<int>(i.type()->bits)),
        is_signed_(i.type()->is_signed()) {}

  std::optional<formula_id> result(int register_bits) const {
    const std::string_view opcode = i_.opcode;
    if (opcode == "cvt") return conversion(register_bits);
    if (opcode == "setp") return comparison();
    if (opcode == "mul" || opcode == "mad") return product();
    if (i_.modifiers.size() != 1) return std::nullopt;
    if (opcode == "mov") return in(1);
    if (opcode == "add") return pool_.plus(in(1), in(2));
    if (opcode == "sub") return pool_.minus(in(1), in(2));
    if (opcode == "neg") return pool_.times(in(1), -1);
    if (opcode == "not")
      return bits_ == 1 ? pool_.negated(in(1)) : pool_.sum(bits_, {{in(1), -1}}, -1);
    if (opcode == "abs")
      return pool_.apply(operation::maximum, in(1), pool_.times(in(1), -1), true);
    if (opcode == "selp") return pool_.selected(read_(3, 1), in(1), in(2));
    if (opcode == "bfe") return field();
    for (const auto& [name, what] : operations_by_opcode) {
      if (name != opcode) continue;
      const bool is_shift = what >= operation::shifted_left;
      if (bits_ == 1 && (what < operation::bit_and || is_shift)) break;
      return pool_.apply(what, in(1), is_shift ? read_(2, 32) : in(2), is_signed_);
    }
    return std::nullopt;
  }

 private:
  formula_id in(std::size_t number) const { return read_(number, bits_); }

  // A register may be wider than the type, on either side.
  std::optional<formula_id> conversion(int register_bits) const {
    const ptx::type& to = *ptx::find_type(i_.modifiers.front());
    if (i_.modifiers.size() != 2 || to.bits > 64) return std::nullopt;
    const formula_id result = pool_.converted(in(1), static_cast<int>(to.bits), is_signed_);
    return pool_.converted(result, register_bits, to.is_signed());
  }

  std::optional<formula_id> comparison() const {
    const std::string_view relation = i_.modifiers.front();
    const bool is_signed = is_signed_ && is_one_of(relation, {".lt", ".le", ".gt", ".ge"});
    formula_id holds = 0;
    if (is_one_of(relation, {".eq", ".ne"})) {
      holds = pool_.apply(operation::equal, in(1), in(2));
    } else if (is_one_of(relation, {".lt", ".lo", ".ge", ".hs"})) {
      holds = pool_.less(in(1), in(2), is_signed);
    } else if (is_one_of(relation, {".gt", ".hi", ".le", ".ls"})) {
      holds = pool_.less(in(2), in(1), is_signed);
    } else {
      return std::nullopt;
    }
    if (is_one_of(relation, {".ne", ".ge", ".hs", ".le", ".ls"})) holds = pool_.negated(holds);
    if (i_.has(".and")) return pool_.both(holds, read_(3, 1));
    if (i_.has(".or")) return pool_.either(holds, read_(3, 1));
    return i_.modifiers.size() == 2 ? std::optional(holds) : std::nullopt;
  }

  std::optional<formula_id> product() const {
    const int bits = i_.has(".wide") ? 2 * bits_ : bits_;
    if (i_.modifiers.size() != 2 || bits > 64) return std::nullopt;
    const formula_id result =
        pool_.apply(i_.has(".hi") ? operation::high_product : operation::product,
                    pool_.converted(in(1), bits, is_signed_),
                    pool_.converted(in(2), bits, is_signed_), is_signed_);
    return i_.opcode == "mad" ? pool_.plus(result, read_(3, bits)) : result;
  }

  std::optional<formula_id> field() const {
    const std::int64_t start = i_.at(2).number;
    const std::int64_t length = i_.at(3).number;
    if (is_signed_ || !i_.at(2).is_number() || !i_.at(3).is_number()) return std::nullopt;
    if (start < 0 || start >= bits_ || length < 1 || length > bits_) return std::nullopt;
    const formula_id shifted =
        pool_.apply(operation::shifted_right, in(1), pool_.constant(32, start));
    return pool_.apply(operation::bit_and, shifted,
                       pool_.constant(bits_, mask_of(static_cast<int>(length))));
  }

  const instruction& i_;
  const operand_reader& read_;
  formulas& pool_;
  int bits_;
  bool is_signed_;
};

}  // namespace

std::optional<formula_id> formula_of(const instruction& i, int bits, const operand_reader& read,
                                     formulas& pool) {
  if (!i.is_scalar_arithmetic() || i.type()->bits > 64) return std::nullopt;
  const std::optional<formula_id> result = arithmetic_reader(i, read, pool).result(bits);
  return result && pool.bits_of(*result) == bits ? result : std::nullopt;
}

}  // namespace faultline_run
