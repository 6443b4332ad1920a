// Logic, shifts and bit fields.
#include "instructions/decoder.hpp"

namespace emulator {
namespace {

template <class T>
constexpr u32 width = 8 * sizeof(T);

template <class T>
u64 zero_extend(T a) {
  return static_cast<std::make_unsigned_t<T>>(a);
}

u64 bit_and(u64 a, u64 b) { return a & b; }
u64 bit_or(u64 a, u64 b) { return a | b; }
u64 bit_xor(u64 a, u64 b) { return a ^ b; }
u64 bit_not(u64 a) { return ~a; }
bool logical_not(bool a) { return !a; }

u32 look_up_table(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (u32 row = 0; row < 8; ++row) {
    if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  }
  return result;
}

// Unlike C++, PTX defines a shift by the whole width or more.
u64 shift_left(u64 a, u32 count) { return count < 64 ? a << count : 0; }

template <class T>
T shift_right(T a, u32 count) {
  if (count < width<T>) return static_cast<T>(a >> count);
  return std::is_signed_v<T> ? static_cast<T>(a >> (width<T> - 1)) : 0;
}

template <bool Left, bool Clamp>
u32 funnel_shift(u32 low, u32 high, u32 count) {
  const u32 n = Clamp && count >= 32 ? 32 : count % 32;
  return static_cast<u32>((u64{high} << 32 | low) >> (Left ? 32 - n : n));
}

template <class T>
u32 count_ones(T a) {
  return __builtin_popcountll(zero_extend(a));
}

template <class T>
u32 count_leading_zeros(T a) {
  return a == 0 ? width<T> : __builtin_clzll(zero_extend(a)) - (64 - width<T>);
}

template <class T>
u64 reverse(T a) {
  u64 result = 0;
  for (u32 bit = 0; bit < width<T>; ++bit) result = result << 1 | (zero_extend(a) >> bit & 1);
  return result;
}

template <class T, bool AsShift>
u32 find_highest(T a) {
  const bool negative = std::is_signed_v<T> && zero_extend(a) >> (width<T> - 1);
  const u32 zeros = count_leading_zeros(negative ? static_cast<T>(~a) : a);
  if (zeros == width<T>) return ~0U;
  return AsShift ? zeros : width<T> - 1 - zeros;
}

template <class T>
u64 extract_field(T a, u8 position, u8 length) {
  if (length == 0) return 0;
  const u64 field = static_cast<u64>(shift_right(a, position)) & low_bits(length);
  const bool negative = std::is_signed_v<T> && (shift_right(a, position + length - 1U) & 1);
  return negative ? field | ~low_bits(length) : field;
}

u64 insert_field(u64 field, u64 into, u8 position, u8 length) {
  const u64 mask = shift_left(low_bits(length), position);
  return (into & ~mask) | (shift_left(field, position) & mask);
}

template <bool Clamp>
u32 make_mask(u32 position, u32 length) {
  const auto limit = [](u32 n) { return Clamp && n >= 32 ? 32 : n % 32; };
  return static_cast<u32>(low_bits(limit(length)) << limit(position));
}

u32 permute(u32 a, u32 b, u32 selectors) {
  u32 result = 0;
  for (u32 k = 0; k < 4; ++k) {
    const u32 selector = selectors >> 4 * k;
    u32 byte = static_cast<u8>((u64{b} << 32 | a) >> 8 * (selector & 7));
    if (selector & 8) byte = byte & 0x80 ? 0xFF : 0;
    result |= byte << 8 * k;
  }
  return result;
}

template <auto Function>
void decode_logic(decoder& d) {
  const type& t = d.take_type(".pred .b16 .b32 .b64");
  d.destination();
  d.source(t);
  d.source(t);
  d.out().run = pure<Function>::run;
}

void decode_not(decoder& d) {
  const bool is_predicate = d.take_type(".pred .b16 .b32 .b64").kind == type_kind::predicate;
  is_predicate ? d.compute<logical_not>() : d.compute<bit_not>();
}

template <auto Function>
void decode_b32(decoder& d) {
  d.take_type(".b32");
  d.compute<Function>();
}

template <auto Function>
void decode_any_width(decoder& d) {
  d.take_type(".b16 .b32 .b64");
  d.compute<Function>();
}

template <auto Narrow, auto Wide>
void decode_b32_or_b64(decoder& d) {
  d.take_type(".b32 .b64").bits == 32 ? d.compute<Narrow>() : d.compute<Wide>();
}

void decode_shift_right(decoder& d) {
  with_integer(d.take_type(join({".b16 .b32 .b64 ", integer_types})),
               [&](auto x) { d.compute<shift_right<decltype(x)>>(); });
}

template <auto Wrapping, auto Clamping>
void decode_wrap_or_clamp(decoder& d) {
  d.require_any({".wrap", ".clamp"}) == 0 ? decode_b32<Wrapping>(d) : decode_b32<Clamping>(d);
}

void decode_funnel_shift(decoder& d) {
  if (d.require_any({".l", ".r"}) == 0) {
    decode_wrap_or_clamp<funnel_shift<true, false>, funnel_shift<true, true>>(d);
  } else {
    decode_wrap_or_clamp<funnel_shift<false, false>, funnel_shift<false, true>>(d);
  }
}

void decode_find(decoder& d) {
  with_integer(d.take_type(".u32 .s32 .u64 .s64"), [&](auto x) {
    using T = decltype(x);
    d.accept(".shiftamt") ? d.compute<find_highest<T, true>>()
                          : d.compute<find_highest<T, false>>();
  });
}

void decode_extract(decoder& d) {
  with_integer(d.take_type(".u32 .s32 .u64 .s64"),
               [&](auto x) { d.compute<extract_field<decltype(x)>>(); });
}

}  // namespace

opcodes bit_opcodes() {
  return {
      {"and", decode_logic<bit_and>},
      {"or", decode_logic<bit_or>},
      {"xor", decode_logic<bit_xor>},
      {"not", decode_not},
      {"lop3", decode_b32<look_up_table>},
      {"shl", decode_any_width<shift_left>},
      {"shr", decode_shift_right},
      {"shf", decode_funnel_shift},
      {"popc", decode_b32_or_b64<count_ones<u32>, count_ones<u64>>},
      {"clz", decode_b32_or_b64<count_leading_zeros<u32>, count_leading_zeros<u64>>},
      {"brev", decode_b32_or_b64<reverse<u32>, reverse<u64>>},
      {"bfind", decode_find},
      {"bfe", decode_extract},
      {"bfi", decode_any_width<insert_field>},
      {"bmsk", decode_wrap_or_clamp<make_mask<false>, make_mask<true>>},
      {"prmt", decode_b32<permute>},
  };
}

}  // namespace emulator
