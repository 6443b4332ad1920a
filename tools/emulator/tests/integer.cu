// Integer arithmetic, logic, bit fields, comparisons and conversions, against the host's.
#include <algorithm>

#include "harness.cuh"

namespace {

using u128 = __uint128_t;
using s128 = __int128_t;

u32 bit(u64 value, u32 position) { return position < 64 ? value >> position & 1 : 0; }

// Builds a word one bit at a time, as the PTX manual defines its bit-field instructions.
template <class Rule>
u32 from_bits(Rule rule) {
  u32 word = 0;
  for (u32 k = 0; k < 32; ++k) word |= static_cast<u32>(rule(k) ? 1 : 0) << k;
  return word;
}

int leading_zeros(u64 value, int width) {
  for (; value != 0; value >>= 1) --width;
  return width;
}

template <class A, class B>
u32 dot(u32 a, u32 b, u32 sum) {
  for (int k = 0; k < 32; k += 8) sum += static_cast<A>(a >> k) * static_cast<B>(b >> k);
  return sum;
}

template <class T>
__host__ __device__ bool divisible(T a, T b) {
  return b != 0 && (b != static_cast<T>(-1) || a == 1);
}

}  // namespace

TEST_CASE_TEMPLATE("C++ integer operators", T, s16, u16, s32, u32, s64, u64) {
  const auto values = edge_values<T>();
  CHECK_SAME(T, 3, values, static_cast<u64>(a) * b + c);
  CHECK_SAME(T, 3, values, (static_cast<u64>(a) - b) ^ -static_cast<u64>(c));
  CHECK_SAME(T, 2, values, divisible(a, b) ? a / b : 0);
  CHECK_SAME(T, 2, values, divisible(a, b) ? a % b : 0);
  CHECK_SAME(T, 3, values, (a & ~b) | c);
  CHECK_SAME(T, 2, values, (a >> (b & 15)) ^ (static_cast<u64>(a) << (b & 15)));
  CHECK_SAME(T, 3, values, a < b ? (b < c ? c : b) : (a < c ? a : c));
  CHECK_SAME(int, 2, values, (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a > b));
  CHECK_SAME(s64, 1, values, static_cast<s8>(a) + static_cast<u8>(a) + static_cast<s16>(a));
}

TEST_CASE("high, wide and 24-bit products") {
  CHECK_OVER(u32, 2, edge_values<u32>(), __umulhi(a, b), u64{a} * b >> 32);
  CHECK_OVER(s32, 2, edge_values<s32>(), __mulhi(a, b), s64{a} * b >> 32);
  CHECK_OVER(u64, 2, edge_values<u64>(), __umul64hi(a, b), u128{a} * b >> 64);
  CHECK_OVER(s64, 2, edge_values<s64>(), __mul64hi(a, b), s128{a} * b >> 64);
  CHECK_SAME(s64, 3, edge_values<s32>(), s64{a} * b + c);
  CHECK_SAME(u64, 2, edge_values<u32>(), u64{a} * b);
  CHECK_OVER(u32, 2, edge_values<u32>(), __umul24(a, b), (a & 0xFFFFFF) * (b & 0xFFFFFF));
  CHECK_OVER(s32, 2, edge_values<u32>(), __mul24(a, b),
             s64{static_cast<s32>(a << 8) >> 8} * (static_cast<s32>(b << 8) >> 8));
}

TEST_CASE("saturation, distance and dot products") {
  const auto values = edge_values<s32>();
  CHECK_OVER(s32, 2, values, PTX_32("add.sat.s32 %0, %1, %2;", a, b),
             std::clamp<s64>(s64{a} + b, INT32_MIN, INT32_MAX));
  CHECK_OVER(s32, 2, values, PTX_32("sub.sat.s32 %0, %1, %2;", a, b),
             std::clamp<s64>(s64{a} - b, INT32_MIN, INT32_MAX));
  CHECK_OVER(s32, 1, values, PTX_32("cvt.sat.s8.s32 %0, %1;", a), std::clamp(a, -128, 127));
  CHECK_OVER(s32, 1, values, PTX_32("cvt.sat.u16.s32 %0, %1;", a), std::clamp(a, 0, 65535));
  CHECK_OVER(u32, 1, values, PTX_32("abs.s32 %0, %1;", a), std::abs(s64{a}));
  CHECK_OVER(u32, 3, values, __sad(a, b, c), std::abs(s64{a} - b) + c);
  CHECK_OVER(u32, 3, values, __dp4a(a, b, c), dot<s8, s8>(a, b, c));
  CHECK_OVER(u32, 3, edge_values<u32>(), __dp4a(a, b, c), dot<u8, u8>(a, b, c));
  CHECK_OVER(u32, 3, values, PTX_32("dp4a.s32.u32 %0, %1, %2, %3;", a, b, c), dot<s8, u8>(a, b, c));
  CHECK_OVER(u32, 3, values, __dp2a_lo(a, b, c), s64{c} + s16(a) * s8(b) + (a >> 16) * s8(b >> 8));
  CHECK_OVER(u32, 3, edge_values<u32>(), PTX_32("dp2a.hi.u32.s32 %0, %1, %2, %3;", a, b, c),
             s64{c} + u16(a) * s8(b >> 16) + u16(a >> 16) * s8(b >> 24));
}

