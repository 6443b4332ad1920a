// f32 and f64 arithmetic, comparisons and conversions, and the maths library, against the host's.
#include <algorithm>
#include <cfenv>
#include <cmath>

#include "harness.cuh"

namespace {

// Evaluates a function in a rounding mode. The volatiles keep it between the two switches.
template <class Function, class... Arguments>
auto rounded(int direction, Function function, Arguments... arguments) {
  std::fesetround(direction);
  const volatile auto result = function(*static_cast<volatile Arguments*>(&arguments)...);
  std::fesetround(FE_TONEAREST);
  return result;
}

const auto fused = [](auto a, auto b, auto c) { return std::fma(a, b, c); };
const auto root = [](auto a) { return std::sqrt(a); };
const auto to_float = [](auto a) { return static_cast<float>(a); };
const auto to_double = [](auto a) { return static_cast<double>(a); };

template <class Integer>
Integer saturated(long double whole, Integer for_nan) {
  using limits = std::numeric_limits<Integer>;
  if (std::isnan(whole)) return for_nan;
  return static_cast<Integer>(std::clamp<long double>(whole, limits::min(), limits::max()));
}

float flushed(float a) { return std::fpclassify(a) == FP_SUBNORMAL ? std::copysign(0.F, a) : a; }

struct within_ulps {
  int ulps;

  template <class T>
  bool operator()(T found, T expected) const {
    if (!std::isfinite(expected)) return identical{}(found, expected);
    const T step = std::abs(expected - std::nextafter(expected, T{0}));
    return std::abs(found - expected) <=
           static_cast<T>(ulps) * std::max(step, std::numeric_limits<T>::denorm_min());
  }
};

template <class T>
std::vector<T> sweep() {
  std::vector<T> values = edge_values<T>();
  for (int k = -400; k <= 400; ++k) values.push_back(static_cast<T>(std::sinh(k / 29.0)));
  return values;
}

}  // namespace

#define PTX_F32(text, ...) bits_as<float>(PTX_32(text, __VA_ARGS__))
#define BITS(x) bits_as<u32>(x)

TEST_CASE_TEMPLATE("C++ floating-point operators", T, float, double) {
  const auto values = edge_values<T>();
  CHECK_SAME(T, 2, values, a + b);
  CHECK_SAME(T, 2, values, a - b);
  CHECK_SAME(T, 2, values, a * b);
  CHECK_SAME(T, 2, values, a / b);
  CHECK_SAME(T, 1, values, 1 / a);
  CHECK_SAME(T, 3, values, std::fma(a, b, c));
  CHECK_SAME(T, 1, values, std::sqrt(a));
  CHECK_SAME(T, 1, values, -std::abs(a));
  CHECK_SAME(T, 2, values, std::copysign(a, b));
  CHECK_SAME(int, 2, values, (a < b) + 2 * !(a <= b) + 4 * (a != b) + 8 * (a >= b) + 16 * (a == b));
  CHECK_SAME(int, 1, values, std::isnan(a) + 2 * std::isinf(a) + 4 * std::isfinite(a));
  CHECK_SAME(T, 1, values, std::floor(a));
  CHECK_SAME(T, 1, values, std::ceil(a));
  CHECK_SAME(T, 1, values, std::trunc(a));
  CHECK_SAME(T, 1, values, std::rint(a));
}

TEST_CASE("directed rounding") {
  const auto floats = edge_values<float>();
  CHECK_OVER(float, 2, floats, __fadd_rd(a, b), rounded(FE_DOWNWARD, std::plus{}, a, b));
  CHECK_OVER(float, 2, floats, __fsub_ru(a, b), rounded(FE_UPWARD, std::minus{}, a, b));
  CHECK_OVER(float, 2, floats, __fmul_rz(a, b), rounded(FE_TOWARDZERO, std::multiplies{}, a, b));
  CHECK_OVER(float, 2, floats, __fdiv_ru(a, b), rounded(FE_UPWARD, std::divides{}, a, b));
  CHECK_OVER(float, 3, floats, __fmaf_rd(a, b, c), rounded(FE_DOWNWARD, fused, a, b, c));
  CHECK_OVER(float, 1, floats, __fsqrt_ru(a), rounded(FE_UPWARD, root, a));
  const auto doubles = edge_values<double>();
  CHECK_OVER(double, 2, doubles, __dadd_ru(a, b), rounded(FE_UPWARD, std::plus{}, a, b));
  CHECK_OVER(double, 2, doubles, __ddiv_rd(a, b), rounded(FE_DOWNWARD, std::divides{}, a, b));
  CHECK_OVER(double, 3, doubles, __fma_rz(a, b, c), rounded(FE_TOWARDZERO, fused, a, b, c));
  CHECK_OVER(float, 1, doubles, __double2float_ru(a), rounded(FE_UPWARD, to_float, a));
  CHECK_OVER(float, 1, doubles, __double2float_rz(a), rounded(FE_TOWARDZERO, to_float, a));
}

