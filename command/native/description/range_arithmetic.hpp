// The range of a formula, from those of its operands. Each rule may give too much, never too
// little.
#pragma once

#include "formula.hpp"

namespace faultline_run {

class range_arithmetic {
 public:
  // `ranges` has those of the formulas before this one. It must not be a leaf.
  static integer_range range_of(const formula& f, const std::vector<integer_range>& ranges) {
    const auto operand = [&](std::size_t n) -> const integer_range& {
      return ranges[f.operands[n]];
    };
    if (f.what == operation::merged) return of_merge(f, 0, ranges);
    if (f.what == operation::selected) {
      return operand(0).is_single() ? operand(operand(0).first != 0 ? 1 : 2)
                                    : of_merge(f, 1, ranges);
    }
    for (const formula_id each : f.operands) {
      if (ranges[each].is_empty) return integer_range::none(f.bits());
    }
    if (f.what == operation::sum) return of_sum(f, ranges);
    if (f.what == operation::converted) {
      const integer_range& x = operand(0);
      const interval unwrapped{x.first, __int128_t{x.first} + x.span};
      return integer_range::between(f.bits() > x.bits ? x.as(f.is_signed) : unwrapped, f.bits(),
                                    x.zeros);
    }
    return f.is_narrowed() ? narrowed(f, operand(0), operand(1))
                           : of_two(f, operand(0), operand(1));
  }

 private:
  using wide = __int128_t;

  static int zeros_of(std::int64_t number) { return integer_range::exactly(number, 64).zeros; }

  static integer_range of_sum(const formula& f, const std::vector<integer_range>& ranges) {
    auto first = static_cast<std::uint64_t>(f.number);
    wide span = 0;
    int zeros = zeros_of(f.number);
    for (std::size_t n = 0; n < f.operands.size(); ++n) {
      const integer_range& term = ranges[f.operands[n]];
      const std::int64_t factor = f.factors[n];
      first += static_cast<std::uint64_t>(factor) * (term.first + (factor < 0 ? term.span : 0));
      const wide added = (factor < 0 ? -wide{factor} : wide{factor}) * term.span;
      span = std::min<wide>(span + std::min<wide>(added, mask_of(64)), mask_of(64));
      zeros = std::min(zeros, term.zeros + zeros_of(factor));
    }
    if (span >= mask_of(f.bits())) return integer_range::any(f.bits(), zeros);
    return integer_range::between({first, first + span}, f.bits(), zeros);
  }

  static integer_range union_of(const integer_range& a, const integer_range& b) {
    const auto hull = [&](bool is_signed) {
      const interval x = a.as(is_signed);
      const interval y = b.as(is_signed);
      return integer_range::between({std::min(x.least, y.least), std::max(x.greatest, y.greatest)},
                                    a.bits, std::min(a.zeros, b.zeros));
    };
    return narrower(hull(false), hull(true));
  }

  // A path that no thread takes says nothing of the others.
  static integer_range of_merge(const formula& f, std::size_t first_operand,
                                const std::vector<integer_range>& ranges) {
    integer_range all = integer_range::none(f.bits());
    for (std::size_t n = first_operand; n < f.operands.size(); ++n) {
      const integer_range& each = ranges[f.operands[n]];
      if (!each.is_empty) all = all.is_empty ? each : union_of(all, each);
    }
    return all;
  }

  static integer_range narrower(const integer_range& a, const integer_range& b) {
    return a.span <= b.span ? a : b;
  }

  // For a function that is monotonic in each operand.
  template <class Function>
  static interval at_corners(interval x, interval y, Function function) {
    const auto [least, greatest] =
        std::minmax({function(x.least, y.least), function(x.least, y.greatest),
                     function(x.greatest, y.least), function(x.greatest, y.greatest)});
    return {least, greatest};
  }

  static interval products(interval x, interval y) {
    return at_corners(x, y, [](wide a, wide b) { return a * b; });
  }

  static integer_range truth(bool is_always, bool is_never) {
    return integer_range::between({is_always ? 1 : 0, is_never ? 0 : 1}, 1);
  }

  static bool are_apart(interval x, interval y) {
    return x.greatest < y.least || y.greatest < x.least;
  }