#if TEST_ARCHITECTURE >= 900
TEST_CASE("pairs of 16-bit integers, and extremes that stop at zero") {
  const auto values = edge_values<u32>();
  const auto halves = [](u32 high, u32 low) { return high << 16 | (low & 0xFFFF); };
  CHECK_OVER(u32, 2, values, PTX_32("add.s16x2 %0, %1, %2;", a, b),
             halves((a >> 16) + (b >> 16), a + b));
  CHECK_OVER(u32, 2, values, PTX_32("min.s16x2 %0, %1, %2;", a, b),
             halves(std::min(s16(a >> 16), s16(b >> 16)), std::min(s16(a), s16(b))));
  CHECK_OVER(u32, 2, values, PTX_32("max.u16x2 %0, %1, %2;", a, b),
             halves(std::max(a >> 16, b >> 16), std::max(u16(a), u16(b))));
  CHECK_OVER(
      u32, 2, values, PTX_32("max.relu.s16x2 %0, %1, %2;", a, b),
      halves(std::max({s16(a >> 16), s16(b >> 16), s16{0}}), std::max({s16(a), s16(b), s16{0}})));
  CHECK_OVER(s32, 2, edge_values<s32>(), PTX_32("min.relu.s32 %0, %1, %2;", a, b),
             std::max(std::min(a, b), 0));
}
#endif

TEST_CASE("a register may share its name with a range of registers") {
  CHECK_OVER(
      u32, 1, edge_values<u32>(),
      PTX_32(
          ".reg .b32 a; .reg .b16 a<2>; not.b32 a, %1; mov.b32 {a0, a1}, a; mov.b32 %0, {a1, a0};",
          a),
      ~a << 16 | ~a >> 16);
}

TEST_CASE("carries and borrows") {
  const auto values = edge_values<u32>();
  CHECK_OVER(u32, 3, values,
             PTX_32(".reg .u32 t; add.cc.u32 t, %1, %2; addc.cc.u32 t, %3, 0; addc.u32 %0, t, 0;",
                    a, b, c),
             (u64{c} + (a + b < a)) % 0x1'0000'0000 + (c == ~0U && a + b < a));
  CHECK_OVER(u32, 3, values,
             PTX_32(".reg .u32 t; sub.cc.u32 t, %1, %2; subc.u32 %0, %3, 1;", a, b, c),
             c - 1 - (a < b));
  CHECK_OVER(
      u32, 3, values,
      PTX_32(".reg .u32 t; mad.lo.cc.u32 t, %1, %2, %3; madc.hi.u32 %0, %1, %2, 0;", a, b, c),
      (u64{a} * b + c) >> 32);
  CHECK_SAME(u64, 3, edge_values<u64>(), (u128{a} * b - (u128{c} << 3)) >> 60);
}

TEST_CASE("shifts by the whole width or more") {
  const auto values = edge_values<u32>();
  CHECK_OVER(u32, 2, values, PTX_32("shl.b32 %0, %1, %2;", a, b), b < 32 ? a << b : 0);
  CHECK_OVER(u32, 2, values, PTX_32("shr.u32 %0, %1, %2;", a, b), b < 32 ? a >> b : 0);
  CHECK_OVER(u32, 2, values, PTX_32("shr.s32 %0, %1, %2;", a, b),
             static_cast<s32>(a) >> std::min(b, 31U));
  CHECK_OVER(u32, 3, values, __funnelshift_l(a, b, c), (u64{b} << 32 | a) << c % 32 >> 32);
  CHECK_OVER(u32, 3, values, __funnelshift_r(a, b, c), (u64{b} << 32 | a) >> c % 32);
  CHECK_OVER(u32, 3, values, __funnelshift_lc(a, b, c),
             (u64{b} << 32 | a) << std::min(c, 32U) >> 32);
  CHECK_OVER(u32, 3, values, __funnelshift_rc(a, b, c), (u64{b} << 32 | a) >> std::min(c, 32U));
}

