// Holds the pass's formulas to plain C++: a simplified formula keeps its value, and a range has it.
#include <doctest/doctest.h>

#include <random>

#include "description/range_arithmetic.hpp"
#include "instrument/values/formulas.hpp"

namespace {

using namespace faultline_run;
using word = std::uint64_t;

constexpr int samples = 12;

// A formula, and the value that it should have for each of some choices of its leaves.
struct known_value {
  formula_id id;
  int bits;
  std::vector<word> values;
};

__int128_t read_as(word x, int bits, bool is_signed) {
  return is_signed ? __int128_t{sign_extended(x, bits)} : __int128_t{x};
}

// What PTX's instruction gives. Nothing where that is not defined.
std::optional<__int128_t> reference(operation what, word a, word b, int bits, bool is_signed) {
  const __int128_t x = read_as(a, bits, is_signed);
  const __int128_t y = read_as(b, bits, is_signed);
  const __uint128_t product = static_cast<__uint128_t>(x) * static_cast<__uint128_t>(y);
  switch (what) {
    case operation::product: return static_cast<word>(product);
    case operation::high_product: return static_cast<word>(product >> bits);
    case operation::quotient: return y == 0 ? std::nullopt : std::optional(x / y);
    case operation::remainder: return y == 0 ? std::nullopt : std::optional(x % y);
    case operation::minimum: return std::min(x, y);
    case operation::maximum: return std::max(x, y);
    case operation::bit_and: return a & b;
    case operation::bit_or: return a | b;
    case operation::bit_xor: return a ^ b;
    case operation::shifted_left: return b >= 64 ? 0 : a << b;
    case operation::shifted_right: return x >> std::min<word>(b, 64);
    case operation::less: return x < y ? 1 : 0;
    default: return a == b ? 1 : 0;
  }
}

bool holds(const integer_range& range, word x) {
  const bool is_aligned = (x & ((word{1} << range.zeros) - 1)) == 0;
  return !range.is_empty && is_aligned && ((x - range.first) & mask_of(range.bits)) <= range.span;
}

class random_program {
 public:
  explicit random_program(unsigned seed) : random_(seed) {
    for (const int bits : {1, 8, 32, 32, 32, 64, 64}) add_leaf(bits);
  }

  formulas pool;
  std::vector<known_value> made;

  void add_any() {
    const known_value a = pick(0);
    const bool is_signed = below(2) == 0;
    const word choice = below(10);
    if (a.bits == 1) {
      choice < 5 ? add_choice(a) : add_operation(one_of(operation::bit_and, 3), a, false);
    } else if (choice < 2) {
      choice == 0 ? add_conversion(a, is_signed) : add_remainder(a, is_signed);
    } else if (choice < 5) {
      choice < 4 ? add_sum(a) : add_narrowed(a, is_signed);
    } else {
      add_operation(choice == 5 ? one_of(operation::less, 2) : one_of(operation::product, 11), a,
                    is_signed);
    }
  }

  // The range of a formula once each leaf has its value of one sample, as at a launch.
  integer_range range_in_sample(formula_id x, int sample) const {
    std::vector<integer_range> ranges;
    for (formula_id id = 0; id <= x; ++id) {
      const formula each = pool[id];
      ranges.push_back(each.is_leaf() ? integer_range::exactly(leaves_.at(id)[sample], each.bits())
                                      : range_arithmetic::range_of(each, ranges));
    }
    return ranges.back();
  }

 private:
  word below(word end) { return random_() % end; }

  // Small, or near a power of two, of either sign.
  word number() {
    const word size = (below(3) == 0 ? word{1} << below(64) : 0) + (below(2) == 0 ? below(9) : 0);
    return below(3) == 0 ? -size : size;
  }

  known_value constant(int bits, word x) {
    return {pool.constant(bits, x), bits, std::vector<word>(samples, x & mask_of(bits))};
  }

  known_value pick(int bits) {
    if (bits != 0 && below(3) == 0) return constant(bits, number());
    for (;;) {
      const known_value& found = made[below(made.size())];
      if (bits == 0 || found.bits == bits) return found;
    }
  }

  template <class Value>
  void add(formula_id id, int bits, Value value) {
    known_value added{id, bits, {}};
    for (int n = 0; n < samples; ++n) {
      const std::optional<__int128_t> x = value(n);
      if (!x) return;
      added.values.push_back(static_cast<word>(*x) & mask_of(bits));
    }
    made.push_back(added);
  }

  void add_leaf(int bits) {
    const auto zeros = static_cast<int>(bits == 1 ? 0 : below(3));
    const __int128_t least = static_cast<std::int64_t>(number() << zeros);
    const word count = bits == 1 ? 1 : 1 + below(word{1} << below(bits - 2));
    const formula_id id =
        pool.unknown(integer_range::between({least, least + (count << zeros)}, bits, zeros), 0);
    add(id, bits,
        [&](int) { return least + ((below(2) == 0 ? below(2) * count : below(count)) << zeros); });
    leaves_[id] = made.back().values;
  }

