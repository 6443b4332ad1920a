// Comparison and selection.
#include <cmath>

#include "instructions/decoder.hpp"
#include "instructions/float_format.hpp"
#include "instructions/symbols.hpp"

namespace emulator {
namespace {

// The low four bits of the variant are the relations for which the comparison holds. The high four
// are the truth table of the .and, .or or .xor that combines it with a further predicate.
enum relation : u8 { less = 1, equal = 2, greater = 4, unordered = 8 };

template <class T>
bool holds(const instruction& i, T a, T b) {
  const int found = (a < b) * less | (a == b) * equal | (a > b) * greater;
  return i.mode.variant & (found ? found : unordered);
}

bool combine(const thread& t, const instruction& i, bool result) {
  const bool other = t.get<bool>(i.operand[4]) != i.mode.negated;
  return i.mode.variant >> (4 + 2 * result + other) & 1;
}

bool compare_lane(const thread& t, const instruction& i, u32 lane) {
  const type& as = *i.source_type;
  const u64 a = t.get<u64>(i.operand[2]);
  const u64 b = t.get<u64>(i.operand[3]);
  if (as.is_float()) return holds(i, unpack(a, as, lane, i.mode), unpack(b, as, lane, i.mode));
  const u32 unused = 64 - as.bits;
  if (!as.is_signed()) return holds(i, a << unused, b << unused);
  return holds(i, static_cast<s64>(a << unused), static_cast<s64>(b << unused));
}

template <class T>
void set_one_predicate(thread& t, const instruction& i) {
  t.set(i.operand[0], holds(i, t.get<T>(i.operand[2]), t.get<T>(i.operand[3])));
}

void set_predicates(thread& t, const instruction& i) {
  const bool first = compare_lane(t, i, 0);
  const bool second = combine(t, i, i.source_type->lanes == 2 ? compare_lane(t, i, 1) : !first);
  t.set(i.operand[0], combine(t, i, first));
  t.set(i.operand[1], second);
}

void set_value(thread& t, const instruction& i) {
  const u32 lanes = i.source_type->lanes;
  const u32 lane_bits = 8 * i.result_type->bytes() / lanes;
  const u64 truth = i.result_type->is_float() ? pack(1, *i.result_type) : low_bits(lane_bits);
  const auto answer = [&](u32 lane) { return combine(t, i, compare_lane(t, i, lane)) ? truth : 0; };
  t.set(i.operand[0], join_lanes(lanes, lane_bits, answer));
}

u64 select(u64 a, u64 b, bool first) { return first ? a : b; }

const type& take_scalar_type(decoder& d) {
  return d.take_type(join({".b16 .b32 .b64 ", integer_types, " ", float_types}));
}

// Returns whether the result is the comparison alone.
bool take_comparison(decoder& d) {
  const type& as = take_scalar_type(d);
  d.out().source_type = &as;
  d.out().mode.flush_subnormals = as.is_float() && d.accept(".ftz");
  // Both lists are in the order of their sets of relations, from 1 on.
  int relations = 1 + d.accept_any({".lo", "", ".ls", ".hi", "", ".hs"});
  if (relations == 0) {
    relations = 1 + d.require_any({".lt", ".eq", ".le", ".gt", ".ne", ".ge", ".num", ".nan", ".ltu",
                                   ".equ", ".leu", ".gtu", ".neu", ".geu"});
  }
  constexpr int tables[] = {0b1100, 0b1000, 0b1110, 0b0110};
  const int logic = 1 + d.accept_any({".and", ".or", ".xor"});
  d.out().mode.variant = static_cast<u8>(tables[logic] << 4 | relations);
  d.source(as);
  d.source(as);
  logic ? d.predicate() : d.append(d.names().constant(0));
  return logic == 0;
}

void decode_set_predicate(decoder& d) {
  instruction& i = d.out();
  d.destination_pair();
  const bool plain = take_comparison(d) && i.operand[1] == d.names().sink();
  i.run = set_predicates;
  if (plain && !i.source_type->is_float()) {
    with_integer(*i.source_type, [&](auto x) { i.run = set_one_predicate<decltype(x)>; });
  } else if (plain && i.source_type->bits == 32 && !i.mode.flush_subnormals) {
    i.run = set_one_predicate<float>;
  }
}

void decode_set(decoder& d) {
  d.out().result_type = &take_scalar_type(d);
  d.destination_pair();
  take_comparison(d);
  d.out().run = set_value;
}

void decode_select(decoder& d) {
  const type& as = take_scalar_type(d);
  d.destination();
  d.source(as);
  d.source(as);
  d.source(type_of<bool>());
  d.out().run = pure<select>::run;
}

template <class T>
void test_class(thread& t, const instruction& i) {
  const T a = t.get<T>(i.operand[1]);
  const bool subnormal = std::fpclassify(a) == FP_SUBNORMAL;
  const bool answers[] = {std::isfinite(a),
                          std::isinf(a),
                          !std::isnan(a),
                          std::isnan(a),
                          std::isfinite(a) && !subnormal,
                          subnormal};
  t.set(i.operand[0], answers[i.mode.variant]);
}

void decode_test(decoder& d) {
  d.out().mode.variant = static_cast<u8>(
      d.require_any({".finite", ".infinite", ".number", ".notanumber", ".normal", ".subnormal"}));
  const type& as = d.take_type(".f32 .f64");
  d.destination();
  d.source(as);
  d.out().run = as.bits == 32 ? test_class<float> : test_class<double>;
}

}  // namespace

opcodes compare_opcodes() {
  return {
      {"setp", decode_set_predicate},
      {"set", decode_set},
      {"selp", decode_select},
      {"testp", decode_test},
  };
}

}  // namespace emulator
