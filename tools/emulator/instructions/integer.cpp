// Integer arithmetic. Sums and products are formed in 64 unsigned bits, where C++ lets them wrap.
#include <limits>

#include "instructions/decoder.hpp"
#include "instructions/symbols.hpp"

namespace emulator {
namespace {

template <class T>
using widest = std::conditional_t<std::is_signed_v<T>, s128, u128>;

u64 add_wrapping(u64 a, u64 b) { return a + b; }
u64 subtract_wrapping(u64 a, u64 b) { return a - b; }
u64 negate_wrapping(u64 a) { return -a; }
u64 multiply_add_low(u64 a, u64 b, u64 c) { return a * b + c; }

template <class T>
u64 multiply_add_wide(T a, T b, u64 c) {
  return static_cast<u64>(a) * static_cast<u64>(b) + c;
}

template <class T>
u64 multiply_add_high(T a, T b, u64 c) {
  return static_cast<u64>(widest<T>{a} * b >> 8 * sizeof(T)) + c;
}

template <class T>
u64 multiply_add_24(T a, T b, u64 c) {
  const auto low_24 = [](T x) { return static_cast<T>(static_cast<u32>(x) << 8) >> 8; };
  return multiply_add_wide(low_24(a), low_24(b), c);
}

s32 saturate(s64 value) {
  if (value > INT32_MAX) return INT32_MAX;
  return value < INT32_MIN ? INT32_MIN : static_cast<s32>(value);
}

s32 add_saturating(s32 a, s32 b) { return saturate(s64{a} + b); }
s32 subtract_saturating(s32 a, s32 b) { return saturate(s64{a} - b); }

// PTX leaves the result of a division by zero unspecified, and does not trap.
template <class T>
u64 divide(T a, T b) {
  if (b == 0) return poison;
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? negate_wrapping(a)
                                                        : static_cast<u64>(a / b);
}

template <class T>
u64 remainder(T a, T b) {
  if (b == 0) return poison;
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? 0 : static_cast<u64>(a % b);
}

template <class T>
T minimum(T a, T b) {
  return b < a ? b : a;
}

template <class T>
T maximum(T a, T b) {
  return b > a ? b : a;
}

template <class T>
u64 add_distance(T a, T b, u64 c) {
  return subtract_wrapping(maximum(a, b), minimum(a, b)) + c;
}

template <class T>
u64 absolute(T a) {
  return add_distance<T>(a, 0, 0);
}

// For .relu.
template <class T, auto Operation>
T at_least_zero(T a, T b) {
  return maximum<T>(Operation(a, b), 0);
}

// For .s16x2 and .u16x2.
template <class T, auto Operation>
u64 on_both_halves(u32 a, u32 b) {
  return join_lanes(2, 16, [&](u32 half) {
    return Operation(static_cast<T>(a >> 16 * half), static_cast<T>(b >> 16 * half));
  });
}

template <class A, class B>
u32 dot_product(u32 a, u32 b, u32 c) {
  for (u32 shift = 0; shift < 32; shift += 8) {
    c += static_cast<A>(a >> shift) * static_cast<B>(b >> shift);
  }
  return c;
}

// Two 16-bit parts of a, times the lower or the upper two bytes of b.
template <class A, class B, u32 FirstBit>
u32 dot_product_of_two(u32 a, u32 b, u32 c) {
  for (u32 k = 0; k < 2; ++k) {
    c += static_cast<A>(a >> 16 * k) * static_cast<B>(b >> (FirstBit + 8 * k));
  }
  return c;
}

// Multi-word arithmetic, in which the variant is a set of these flags.
enum carry_flags : u8 { carry_in = 1, carry_out = 2, subtracts = 4, high_half = 8 };

// Operand 0 = operand 1 * operand 2 +- (operand 3 + carry).
template <class T>
void with_carry(thread& t, const instruction& i) {
  using word = std::make_unsigned_t<T>;
  const u8 flags = i.mode.variant;
  const T a = t.get<T>(i.operand[1]);
  const T b = t.get<T>(i.operand[2]);
  const u128 left = static_cast<word>(flags & high_half ? multiply_add_high(a, b, 0)
                                                        : multiply_add_wide(a, b, 0));
  const u128 right = u128{t.get<word>(i.operand[3])} + ((flags & carry_in) && t.carry);
  const u128 result = flags & subtracts ? left - right : left + right;
  t.set(i.operand[0], static_cast<word>(result));
  if (flags & carry_out) t.carry = result > std::numeric_limits<word>::max();
}

void decode_with_carry(decoder& d, int flags) {
  const bool multiplies = d.name()[0] == 'm';
  if (d.name()[0] == 's') flags |= subtracts;
  if (multiplies && d.require_any({".lo", ".hi"}) == 1) flags |= high_half;
  d.out().mode.variant = static_cast<u8>(flags);
  const type& t = d.take_type(".u32 .s32 .u64 .s64");
  d.destination();
  d.source(t);
  multiplies ? d.source(t) : d.append(d.names().constant(1));
  d.source(t);
  with_integer(t, [&](auto x) { d.out().run = with_carry<decltype(x)>; });
}

void decode_carry_in(decoder& d) {
  decode_with_carry(d, d.accept(".cc") ? carry_in | carry_out : carry_in);
}

template <auto Wrapping, auto Saturating>
void decode_sum(decoder& d) {
  if (d.accept(".cc")) {
    decode_with_carry(d, carry_out);
  } else if (d.accept(".sat")) {
    d.take_type(".s32");
    d.compute<Saturating>();
  } else if (d.accept_any({".s16x2", ".u16x2"}) >= 0) {
    d.compute<on_both_halves<u16, Wrapping>>();
  } else {
    d.take_type(integer_types);
    d.compute<Wrapping>();
  }
}

// A mul is a mad that adds zero.
void take_product_operands(decoder& d, const type& t) {
  d.destination();
  d.source(t);
  d.source(t);
  d.name()[1] == 'a' ? d.source(t) : d.append(d.names().constant(0));
}

void decode_product(decoder& d) {
  if (d.name() == "mad" && d.accept(".cc")) {
    decode_with_carry(d, carry_out);
    return;
  }
  const int part = d.require_any({".lo", ".hi", ".wide"});
  const type& t = d.take_type(part == 2 ? ".u16 .u32 .s16 .s32" : integer_types);
  take_product_operands(d, t);
  with_integer(t, [&](auto x) {
    using T = decltype(x);
    const handler parts[] = {pure<multiply_add_low>::run, pure<multiply_add_high<T>>::run,
                             pure<multiply_add_wide<T>>::run};
    d.out().run = parts[part];
  });
}

void decode_product_24(decoder& d) {
  d.require(".lo");
  const type& t = d.take_type(".u32 .s32");
  take_product_operands(d, t);
  d.out().run = t.is_signed() ? pure<multiply_add_24<s32>>::run : pure<multiply_add_24<u32>>::run;
}

void decode_typed(decoder& d) {
  with_integer(d.take_type(integer_types), [&](auto x) {
    using T = decltype(x);
    if (d.name() == "div") d.compute<divide<T>>();
    if (d.name() == "rem") d.compute<remainder<T>>();
    if (d.name() == "min") d.compute<minimum<T>>();
    if (d.name() == "max") d.compute<maximum<T>>();
    if (d.name() == "sad") d.compute<add_distance<T>>();
    if (d.name() == "abs") d.compute<absolute<T>>();
    if (d.name() == "neg") d.compute<negate_wrapping>();
  });
}

template <auto Signed, auto Unsigned, auto Signed32>
void decode_integer_extreme(decoder& d) {
  if (d.accept(".relu")) {
    if (d.require_any({".s32", ".s16x2"}) == 0) {
      d.compute<at_least_zero<s32, Signed32>>();
    } else {
      d.compute<on_both_halves<s16, at_least_zero<s16, Signed>>>();
    }
  } else if (d.accept(".s16x2")) {
    d.compute<on_both_halves<s16, Signed>>();
  } else if (d.accept(".u16x2")) {
    d.compute<on_both_halves<u16, Unsigned>>();
  } else {
    decode_typed(d);
  }
}

void decode_dot_product(decoder& d) {
  const bool a_signed = d.take_type(".u32 .s32").is_signed();
  const bool b_signed = d.take_type(".u32 .s32").is_signed();
  if (a_signed) {
    b_signed ? d.compute<dot_product<s8, s8>>() : d.compute<dot_product<s8, u8>>();
  } else {
    b_signed ? d.compute<dot_product<u8, s8>>() : d.compute<dot_product<u8, u8>>();
  }
}

template <class A, class B>
void decode_half_of_bytes(decoder& d) {
  d.require_any({".lo", ".hi"}) == 0 ? d.compute<dot_product_of_two<A, B, 0>>()
                                     : d.compute<dot_product_of_two<A, B, 16>>();
}

void decode_dot_product_of_two(decoder& d) {
  const bool a_signed = d.take_type(".u32 .s32").is_signed();
  const bool b_signed = d.take_type(".u32 .s32").is_signed();
  if (a_signed) {
    b_signed ? decode_half_of_bytes<s16, s8>(d) : decode_half_of_bytes<s16, u8>(d);
  } else {
    b_signed ? decode_half_of_bytes<u16, s8>(d) : decode_half_of_bytes<u16, u8>(d);
  }
}

}  // namespace

opcodes integer_opcodes() {
  return {
      {"add", decode_sum<add_wrapping, add_saturating>},
      {"sub", decode_sum<subtract_wrapping, subtract_saturating>},
      {"mul", decode_product},
      {"mad", decode_product},
      {"mul24", decode_product_24},
      {"mad24", decode_product_24},
      {"addc", decode_carry_in},
      {"subc", decode_carry_in},
      {"madc", decode_carry_in},
      {"div", decode_typed},
      {"rem", decode_typed},
      {"min", decode_integer_extreme<minimum<s16>, minimum<u16>, minimum<s32>>},
      {"max", decode_integer_extreme<maximum<s16>, maximum<u16>, maximum<s32>>},
      {"sad", decode_typed},
      {"abs", decode_typed},
      {"neg", decode_typed},
      {"dp2a", decode_dot_product_of_two},
      {"dp4a", decode_dot_product},
  };
}

}  // namespace emulator
