#include "groups.hpp"

#include "alignments.hpp"

namespace faultline_run {
namespace {

constexpr std::int64_t max_offset = std::int64_t{1} << 28;

class group_finder {
 public:
  group_finder(const function& f, const origins& found, bounds_writer& writer, prover& proofs,
               bool may_join)
      : f_(f),
        origins_(found),
        alignments_(f, found),
        writer_(writer),
        proofs_(proofs),
        may_join_(may_join),
        latest_(f.names.size(), -1) {}

  std::vector<group> find(const memory_uses& uses) {
    for (int position = 0; position < f_.size(); ++position) {
      const instruction& i = f_.instructions[position];
      if (i.starts_block && !proofs_.follows_proved_check(position))
        block_start_ = position, open_.clear();
      if (const auto& use = uses[position]) {
        for (const access& each : use->accesses) add(position, from_earliest_base(each));
      }
      for (const int name : i.defined) latest_[name] = position;
    }
    return std::move(groups_);
  }

 private:
  int latest(value v) const { return v.is_number() ? -1 : latest_[v.name]; }

  // [a + 4], where a = b + 16, becomes [b + 20].
  access from_earliest_base(access given) const {
    for (int step = 0; step < 16 && latest(given.base) >= block_start_; ++step) {
      const int position = latest(given.base);
      const instruction& sum = f_.instructions[position];
      const std::int64_t constant = sum.at(2).number;
      const bool adds_constant = sum.opcode == "add" && f_.is_pure(sum) && sum.at(2).is_number() &&
                                 f_.bits_of(sum.at(1)) != 0 && !origins_.starts_frame_object(sum);
      if (!adds_constant || constant <= -max_offset || constant >= max_offset) break;
      if (latest(sum.at(1)) >= position) break;
      given.base = sum.at(1);
      given.bytes.offset += constant;
      given.bytes.first += constant;
      given.bytes.end += constant;
    }
    // A variable's name gives its address in its own space, whichever the instruction names.
    const ptx::variable* const variable = f_.variable_of(given.base);
    if (variable != nullptr && given.space == ptx::space::generic) given.space = variable->home;
    return given;
  }

  bool is_aligned_with_root(const access& given, const bounds_source& source) const {
    const int alignment = given.bytes.alignment;
    if (given.bytes.offset % alignment != 0 || !alignments_.is_multiple_of(given.base, alignment)) {
      return false;
    }
    if (source.what != bounds_source::kind::object)
      return source.what == bounds_source::kind::buffer;
    return starts_aligned(f_, *source.object, alignment);
  }

  bool needs_no_test(int position, const access& given, const bounds_source& source) const {
    // A test could not name a variable that inline assembly declares.
    if (f_.variable_of(given.base) != nullptr && f_.names[given.base.name].is_in_braces)
      return true;
    if (source.what == bounds_source::kind::none) return given.bytes.alignment == 1;
    if (source.what != bounds_source::kind::object || !given.size.is_number()) return false;
    return (given.bytes.alignment == 1 || is_aligned_with_root(given, source)) &&
           proofs_.is_inside(given, position, *source.object);
  }

  // A register of 32 bits with the given value, among those that `v` has just been made from.
  std::optional<value> register_with(formula_id wanted, value v, int position, int steps) const {
    if (f_.bits_of(v) == 32 && !f_.names[v.name].is_float &&
        proofs_.values.at(v, position, 32) == wanted)
      return v;
    if (f_.bits_of(v) != 64 || latest(v) < block_start_ || steps == 0) return std::nullopt;
    for (const int name : f_.instructions[latest(v)].used) {
      if (const auto found = register_with(wanted, {name}, position, steps - 1)) return found;
    }
    return std::nullopt;
  }

  std::optional<scaled_index> scaled_index_of(const group& g) const {
    constexpr int max_steps = 4;
    const std::optional<formula_id> offset = proofs_.offset_of(g.shared, g.position, g.source);
    if (g.source.what != bounds_source::kind::buffer || !offset) return std::nullopt;
    const formulas& pool = proofs_.values.pool;
    formula sum = pool[*offset];
    if (sum.what != operation::sum) sum = {operation::sum, {}, false, {*offset}, {1}};
    if (sum.operands.size() != 1 || sum.factors[0] < 1 || sum.factors[0] >= max_offset ||
        sum.number <= -max_offset || sum.number >= max_offset) {
      return std::nullopt;
    }
    const formula widened = pool[sum.operands[0]];
    if (widened.what != operation::converted) return std::nullopt;
    const auto index = register_with(widened.operands[0], g.shared.base, g.position, max_steps);
    if (!index) return std::nullopt;
    return scaled_index{*index, sum.factors[0], sum.number, widened.is_signed};
  }

  // Adds an access to a group, unless the two could not both be aligned.
  static bool join(group& joined, const described_access& added) {
    described_access& all = joined.shared.bytes;
    if ((added.offset - all.offset) % std::min(added.alignment, all.alignment) != 0) return false;
    if (added.alignment > all.alignment) all.alignment = added.alignment, all.offset = added.offset;
    all.first = std::min(all.first, added.first);
    all.end = std::max(all.end, added.end);
    joined.accesses.push_back(added);
    return true;
  }

  void add(int position, const access& given) {
    const bounds_source& source = writer_.source_of(given.base);
    if (needs_no_test(position, given, source)) return;
    const value guard = f_.instructions[position].guard;
    const value subject = given.condition.subject;
    const key same{given.base.name,
                   latest(given.base),
                   static_cast<int>(given.space),
                   guard.name,
                   latest(guard),
                   guard.is_negated,
                   static_cast<int>(given.condition.what),
                   subject.is_number() ? subject.number : subject.name,
                   latest(subject)};
    const auto open = open_.find(same);
    const bool has_fixed_size = given.size.is_number();
    std::size_t number = open != open_.end() ? open->second : groups_.size();
    if (open == open_.end() || !has_fixed_size || !join(groups_[number], given.bytes)) {
      number = groups_.size();
      const std::vector inputs{latest(given.base), latest(guard), latest(subject),
                               latest(given.size)};
      group& added =
          groups_.emplace_back(group{position, given, guard, source, {given.bytes}, inputs});
      if (may_join_) added.scaled = scaled_index_of(added);
      if (added.scaled) added.inputs.push_back(latest(added.scaled->index));
      if (has_fixed_size && may_join_) open_[same] = number;
    }
    groups_[number].positions.push_back(position);
    groups_[number].is_aligned_with_root = is_aligned_with_root(groups_[number].shared, source);
  }

  using key = std::array<std::int64_t, 9>;

  const function& f_;
  const origins& origins_;
  const alignments alignments_;
  bounds_writer& writer_;
  prover& proofs_;
  bool may_join_;
  std::vector<int> latest_;  // The position of each register's last definition so far.
  int block_start_ = 0;
  std::map<key, std::size_t> open_;
  std::vector<group> groups_;
};

}  // namespace

std::optional<window_request> window_request_of(const function& f, const group& g) {
  if (g.source.what != bounds_source::kind::buffer || !g.shared.size.is_number() ||
      !has_global_address(f, g.shared)) {
    return std::nullopt;
  }
  const described_access& bytes = g.shared.bytes;
  return window_request{g.source.number, bytes.first, bytes.end,
                        g.is_aligned_with_root ? bytes.alignment : 1};
}

std::vector<group> find_groups(const function& f, const memory_uses& uses, const origins& found,
                               bounds_writer& writer, prover& proofs, bool may_join) {
  return group_finder(f, found, writer, proofs, may_join).find(uses);
}

}  // namespace faultline_run
