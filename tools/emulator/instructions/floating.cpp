// Floating-point arithmetic. Every format is computed in double and rounded once more, which gives
// the correctly rounded result; plain f32 and f64 sums and products take a shorter way.
#include <cfloat>
#include <cmath>

#include "instructions/decoder.hpp"
#include "instructions/float_format.hpp"

namespace emulator {
namespace {

template <class T>
T add(T a, T b) {
  return a + b;
}

template <class T>
T subtract(T a, T b) {
  return a - b;
}

template <class T>
T multiply(T a, T b) {
  return a * b;
}

template <class T>
T fuse(T a, T b, T c) {
  return std::fma(a, b, c);
}

// For narrow formats, where a * b is exact. An inexact sum is given an odd last bit, so that the
// second rounding cannot mistake it for a tie.
double fuse_to_odd(double a, double b, double c) {
  const double product = a * b;
  const double sum = product + c;
  const double share = sum - product;
  const double error = (product - (sum - share)) + (c - share);
  if (!std::isfinite(sum) || error == 0 || bit_cast<u64>(sum) % 2 == 1) return sum;
  return std::nextafter(sum, std::copysign(HUGE_VAL, error));
}

double divide(double a, double b) { return a / b; }
double divide_fast(double a, double b) { return a * (std::abs(b) > 0x1p126 ? 0 / b : 1 / b); }
double reciprocal(double a) { return 1 / a; }
double root(double a) { return std::sqrt(a); }
double reciprocal_root(double a) { return 1 / std::sqrt(a); }
double power_of_two(double a) { return std::exp2(a); }
double logarithm(double a) { return std::log2(a); }
double sine(double a) { return std::sin(a); }
double cosine(double a) { return std::cos(a); }
double hyperbolic_tangent(double a) { return std::tanh(a); }
double negate(double a) { return -a; }
double absolute(double a) { return std::abs(a); }

template <bool Largest, bool KeepNan>
double extreme(double a, double b) {
  if (std::isnan(a)) return KeepNan ? a : b;
  if (std::isnan(b)) return KeepNan ? b : a;
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  return a_is_less == Largest ? b : a;
}

// The .xorsign.abs form: the extreme magnitude, with the sign that a product would have.
template <bool Largest, bool KeepNan>
double extreme_magnitude(double a, double b) {
  const double magnitude = extreme<Largest, KeepNan>(std::abs(a), std::abs(b));
  return std::signbit(a) == std::signbit(b) ? magnitude : -magnitude;
}

template <bool Largest, bool KeepNan>
double extreme_of_three(double a, double b, double c) {
  return extreme<Largest, KeepNan>(extreme<Largest, KeepNan>(a, b), c);
}

template <class T>
T copy_sign(T from, T to) {
  constexpr T sign = T{1} << (8 * sizeof(T) - 1);
  return (from & sign) | (to & ~sign);
}

template <class... Doubles, std::size_t... Index>
void run_lanes(thread& t, const instruction& i, double (*operation)(Doubles...),
               std::index_sequence<Index...>) {
  const type& format = *i.result_type;
  const u64 result = join_lanes(format.lanes, format.bits, [&](u32 lane) {
    volatile double value = 0;  // Keeps the operation between the changes of rounding mode.
    {
      const host_rounding scope(i.mode.round);
      value = operation(unpack(t.get<u64>(i.operand[Index + 1]), format, lane, i.mode)...);
    }
    return pack(value, format, i.mode);
  });
  t.set(i.operand[0], result);
}

float flush(float a) { return std::abs(a) < FLT_MIN ? std::copysign(0.F, a) : a; }

// The f32 operation under .ftz, which --use_fast_math puts on nearly every instruction.
template <auto Operation, class... Floats>
float flushing(Floats... operands) {
  return flush(Operation(flush(operands)...));
}

template <auto Operation, class... Floats>
handler flushing_handler(float (*)(Floats...)) {
  return pure<flushing<Operation, Floats...>>::run;
}

template <class... Doubles>
constexpr std::size_t arity(double (*)(Doubles...)) {
  return sizeof...(Doubles);
}

template <auto Operation>
void in_any_format(decoder& d, const type& format) {
  d.out().result_type = &format;
  d.out().mode.flush_subnormals = d.accept(".ftz");
  d.destination();
  for (std::size_t k = 0; k < arity(Operation); ++k) d.source(format);
  d.out().run = [](thread& t, const instruction& i) {
    run_lanes(t, i, Operation, std::make_index_sequence<arity(Operation)>{});
  };
}

bool take_rounding(decoder& d) {
  const int direction = d.accept_any({".rn", ".rz", ".rm", ".rp"});
  if (direction >= 0) d.out().mode.round = static_cast<rounding>(direction);
  return direction >= 0;
}

template <auto Single, auto Double, auto Narrow = Double>
void decode_arithmetic(decoder& d) {
  modifiers& mode = d.out().mode;
  const type& format = d.take_type(join({float_types, " .f32x2"}));
  take_rounding(d);
  mode.saturate = d.accept(".sat");
  mode.relu = d.accept(".relu");
  const bool nearest = mode.round == rounding::nearest;
  // Rounding twice in one direction is harmless; only to-nearest needs the narrow form.
  format.bits < 64 && nearest ? in_any_format<Narrow>(d, format) : in_any_format<Double>(d, format);
  if (!nearest || mode.saturate || mode.relu || format.lanes > 1) return;
  if (format.bits == 32) {
    d.out().run = mode.flush_subnormals ? flushing_handler<Single>(Single) : pure<Single>::run;
  }
  if (format.bits == 64) d.out().run = pure<Double>::run;
}

// The .approx forms are computed as exactly as the others, which is within their stated error.
template <auto Operation, auto Approximation = Operation>
void decode_rounded(decoder& d) {
  const type& format = d.take_type(".f32 .f64");
  if (d.accept(".approx")) {
    in_any_format<Approximation>(d, format);
  } else {
    if (!take_rounding(d)) d.require(".full");
    in_any_format<Operation>(d, format);
  }
}

template <auto Operation>
void decode_exact(decoder& d) {
  in_any_format<Operation>(d, d.take_type(float_types));
}

template <auto Operation>
void decode_approximate(decoder& d) {
  d.require(".approx");
  decode_exact<Operation>(d);
}

template <bool Largest, bool KeepNan>
void decode_extreme_form(decoder& d) {
  if (d.accept(".xorsign")) {
    d.require(".abs");
    decode_exact<extreme_magnitude<Largest, KeepNan>>(d);
  } else if (d.operands_left() == 4) {
    decode_exact<extreme_of_three<Largest, KeepNan>>(d);
  } else {
    decode_exact<extreme<Largest, KeepNan>>(d);
  }
}

template <bool Largest>
void decode_extreme(decoder& d) {
  d.accept(".NaN") ? decode_extreme_form<Largest, true>(d) : decode_extreme_form<Largest, false>(d);
}

void decode_copy_sign(decoder& d) {
  d.take_type(".f32 .f64").bits == 32 ? d.compute<copy_sign<u32>>() : d.compute<copy_sign<u64>>();
}

}  // namespace

opcodes float_opcodes() {
  return {
      {"add.f", decode_arithmetic<add<float>, add<double>>},
      {"sub.f", decode_arithmetic<subtract<float>, subtract<double>>},
      {"mul.f", decode_arithmetic<multiply<float>, multiply<double>>},
      {"mad.f", decode_arithmetic<fuse<float>, fuse<double>, fuse_to_odd>},
      {"fma", decode_arithmetic<fuse<float>, fuse<double>, fuse_to_odd>},
      {"div.f", decode_rounded<divide, divide_fast>},
      {"rcp", decode_rounded<reciprocal>},
      {"sqrt", decode_rounded<root>},
      {"rsqrt", decode_approximate<reciprocal_root>},
      {"ex2", decode_approximate<power_of_two>},
      {"lg2", decode_approximate<logarithm>},
      {"sin", decode_approximate<sine>},
      {"cos", decode_approximate<cosine>},
      {"tanh", decode_approximate<hyperbolic_tangent>},
      {"neg.f", decode_exact<negate>},
      {"abs.f", decode_exact<absolute>},
      {"min.f", decode_extreme<false>},
      {"max.f", decode_extreme<true>},
      {"copysign", decode_copy_sign},
  };
}

}  // namespace emulator