  static integer_range of_bits(operation what, const integer_range& a, const integer_range& b) {
    const interval x = a.as(false);
    const interval y = b.as(false);
    const bool are_single = a.is_single() && b.is_single();
    if (what == operation::bit_and) {
      if (are_single) return integer_range::exactly(a.first & b.first, a.bits);
      const int zeros = std::max(a.zeros, b.zeros);
      const wide mask = sign_extended(b.first, b.bits);
      const bool rounds_down = b.is_single() && mask == -(wide{1} << b.zeros);
      const interval lower{0, std::min(x.greatest, y.greatest)};
      if (!rounds_down) return integer_range::between(lower, a.bits, zeros);
      return integer_range::between({wide{a.first} & mask, wide{a.first} + a.span}, a.bits, zeros);
    }
    const bool is_or = what == operation::bit_or;
    if (are_single)
      return integer_range::exactly(is_or ? a.first | b.first : a.first ^ b.first, a.bits);
    const auto highest = static_cast<std::uint64_t>(x.greatest | y.greatest);
    const wide all_ones = mask_of(64 - __builtin_clzll(highest | 1));
    return integer_range::between(
        {is_or ? std::max(x.least, y.least) : 0, std::min(x.greatest + y.greatest, all_ones)},
        a.bits, std::min(a.zeros, b.zeros));
  }

  static integer_range of_shift(const formula& f, const integer_range& a, interval places) {
    if (places.greatest >= std::min(a.bits, 63)) return integer_range::any(a.bits);
    if (f.what == operation::shifted_left) {
      const interval factors{wide{1} << places.least, wide{1} << places.greatest};
      return integer_range::between(products(a.as(true), factors), a.bits,
                                    a.zeros + static_cast<int>(places.least));
    }
    return integer_range::between(
        at_corners(a.as(f.is_signed), places, [](wide x, wide count) { return x >> count; }),
        a.bits, std::max(a.zeros - static_cast<int>(places.greatest), 0));
  }

  static integer_range of_division(const formula& f, const integer_range& a,
                                   const integer_range& b) {
    const interval x = a.as(f.is_signed);
    const interval y = b.as(f.is_signed);
    if (y.least < 1) return integer_range::any(a.bits);
    if (f.what == operation::quotient) {
      return integer_range::between(at_corners(x, y, [](wide n, wide d) { return n / d; }), a.bits);
    }
    if (a.is_single() && b.is_single()) return integer_range::exactly(x.least % y.least, a.bits);
    if (x.least < 0) return integer_range::any(a.bits);
    return integer_range::between({0, std::min(x.greatest, y.greatest - 1)}, a.bits,
                                  std::min(a.zeros, b.zeros));
  }

  static integer_range of_two(const formula& f, const integer_range& a, const integer_range& b) {
    const interval x = a.as(f.is_signed);
    const interval y = b.as(f.is_signed);
    const int bits = f.bits();
    switch (f.what) {
      case operation::product:
        return integer_range::between(products(a.as(true), b.as(true)), bits, a.zeros + b.zeros);
      case operation::high_product: {
        if (bits > 32) return integer_range::any(bits);
        const interval whole = products(x, y);
        return integer_range::between({whole.least >> bits, whole.greatest >> bits}, bits);
      }
      case operation::quotient:
      case operation::remainder: return of_division(f, a, b);
      case operation::minimum:
        return integer_range::between(
            {std::min(x.least, y.least), std::min(x.greatest, y.greatest)}, bits,
            std::min(a.zeros, b.zeros));
      case operation::maximum:
        return integer_range::between(
            {std::max(x.least, y.least), std::max(x.greatest, y.greatest)}, bits,
            std::min(a.zeros, b.zeros));
      case operation::shifted_left:
      case operation::shifted_right: return of_shift(f, a, b.as(false));
      case operation::less: return truth(x.greatest < y.least, x.least >= y.greatest);
      case operation::equal:
        return truth(a.is_single() && b.is_always(a.first),
                     are_apart(a.as(false), b.as(false)) || are_apart(a.as(true), b.as(true)));
      default: return of_bits(f.what, a, b);
    }
  }

  static integer_range narrowed(const formula& f, const integer_range& a, const integer_range& b) {
    integer_range moved = a;
    moved.first = (a.first + static_cast<std::uint64_t>(f.number)) & mask_of(a.bits);
    interval x = moved.as(f.is_signed);
    const interval y = b.as(f.is_signed);
    switch (f.what) {
      case operation::known_below: x.greatest = std::min(x.greatest, y.greatest - 1); break;
      case operation::known_at_most: x.greatest = std::min(x.greatest, y.greatest); break;
      case operation::known_above: x.least = std::max(x.least, y.least + 1); break;
      case operation::known_at_least: x.least = std::max(x.least, y.least); break;
      default:
        if (b.is_single() && x.least == y.least) ++x.least;
        if (b.is_single() && x.greatest == y.least) --x.greatest;
    }
    return narrower(
        integer_range::between({x.least - f.number, x.greatest - f.number}, a.bits, a.zeros), a);
  }
};

}  // namespace faultline_run