TEST_CASE("counting, finding and reversing bits") {
  const auto values = edge_values<u32>();
  CHECK_OVER(int, 1, values, __popc(a), __builtin_popcount(a));
  CHECK_OVER(int, 1, values, __clz(a), leading_zeros(a, 32));
  CHECK_OVER(int, 1, values, __ffs(a), __builtin_ffs(a));
  CHECK_OVER(u32, 1, values, __brev(a), from_bits([=](u32 k) { return bit(a, 31 - k); }));
  CHECK_OVER(int, 1, values, PTX_32("bfind.s32 %0, %1;", a),
             31 - leading_zeros(a >> 31 ? ~a : a, 32));
  CHECK_OVER(int, 1, values, PTX_32("bfind.shiftamt.u32 %0, %1;", a),
             a ? leading_zeros(a, 32) : -1);
  CHECK_OVER(int, 1, edge_values<u64>(), __popcll(a), __builtin_popcountll(a));
  CHECK_OVER(int, 1, edge_values<u64>(), __clzll(a), leading_zeros(a, 64));
  CHECK_OVER(u32, 1, edge_values<u64>(), __brevll(a),
             from_bits([=](u32 k) { return bit(a, 63 - k); }));
}

TEST_CASE("bit fields, byte permutation and three-way logic") {
  const auto values = edge_values<u32>();
  CHECK_OVER(u32, 3, values, PTX_32("bfe.u32 %0, %1, %2, %3;", a, b % 256, c % 256),
             from_bits([=](u32 k) { return k < c % 256 && bit(a, b % 256 + k); }));
  CHECK_OVER(u32, 3, values, PTX_32("bfe.s32 %0, %1, %2, %3;", a, b % 256, c % 256),
             from_bits([=](u32 k) {
               return c % 256 != 0 && bit(a, std::min(b % 256 + std::min(k, c % 256 - 1), 31U));
             }));
  CHECK_OVER(
      u32, 3, values, PTX_32("bfi.b32 %0, %1, 0x55555555, %2, %3;", a, b % 256, c % 256),
      from_bits([=](u32 k) { return k - b % 256 < c % 256 ? bit(a, k - b % 256) : ~k & 1; }));
  CHECK_OVER(u32, 2, values, PTX_32("bmsk.clamp.b32 %0, %1, %2;", a, b),
             from_bits([=](u32 k) { return k >= a && k - a < b; }));
  CHECK_OVER(u32, 3, values, PTX_32("prmt.b32 %0, %1, %2, %3;", a, b, c), from_bits([=](u32 k) {
               const u32 selector = c >> k / 8 * 4;
               return bit(u64{b} << 32 | a, selector % 8 * 8 + (selector & 8 ? 7 : k % 8));
             }));
  CHECK_OVER(u32, 3, values, PTX_32("lop3.b32 %0, %1, %2, %3, 0x1A;", a, b, c), ((a & b) | c) ^ a);
}

TEST_CASE("predicates and vector moves") {
  const auto values = edge_values<s32>();
  CHECK_OVER(int, 3, values,
             PTX_32(".reg .pred p, q, r; setp.ne.s32 r, %3, 0; setp.lt.and.s32 p|q, %1, %2, !r;"
                    "selp.u32 %0, 1, 0, p; @q add.u32 %0, %0, 2;",
                    a, b, c),
             c != 0 ? 0 : 2 - (a < b));
  CHECK_OVER(int, 2, values,
             PTX_32(".reg .pred p, q; setp.hs.u32 p, %1, %2; setp.gt.xor.s32 q, %1, %2, p;"
                    "not.pred q, q; selp.u32 %0, 0, 1, q;",
                    a, b),
             (static_cast<u32>(a) >= static_cast<u32>(b)) != (a > b));
  CHECK_OVER(int, 2, values, PTX_32("set.le.u32.s32 %0, %1, %2;", a, b), a <= b ? -1 : 0);
  CHECK_OVER(u32, 1, edge_values<u32>(),
             PTX_32(".reg .b16 l, h; mov.b32 {l, h}, %1; mov.b32 %0, {h, l};", a),
             a << 16 | a >> 16);
}
