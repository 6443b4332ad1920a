// cvt, between any two integer or floating-point types.
#include <cmath>

#include "instructions/decoder.hpp"
#include "instructions/float_format.hpp"

namespace emulator {
namespace {

// A result is extended to the whole slot, because its register may be wider than its type.
u64 extend(u64 bits, const type& as) {
  const u32 unused = 64 - as.bits;
  bits <<= unused;
  return as.is_signed() ? static_cast<u64>(static_cast<s64>(bits) >> unused) : bits >> unused;
}

s128 integer_source(const thread& t, const instruction& i) {
  const u64 bits = extend(t.get<u64>(i.operand[1]), *i.source_type);
  return i.source_type->is_signed() ? s128{static_cast<s64>(bits)} : s128{bits};
}

u64 clamp(s128 value, const type& to) {
  const s128 most = low_bits(to.bits - to.is_signed());
  const s128 least = to.is_signed() ? -most - 1 : 0;
  if (value < least) return static_cast<u64>(least);
  return static_cast<u64>(value > most ? most : value);
}

// Between floats, .ftz concerns only the side that is f32.
modifiers seen_by(const type& format, modifiers mode) {
  mode.flush_subnormals = mode.flush_subnormals && format.bits == 32;
  return mode;
}

double float_source(const thread& t, const instruction& i, slot from, u32 lane = 0) {
  return unpack(t.get<u64>(from), *i.source_type, lane, seen_by(*i.source_type, i.mode));
}

void wrap_integer(thread& t, const instruction& i) {
  t.set(i.operand[0], extend(extend(t.get<u64>(i.operand[1]), *i.source_type), *i.result_type));
}

void clamp_integer(thread& t, const instruction& i) {
  t.set(i.operand[0], clamp(integer_source(t, i), *i.result_type));
}

void integer_to_float(thread& t, const instruction& i) {
  s128 whole = integer_source(t, i);
  if (i.result_type->bits < 64 && (whole >= s128{1} << 53 || -whole >= s128{1} << 53)) {
    // Bits that a double cannot hold become one sticky bit, so that only pack() rounds.
    whole = (whole & ~s128{0x7FF}) | (whole & 0x7FF ? 0x800 : 0);
  }
  volatile double value = 0;  // Keeps the conversion between the changes of rounding mode.
  {
    const host_rounding scope(i.mode.round);
    const volatile u64 bits = static_cast<u64>(whole);
    value = whole <= INT64_MAX ? static_cast<double>(static_cast<s64>(bits))
                               : static_cast<double>(bits);
  }
  t.set(i.operand[0], pack(value, *i.result_type, i.mode));
}

void float_to_integer(thread& t, const instruction& i) {
  const type& to = *i.result_type;
  const double value = round_to_integer(float_source(t, i, i.operand[1]), i.mode.round);
  if (std::isnan(value)) {
    const bool wide = to.bits == 64 || i.source_type->bits == 64;
    t.set(i.operand[0], wide ? extend(u64{1} << (to.bits - 1), to) : 0);
  } else {
    const double bounded = std::fmin(std::fmax(value, -0x1p64), 0x1p64);
    t.set(i.operand[0], clamp(static_cast<s128>(bounded), to));
  }
}

template <bool ToWhole>
void float_to_float(thread& t, const instruction& i) {
  const type& to = *i.result_type;
  const u64 result = join_lanes(to.lanes, to.bits, [&](u32 lane) {
    // Of two separate sources, the first goes to the upper lane.
    double value = i.source_type->lanes == 2 ? float_source(t, i, i.operand[1], lane)
                                             : float_source(t, i, i.operand[to.lanes - lane]);
    if (ToWhole) value = round_to_integer(value, i.mode.round);
    return pack(value, to, seen_by(to, i.mode));
  });
  t.set(i.operand[0], result);
}

// The variant says whether ties go away from zero. Moving an f32 outwards by far less than its last
// place changes only how a tie rounds.
void float_to_tf32(thread& t, const instruction& i) {
  const double value = t.get<float>(i.operand[1]) * (i.mode.variant ? 1 + 0x1p-40 : 1);
  t.set(i.operand[0], pack(value, tf32_format, i.mode) << (32 - tf32_format.bits));
}

void decode_convert_to_tf32(decoder& d) {
  modifiers& mode = d.out().mode;
  mode.variant = d.accept(".rna");
  if (!mode.variant) {
    mode.round = static_cast<rounding>(d.require_any({".rn", ".rz"}));
    mode.relu = d.accept(".relu");
  }
  mode.finite = d.accept(".satfinite");
  d.destination();
  d.source(d.take_type(".f32"));
  d.out().run = float_to_tf32;
}

void decode_convert(decoder& d) {
  if (d.accept(".tf32")) {
    decode_convert_to_tf32(d);
    return;
  }
  const std::string types = join({".u8 .s8 .e4m3x2 .e5m2x2 ", integer_types, " ", float_types});
  instruction& i = d.out();
  const type& to = *(i.result_type = &d.take_type(types));
  const type& from = *(i.source_type = &d.take_type(types));
  d.destination();
  for (u32 k = 0; k < to.lanes / from.lanes; ++k) d.source(from);
  i.mode.saturate = d.accept(".sat");
  if (to.is_integer() && from.is_integer()) {
    i.run = i.mode.saturate ? clamp_integer : wrap_integer;
    return;
  }

  i.mode.flush_subnormals = d.accept(".ftz");
  const std::initializer_list<std::string_view> to_whole = {".rni", ".rzi", ".rmi", ".rpi"};
  int direction = to.is_integer() ? d.require_any(to_whole) : d.accept_any(to_whole);
  if (direction >= 0) {
    i.run = to.is_integer() ? float_to_integer : float_to_float<true>;
  } else {
    direction = d.accept_any({".rn", ".rz", ".rm", ".rp"});
    i.mode.relu = d.accept(".relu");
    i.mode.finite = d.accept(".satfinite");
    i.run = from.is_integer() ? integer_to_float : float_to_float<false>;
  }
  if (direction >= 0) i.mode.round = static_cast<rounding>(direction);
}

}  // namespace

opcodes convert_opcodes() { return {{"cvt", decode_convert}}; }

}  // namespace emulator
