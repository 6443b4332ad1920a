#include "motion.hpp"

namespace faultline_run {
namespace {

constexpr std::uint64_t max_spread = 1 << 24;
constexpr int max_size = 2000;

}  // namespace

bool motion_finder::is_steady(formula_id x) const {
  // The code ahead of a loop has registers of 32 and 64 bits only.
  const bool can_be_computed = values_.scope == no_loop || !pool_.notes_on(x).has_short_values;
  return can_be_computed && values_.is_invariant(x, loop_);
}

std::optional<motion> motion_finder::of_sum(const formula& given, std::vector<limit>& needed) {
  const int bits = given.bits();
  std::vector<formulas::term> firsts;
  std::vector<formulas::term> steps;
  auto number = static_cast<std::uint64_t>(given.number);
  motion total{};
  for (std::size_t n = 0; n < given.operands.size(); ++n) {
    const std::int64_t factor = given.factors[n];
    const std::optional<motion> term = motion_of(given.operands[n], needed);
    if (!term) return std::nullopt;
    firsts.push_back({term->first, factor});
    steps.push_back({term->step, factor});
    if (term->spread == 0) continue;
    const __int128_t spread =
        (factor < 0 ? -__int128_t{factor} : __int128_t{factor}) * term->spread;
    if (spread + total.spread > max_spread) return std::nullopt;
    total.spread += static_cast<std::uint64_t>(spread);
    if (factor < 0) number -= static_cast<std::uint64_t>(spread);
    total.spread_zeros = std::min(total.spread_zeros, term->spread_zeros + __builtin_ctzll(factor));
    total.spread_is_data |= term->spread_is_data;
  }
  total.first = pool_.sum(bits, firsts, static_cast<std::int64_t>(number));
  total.step = pool_.sum(bits, steps);
  return total;
}

std::optional<motion> motion_finder::of_product(const formula& given, std::vector<limit>& needed) {
  const bool starts_steady = is_steady(given.operands[0]);
  const formula_id factor = given.operands[starts_steady ? 0 : 1];
  if (!is_steady(factor)) return std::nullopt;
  const std::optional<motion> other = motion_of(given.operands[starts_steady ? 1 : 0], needed);
  if (!other || other->spread != 0) return std::nullopt;
  return motion{pool_.apply(operation::product, other->first, factor),
                pool_.apply(operation::product, other->step, factor)};
}

std::optional<motion> motion_finder::of_conversion(const formula& given,
                                                   std::vector<limit>& needed) {
  const int bits = given.bits();
  const int earlier_bits = pool_.bits_of(given.operands[0]);
  if (std::min(bits, earlier_bits) < 32) return std::nullopt;
  std::optional<motion> moving = motion_of(given.operands[0], needed);
  if (!moving) return std::nullopt;
  if (bits > earlier_bits) needed.push_back(within_its_type(*moving, given.is_signed));
  moving->first = pool_.converted(moving->first, bits, given.is_signed);
  moving->step = pool_.converted(moving->step, bits, /*is_signed=*/true);
  return moving;
}

std::optional<motion> motion_finder::motion_of(formula_id x, std::vector<limit>& needed) {
  const formula given = pool_[x];
  const formula_id zero = pool_.constant(given.bits(), 0);
  if (is_steady(x)) return motion{x, zero};
  if (x == values_.passes_of(loop_)) return motion{zero, pool_.constant(64, 1)};
  // A formula may share its parts, so that a search of all its paths would not end.
  if (given.bits() < 32 || pool_.notes_on(x).size > max_size) return std::nullopt;
  std::vector<limit> more;
  std::optional<motion> found;
  if (given.what == operation::sum) found = of_sum(given, more);
  if (given.what == operation::product) found = of_product(given, more);
  if (given.what == operation::converted) found = of_conversion(given, more);
  if (found) {
    needed.insert(needed.end(), more.begin(), more.end());
    return found;
  }
  if (given.range.span > max_spread) return std::nullopt;
  const formula_notes notes = pool_.notes_on(x);
  return motion{pool_.constant(given.bits(), given.range.first), zero, given.range.span,
                given.range.zeros, notes.has(operation::unknown) || notes.has_short_values};
}

limit motion_finder::within(const motion& moving, formula_id least, formula_id greatest,
                            bool is_signed) {
  const int bits = pool_.bits_of(moving.first);
  const formula_id spread = pool_.constant(bits, moving.spread);
  const formula_id highest = pool_.minus(greatest, spread);
  const formula_id is_too_wide = pool_.less(pool_.minus(greatest, least), spread, false);
  const formula_id is_outside = pool_.either(pool_.less(moving.first, least, is_signed),
                                             pool_.less(highest, moving.first, is_signed));
  const formula_id falls = pool_.less(moving.step, pool_.constant(bits, 0), true);
  return {
      pool_.either(is_outside, is_too_wide),
      pool_.selected(falls, pool_.times(moving.step, -1), moving.step),
      pool_.selected(falls, pool_.minus(moving.first, least), pool_.minus(highest, moving.first))};
}

limit motion_finder::within_its_type(const motion& moving, bool is_signed) {
  const int bits = pool_.bits_of(moving.first);
  const interval ends = limits_of(bits, is_signed);
  return within(moving, pool_.constant(bits, ends.least), pool_.constant(bits, ends.greatest),
                is_signed);
}

formula_id motion_finder::needs_64_bits(formula_id x) {
  return pool_.less(pool_.constant(pool_.bits_of(x), UINT32_MAX), x, false);
}

formula_id motion_finder::is_passed(const limit& given, formula_id last) {
  if (pool_.is_always(given.stride, 0)) return given.starts_outside;
  const formula_id may_overflow = pool_.either(needs_64_bits(last), needs_64_bits(given.stride));
  const formula_id distance =
      pool_.apply(operation::product, pool_.converted(given.stride, 64), last);
  const formula_id goes_too_far = pool_.less(pool_.converted(given.room, 64), distance, false);
  return pool_.either(given.starts_outside, pool_.either(may_overflow, goes_too_far));
}

// A GPU divides 64 bits in a function, and a call would cost the kernel registers.
formula_id motion_finder::passes_within(const limit& given) {
  const formula_id most_room = pool_.constant(pool_.bits_of(given.room), UINT32_MAX - 1);
  const formula_id room =
      pool_.converted(pool_.apply(operation::minimum, given.room, most_room), 32);
  const formula_id stride =
      pool_.apply(operation::maximum, pool_.converted(given.stride, 32), pool_.constant(32, 1));
  return pool_.selected(pool_.either(given.starts_outside, needs_64_bits(given.stride)),
                        pool_.constant(32, 0),
                        pool_.offset(pool_.apply(operation::quotient, room, stride), 1));
}

}  // namespace faultline_run
