#include "alignments.hpp"

#include <algorithm>

namespace faultline_run {
namespace {

constexpr int most_zeros = 6;  // No access needs more alignment.

int zeros_of_number(std::int64_t number) { return __builtin_ctzll(number | 1 << most_zeros); }

}  // namespace

alignments::alignments(const function& f, const origins& found)
    : f_(&f), origins_(&found), zeros_(f.names.size(), most_zeros) {
  found.settle([&](int position, int name) {
    const int zeros = zeros_given(position, name);
    if (zeros >= zeros_[name]) return false;
    zeros_[name] = zeros;
    return true;
  });
}

bool alignments::is_multiple_of(value address, int alignment) const {
  return origins_->only_term(address) != nullptr && 1 << zeros_[address.name] >= alignment;
}

int alignments::zeros_of_integer(value v) const {
  if (v.is_number()) return zeros_of_number(v.number);
  return f_->bits_of(v) >= 32 && origins_->rank_of(v) == rank::integer ? zeros_[v.name] : 0;
}

int alignments::zeros_given(int position, int name) const {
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