  operation one_of(operation first, word count) {
    return static_cast<operation>(static_cast<word>(first) + below(count));
  }

  void add_operation(operation what, const known_value& a, bool is_signed) {
    const bool is_shift = what == operation::shifted_left || what == operation::shifted_right;
    const known_value b =
        is_shift && below(4) != 0 ? constant(32, below(a.bits + 2)) : pick(is_shift ? 32 : a.bits);
    add(pool.apply(what, a.id, b.id, is_signed), what >= operation::less ? 1 : a.bits,
        [&](int n) { return reference(what, a.values[n], b.values[n], a.bits, is_signed); });
  }

  void add_sum(const known_value& a) {
    const known_value b = pick(a.bits);
    const word factor = below(2) == 0 ? number() : 1;
    const word added = number();
    add(pool.sum(a.bits, {{a.id, 1}, {b.id, static_cast<std::int64_t>(factor)}},
                 static_cast<std::int64_t>(added)),
        a.bits, [&](int n) { return a.values[n] + factor * b.values[n] + added; });
  }

  // In the ways that compilers spell it.
  void add_remainder(const known_value& a, bool is_signed) {
    const word places = 1 + below(6);
    const known_value b = below(2) == 0 ? pick(a.bits) : constant(a.bits, word{1} << places);
    const bool is_shift = pool.is_always(b.id, word{1} << places);
    const formula_id divided =
        is_shift ? pool.apply(operation::shifted_right, a.id, pool.constant(32, places), is_signed)
                 : pool.apply(operation::quotient, a.id, b.id, is_signed);
    formula_id rounded = pool.apply(operation::product, divided, b.id);
    if (is_shift && below(2) == 0)
      rounded = pool.apply(operation::bit_and, a.id, pool.times(b.id, -1));
    add(pool.minus(a.id, rounded), a.bits, [&](int n) {
      return reference(operation::remainder, a.values[n], b.values[n], a.bits,
                       is_signed && !is_shift);
    });
  }

  void add_conversion(const known_value& a, bool is_signed) {
    const int bits = std::array{8, 32, 64}[below(3)];
    add(pool.converted(a.id, bits, is_signed), bits,
        [&](int n) { return read_as(a.values[n], a.bits, is_signed); });
  }

  void add_choice(const known_value& condition) {
    const known_value a = pick(0);
    const known_value b = pick(a.bits);
    const formula_id id =
        below(2) == 0 ? pool.selected(condition.id, a.id, b.id) : pool.merged({a.id, b.id}, 0);
    add(id, a.bits, [&](int n) { return (condition.values[n] != 0 ? a : b).values[n]; });
  }

  // Only by a comparison that is true in every sample.
  void add_narrowed(const known_value& a, bool is_signed) {
    const word added = below(2) * number();
    const known_value b = below(2) == 0
                              ? pick(a.bits)
                              : constant(a.bits, a.values[below(samples)] + added + below(3) - 1);
    const word relation = below(5);
    const auto what = static_cast<operation>(static_cast<word>(operation::known_below) + relation);
    add(pool.narrowed(what, a.id, sign_extended(added, a.bits), b.id, is_signed), a.bits,
        [&](int n) {
          const __int128_t x = read_as((a.values[n] + added) & mask_of(a.bits), a.bits, is_signed);
          const __int128_t y = read_as(b.values[n], a.bits, is_signed);
          const std::array is_true{x<y, x <= y, x> y, x >= y, x != y};
          return is_true[relation] ? std::optional<__int128_t>(a.values[n]) : std::nullopt;
        });
  }

  std::mt19937_64 random_;
  std::map<formula_id, std::vector<word>> leaves_;
};

TEST_CASE("every range of a random formula has its value") {
  int exact = 0;
  int all = 0;
  for (unsigned seed = 0; seed < 1500; ++seed) {
    CAPTURE(seed);
    random_program program(seed);
    for (int step = 0; step < 40; ++step) program.add_any();
    for (const known_value& each : program.made) {
      const integer_range in_sample = program.range_in_sample(each.id, 0);
      const auto is_allowed = [&](word x) {
        return holds(program.pool.range_of(each.id), x) &&
               (x & ~program.pool.notes_on(each.id).ones) == 0;
      };
      REQUIRE(program.pool.bits_of(each.id) == each.bits);
      REQUIRE(std::all_of(each.values.begin(), each.values.end(), is_allowed));
      REQUIRE(holds(in_sample, each.values[0]));
      exact += in_sample.is_single() ? 1 : 0;
      ++all;
    }
  }
  CHECK(exact > all * 3 / 4);  // A range of all values would pass the rest.
}

}  // namespace