TEST_CASE("flushing, saturation, extremes and classes") {
  const auto values = edge_values<float>();
  CHECK_OVER(float, 2, values, PTX_F32("mul.rn.ftz.f32 %0, %1, %2;", BITS(a), BITS(b)),
             flushed(flushed(a) * flushed(b)));
  CHECK_OVER(float, 2, values, PTX_F32("div.rn.ftz.f32 %0, %1, %2;", BITS(a), BITS(b)),
             flushed(flushed(a) / flushed(b)));
  CHECK_OVER(float, 3, values, PTX_F32("fma.rn.sat.f32 %0, %1, %2, %3;", BITS(a), BITS(b), BITS(c)),
             std::fma(a, b, c) > 0 ? std::min(std::fma(a, b, c), 1.F) : 0);
  CHECK_OVER(float, 1, values, __saturatef(a), a > 0 ? std::min(a, 1.F) : 0);
  CHECK_OVER(float, 2, values, fminf(a, b),
             a == b && std::signbit(a) ? a : (a == b ? b : std::fmin(a, b)));
  CHECK_OVER(float, 2, values, fmaxf(a, b),
             a == b && std::signbit(a) ? b : (a == b ? a : std::fmax(a, b)));
  CHECK_OVER(int, 2, values, PTX_32("set.equ.ftz.u32.f32 %0, %1, %2;", BITS(a), BITS(b)),
             std::islessgreater(flushed(a), flushed(b)) ? 0 : -1);
  CHECK_OVER(int, 1, values,
             PTX_32(".reg .pred p; testp.subnormal.f32 p, %1; selp.u32 %0, 1, 0, p;", BITS(a)),
             std::fpclassify(a) == FP_SUBNORMAL);
  CHECK_OVER(float, 1, values, PTX_F32("add.f32 %0, %1, -2.5e-1;", BITS(a)), a - 0.25F);
}

#if TEST_ARCHITECTURE >= 860
TEST_CASE("extreme magnitudes, with the sign of the product") {
  const auto values = edge_values<float>();
  const auto sign = [](float a, float b) { return std::copysign(1.F, a) * std::copysign(1.F, b); };
  CHECK_OVER(float, 2, values, PTX_F32("min.xorsign.abs.f32 %0, %1, %2;", BITS(a), BITS(b)),
             sign(a, b) * std::fmin(std::abs(a), std::abs(b)));
  CHECK_OVER(float, 2, values, PTX_F32("max.NaN.xorsign.abs.f32 %0, %1, %2;", BITS(a), BITS(b)),
             std::isunordered(a, b) ? NAN : sign(a, b) * std::fmax(std::abs(a), std::abs(b)));
}
#endif

TEST_CASE("conversions between integers and floats") {
  const auto floats = edge_values<float>();
  CHECK_OVER(s32, 1, floats, __float2int_rn(a), saturated<s32>(std::rint(a), 0));
  CHECK_OVER(s32, 1, floats, __float2int_rd(a), saturated<s32>(std::floor(a), 0));
  CHECK_OVER(u32, 1, floats, __float2uint_ru(a), saturated<u32>(std::ceil(a), 0));
  CHECK_OVER(s64, 1, floats, __float2ll_rz(a), saturated<s64>(std::trunc(a), INT64_MIN));
  const auto doubles = edge_values<double>();
  CHECK_OVER(s32, 1, doubles, __double2int_rz(a), saturated<s32>(std::trunc(a), INT32_MIN));
  CHECK_OVER(u64, 1, doubles, __double2ull_rn(a), saturated<u64>(std::rint(a), 1ULL << 63));
  CHECK_SAME(float, 1, doubles, a);
  CHECK_SAME(double, 1, floats, a);

  auto wide = edge_values<u64>();
  wide.push_back(0x4000'0040'0000'0001);  // A tie for f32, if it is first rounded to f64.
  CHECK_SAME(float, 1, wide, a);
  CHECK_SAME(float, 1, wide, static_cast<s64>(-a));
  CHECK_SAME(double, 1, wide, a);
  CHECK_OVER(double, 1, wide, __ull2double_ru(a), rounded(FE_UPWARD, to_double, a));
  CHECK_OVER(float, 1, edge_values<s64>(), __ll2float_rd(a), rounded(FE_DOWNWARD, to_float, a));
  CHECK_OVER(float, 1, edge_values<s32>(), __int2float_rz(a), rounded(FE_TOWARDZERO, to_float, a));
}

// The bounds are those of the CUDA C++ Programming Guide, plus one for the host's own error.
#define CHECK_MATHS(T, ulps, device_function, ...)                   \
  check_over<T, 1>(                                                  \
      sweep<T>(), [] __device__(T a) { return device_function(a); }, \
      [](double a) { return __VA_ARGS__; }, within_ulps{(ulps) + 1})

TEST_CASE("the maths library") {
  CHECK_MATHS(float, 2, expf, std::exp(a));
  CHECK_MATHS(float, 1, expm1f, std::expm1(a));
  CHECK_MATHS(float, 1, logf, std::log(a));
  CHECK_MATHS(float, 1, log2f, std::log2(a));
  CHECK_MATHS(float, 1, log1pf, std::log1p(a));
  CHECK_MATHS(float, 2, rsqrtf, 1 / std::sqrt(a));
  CHECK_MATHS(float, 2, sinf, std::sin(a));
  CHECK_MATHS(float, 2, tanhf, std::tanh(a));
  CHECK_MATHS(float, 2, erff, std::erf(a));
  CHECK_MATHS(double, 1, exp, std::exp(a));
  CHECK_MATHS(double, 1, log, std::log(a));
  CHECK_MATHS(double, 2, cos, std::cos(a));
  CHECK_MATHS(double, 1, rsqrt, 1 / std::sqrt(a));
  check_over<float, 2>(
      edge_values<float>(), [] __device__(float a, float b) { return powf(a, b); },
      [](double a, double b) { return std::pow(a, b); }, within_ulps{5});
}
