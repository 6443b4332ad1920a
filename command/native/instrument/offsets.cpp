#include "offsets.hpp"

#include <algorithm>

namespace faultline_run {
namespace {

constexpr int most_zeros = 6;  // No access needs more alignment.
// A range is kept only within this, where no 32-bit value wraps.
constexpr std::int64_t range_limit = std::int64_t{1} << 30;

int zeros_of_number(std::int64_t number) { return __builtin_ctzll(number | 1 << most_zeros); }

std::optional<interval> limited(std::optional<interval> range) {
  const bool fits = range && range->least > -range_limit && range->greatest < range_limit;
  return fits ? range : std::nullopt;
}

std::optional<interval> added(std::optional<interval> a, std::optional<interval> b) {
  if (!a || !b) return std::nullopt;
  return interval{a->least + b->least, a->greatest + b->greatest};
}

bool is_natural(std::optional<interval> range) { return range && range->least >= 0; }

std::optional<interval> multiplied(std::optional<interval> a, std::optional<interval> b) {
  if (!a || !b || a->least < 0 || b->least < 0) return std::nullopt;
  return limited(interval{a->least * b->least, a->greatest * b->greatest});
}

}  // namespace

offsets::offsets(const function& f, const origins& found)
    : f_(&f), origins_(&found), ranges_(f.names.size()), zeros_(f.names.size(), most_zeros) {
  // One pass in order is enough: a register with one definition does not depend on itself.
  for (int position = 0; position < f.size(); ++position) {
    const instruction& i = f.instructions[position];
    const bool is_only = i.defined.size() == 1 && f.only_definition(i.at(0)) == &i;
    if (is_only && i.is_integer_arithmetic() && f.bits_of(i.at(0)) >= 32) {
      ranges_[i.defined.front()] = limited(range_given(position));
    }
  }
  found.settle([&](int position, int name) {
    const int zeros = zeros_given(position, name);
    if (zeros >= zeros_[name]) return false;
    zeros_[name] = zeros;
    return true;
  });
}

std::optional<interval> offsets::range_of(value address) const {
  if (f_->variable_of(address) != nullptr) return interval{address.number, address.number};
  return origins_->only_term(address) != nullptr ? ranges_[address.name] : std::nullopt;
}

bool offsets::is_multiple_of(value address, int alignment) const {
  return origins_->only_term(address) != nullptr && 1 << zeros_[address.name] >= alignment;
}

std::optional<interval> offsets::range_of_integer(value v) const {
  if (v.is_number()) return limited(interval{v.number, v.number});
  const std::string& name = f_->names[v.name].text;
  if (name == "%laneid") return interval{0, 31};
  if (name.rfind("%tid.", 0) == 0) {
    return interval{0, static_cast<std::int64_t>(f_->source.max_threads) - 1};
  }
  return origins_->rank_of(v) == rank::integer ? ranges_[v.name] : std::nullopt;
}

std::optional<interval> offsets::range_given(int position) const {
  const instruction& i = f_->instructions[position];
  const derivation made = origins_->derivation_of(position, i.defined.front());
  if (made.what == derivation::kind::from_root) return interval{0, 0};
  if (made.result == rank::integer) return range_of_arithmetic(i);
  if (made.what != derivation::kind::from_a) return std::nullopt;
  const std::optional<interval> before = range_of(made.a);
  if (i.opcode == "mov" || i.opcode == "cvta") return before;
  if (i.opcode == "cvt") return is_natural(before) ? before : std::nullopt;
  if (i.opcode == "add") return added(before, range_of_integer(made.b));
  if (i.opcode != "mad") return std::nullopt;
  return added(before, multiplied(range_of_integer(i.at(1)), range_of_integer(i.at(2))));
}

std::optional<interval> offsets::range_of_arithmetic(const instruction& i) const {
  const std::optional<interval> a = range_of_integer(i.at(1));
  const std::optional<interval> b = range_of_integer(i.at(2));
  const std::string_view opcode = i.opcode;
  const bool is_wide_enough = i.type()->bits >= 32 && !i.has(".hi") &&
                              (opcode != "cvt" || ptx::find_type(i.modifiers[0])->bits >= 32);
  if (!is_wide_enough || i.operands.size() < 2 || i.operands[1].values.size() != 1) return {};
  if (opcode == "mov") return a;
  if (opcode == "cvt") return is_natural(a) ? a : std::nullopt;
  if (opcode == "add") return added(a, b);
  if (opcode == "mul") return multiplied(a, b);
  if (opcode == "mad") return added(multiplied(a, b), range_of_integer(i.at(3)));
  if (!b || b->least < 0) return std::nullopt;
  if (opcode == "and") {
    return interval{0, a && a->least >= 0 ? std::min(a->greatest, b->greatest) : b->greatest};
  }
  if (!a || a->least < 0) return std::nullopt;
  if (opcode == "selp") {
    return interval{std::min(a->least, b->least), std::max(a->greatest, b->greatest)};
  }
  if (opcode == "or" || opcode == "xor") {
    const std::int64_t all_ones =
        (std::int64_t{2} << (63 - __builtin_clzll(a->greatest | b->greatest | 1))) - 1;
    return interval{0, std::min(a->greatest + b->greatest, all_ones)};
  }
  if (b->greatest >= 32) return std::nullopt;
  if (opcode == "shl") return interval{a->least << b->least, a->greatest << b->greatest};
  if (opcode == "shr") return interval{a->least >> b->greatest, a->greatest >> b->least};
  return std::nullopt;
}

int offsets::zeros_of_integer(value v) const {
  if (v.is_number()) return zeros_of_number(v.number);
  return f_->bits_of(v) >= 32 && origins_->rank_of(v) == rank::integer ? zeros_[v.name] : 0;
}

int offsets::zeros_given(int position, int name) const {
  const instruction& i = f_->instructions[position];
  const derivation made = origins_->derivation_of(position, name);
  if (made.what == derivation::kind::from_root) return most_zeros;
  if (!i.is_scalar_arithmetic() || i.has(".hi")) return 0;
  // The operand that carries the root counts from it, and any other counts from zero.
  const auto zeros = [&](std::size_t number) {
    const value v = i.at(number);
    const bool is_carrier = origins_->rank_of(v) != rank::integer &&
                            (made.what == derivation::kind::a_or_b ||
                             (made.what == derivation::kind::from_a && v.name == made.a.name));
    return is_carrier ? std::min(zeros_[v.name], zeros_of_number(v.number)) : zeros_of_integer(v);
  };
  const int product = std::min(zeros_of_integer(i.at(1)) + zeros_of_integer(i.at(2)), most_zeros);
  const std::string_view opcode = i.opcode;
  if (is_one_of(opcode, {"mov", "cvt", "cvta", "neg"})) return zeros(1);
  if (is_one_of(opcode, {"add", "sub", "or", "xor", "selp"})) return std::min(zeros(1), zeros(2));
  if (opcode == "mul") return product;
  if (opcode == "mad") return std::min(product, zeros(3));
  if (made.result != rank::integer) return 0;
  if (opcode == "and") return std::max(zeros(1), zeros(2));
  if (opcode != "shl") return 0;
  const std::int64_t shift = i.at(2).is_number() ? i.at(2).number & 63 : 0;
  return static_cast<int>(std::min<std::int64_t>(zeros(1) + shift, most_zeros));
}

}  // namespace faultline_run
