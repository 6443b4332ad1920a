// f16, bf16 and fp8. The reference is the software implementation that NVIDIA's headers give hosts.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cmath>

#include "harness.cuh"

namespace {

template <class T>
std::vector<T> every_value(int step = 1) {
  return tabulate(65536 / step, [=](int k) { return bits_as<T>(static_cast<u16>(k * step)); });
}

template <class T>
std::vector<T> narrow_edge_values() {
  std::vector<T> values;
  for (const float value : edge_values<float>()) values.emplace_back(value);
  for (const u16 bits :
       std::initializer_list<u16>{0x0001, 0x03FF, 0x3C01, 0x3F81, 0x7BFF, 0xFF7F}) {
    values.push_back(bits_as<T>(bits));
  }
  return values;
}

// Floats on, just below and just above the ties of every narrower format.
std::vector<float> near_ties() {
  std::vector<float> values = edge_values<float>();
  for (u64 bits = 0x1000; bits <= UINT32_MAX; bits += bits % 7 == 0 ? 0x1F'F000 : 0x7'D000) {
    for (const int nudge : {-1, 0, 1})
      values.push_back(bits_as<float>(static_cast<u32>(bits + nudge)));
  }
  for (int k = -2100; k <= 2100; ++k)
    values.push_back(std::ldexp(static_cast<float>(k), k % 23 - 14));
  return values;
}

__host__ __device__ __half2 pair(__half a, __half b) { return {a, b}; }
__host__ __device__ __nv_bfloat162 pair(__nv_bfloat16 a, __nv_bfloat16 b) { return {a, b}; }

// Both lanes as one comparable number, with every NaN alike.
template <class Pair>
__host__ __device__ u64 lanes(Pair p) {
  const float x = p.x;
  const float y = p.y;
  return u64{std::isnan(x) ? 1 : bits_as<u32>(x)} << 32 | (std::isnan(y) ? 1 : bits_as<u32>(y));
}

}  // namespace

TEST_CASE_TEMPLATE("conversions to and from 16-bit floats", T, __half, __nv_bfloat16) {
  CHECK_SAME(float, 1, every_value<T>(), a);
  CHECK_SAME(int, 1, every_value<T>(7), a);
  CHECK_SAME(u16, 1, every_value<T>(7), a);
  CHECK_SAME(s64, 1, every_value<T>(7), a);
  CHECK_SAME(float, 1, near_ties(), T(a));
  CHECK_SAME(float, 1, near_ties(), T(a * (1 + 0x1p-40)));
  CHECK_SAME(float, 1, edge_values<s32>(), T(a));
  CHECK_SAME(float, 1, edge_values<u64>(), T(a));
}

TEST_CASE("directed and paired conversions") {
  const auto values = near_ties();
  CHECK_SAME(float, 1, values, __float2half_rz(a));
  CHECK_SAME(float, 1, values, __float2half_rd(a));
  CHECK_SAME(float, 1, values, __float2half_ru(a));
  CHECK_SAME(float, 1, values, __float2bfloat16_rz(a));
  CHECK_SAME(float, 1, values, __float2bfloat16_ru(a));
  CHECK_SAME(u64, 2, edge_values<float>(), lanes(__floats2half2_rn(a, b)));
  CHECK_SAME(u64, 2, edge_values<float>(), lanes(__floats2bfloat162_rn(a, b)));
  CHECK_OVER(float, 1, every_value<__half>(7), hrint(a), std::rint(static_cast<float>(a)));
}

TEST_CASE_TEMPLATE("arithmetic on 16-bit floats", T, __half, __nv_bfloat16) {
  const auto values = narrow_edge_values<T>();
  CHECK_SAME(float, 2, values, a + b);
  CHECK_SAME(float, 2, values, a* b);
  CHECK_SAME(float, 2, values, a / b);
  CHECK_SAME(float, 2, values, __hmax(a, -b));
  CHECK_SAME(float, 1, values, __habs(a));
#if TEST_ARCHITECTURE >= 800
  // The headers' software version of __hmin_nan does not put -0 below +0 as they document.
  CHECK_OVER(float, 2, values, __hmin_nan(a, b),
             __hisnan(a) || __hisnan(b) ? T(NAN) : __hmin(a, b));
#endif
  CHECK_SAME(int, 2, values, (a < b) + 2 * (a == b) + 4 * __hgeu(a, b) + 8 * __hisnan(a));
  CHECK_SAME(u64, 3, values, lanes(pair(a, b) - pair(c, a)));
  CHECK_SAME(u64, 3, values, lanes(__hmul2_sat(pair(a, b), pair(c, a))));
  CHECK_SAME(u64, 3, values, lanes(__hle2(pair(a, b), pair(c, a))));
  CHECK_SAME(u32, 3, values, __hgt2_mask(pair(a, b), pair(c, a)));
}

TEST_CASE("a fused multiply-add of 16-bit floats rounds once") {
  CHECK_OVER(float, 3, narrow_edge_values<__half>(), __hfma(a, b, c),
             __double2half(std::fma(double{__half2float(a)}, __half2float(b), __half2float(c))));
#if TEST_ARCHITECTURE >= 800
  // 3 * 87 = 261 lies halfway between two bf16 values, so an addend far below a double's last place
  // decides the result.
  const std::vector<__nv_bfloat16> addends{0x1p-100F, -0x1p-100F};
  CHECK_OVER(float, 1, addends, __hfma(__nv_bfloat16(3), __nv_bfloat16(87), a),
             static_cast<float>(a) > 0 ? 262 : 260);
  CHECK_OVER(float, 1, (std::vector<__half>{-9.F, 2.F}), __hfma_relu(a, __half(2), a),
             std::fmax(3 * static_cast<float>(a), 0));
#endif
}

TEST_CASE_TEMPLATE("fp8", T, __nv_fp8_e4m3, __nv_fp8_e5m2) {
  const auto bytes = tabulate(256, [](int k) { return bits_as<T>(static_cast<u8>(k)); });
  CHECK_SAME(float, 1, bytes, a);
  CHECK_SAME(float, 1, near_ties(), T(a));
  CHECK_SAME(float, 1, every_value<__half>(3), T(a));
}

TEST_CASE("pairs of fp8") {
  CHECK_SAME(u64, 2, edge_values<float>(),
             lanes(static_cast<__half2>(__nv_fp8x2_e4m3(make_float2(a, b)))));
}

#if TEST_ARCHITECTURE >= 900
TEST_CASE("conversions to tf32") {
  std::vector<u32> values;
  for (const float value : near_ties()) {
    if (std::isfinite(value)) values.push_back(bits_as<u32>(value));
  }
  constexpr u32 kept = ~0x1FFFU;
  CHECK_OVER(u32, 1, values, PTX_32("cvt.rna.tf32.f32 %0, %1;", a) & kept, (a + 0x1000) & kept);
  CHECK_OVER(u32, 1, values, PTX_32("cvt.rn.tf32.f32 %0, %1;", a) & kept,
             (a + 0xFFF + (a >> 13 & 1)) & kept);
  CHECK_OVER(float, 1, values,
             bits_as<float>(PTX_32("cvt.rz.relu.tf32.f32 %0, %1;", a) & kept) + 0.F,
             a >> 31 ? 0 : bits_as<float>(a & kept));
  CHECK_OVER(u32, 1, (std::vector<u32>{0x7F7F'FFFF, 0xFF80'0000}),
             PTX_32("cvt.rna.satfinite.tf32.f32 %0, %1;", a) & kept, (a & 1U << 31) | 0x7F7F'E000);
}
#endif
