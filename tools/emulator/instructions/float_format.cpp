// The encodings of f64, f32, f16, bf16, e5m2 and e4m3, described by their field widths.
#include "instructions/float_format.hpp"

#include <cfenv>
#include <cmath>

namespace emulator {
namespace {

struct layout {
  explicit layout(const type& format)
      : fraction_bits(static_cast<int>(format.bits - 1 - format.exponent_bits)),
        least_exponent(2 - (1 << (format.exponent_bits - 1))),
        sign(u64{1} << (format.bits - 1)),
        least_normal(u64{1} << fraction_bits),
        has_infinity(format.exponent_bits != 4),
        largest(has_infinity ? sign - least_normal - 1 : sign - 2) {}

  int fraction_bits;
  int least_exponent;
  u64 sign;
  u64 least_normal;
  bool has_infinity;  // e4m3 spends all of its top exponent but the NaN on finite numbers.
  u64 largest;
};

u64 round_magnitude(double value, const layout& f, rounding direction) {
  if (std::isinf(value)) return f.largest + 1;
  const int exponent = std::ilogb(value) > f.least_exponent ? std::ilogb(value) : f.least_exponent;
  const double units = round_to_integer(std::ldexp(value, f.fraction_bits - exponent), direction);
  // The leading one of `units` lands in the exponent field, as does a carry out of the fraction.
  const u64 bits =
      (exponent - f.least_exponent) * f.least_normal + static_cast<u64>(std::abs(units));
  if (bits <= f.largest) return bits;
  const rounding outwards = value < 0 ? rounding::down : rounding::up;
  return direction == rounding::nearest || direction == outwards ? f.largest + 1 : f.largest;
}

}  // namespace

double unpack(u64 bits, const type& format, u32 lane, modifiers mode) {
  const layout f(format);
  bits >>= lane * format.bits;
  const u64 magnitude = bits & (f.sign - 1);
  const double sign = bits & f.sign ? -1 : 1;
  if (mode.flush_subnormals && magnitude < f.least_normal) return sign * 0;
  if (format.bits == 64) return bit_cast<double>(bits);
  if (format.bits == 32) return bit_cast<float>(static_cast<u32>(bits));
  if (magnitude > f.largest) {
    return f.has_infinity && magnitude == f.largest + 1 ? sign * HUGE_VAL : std::nan("");
  }
  const u64 binades = magnitude < f.least_normal ? 0 : (magnitude >> f.fraction_bits) - 1;
  return sign * std::ldexp(static_cast<double>(magnitude - binades * f.least_normal),
                           static_cast<int>(binades) + f.least_exponent - f.fraction_bits);
}

u64 pack(double value, const type& format, modifiers mode) {
  const layout f(format);
  if (mode.saturate) value = value > 0 ? std::fmin(value, 1) : 0;
  if (mode.relu && value <= 0) value = 0;
  if (std::isnan(value)) return format.bits == 64 ? bit_cast<u64>(value) : f.sign - 1;

  u64 magnitude = 0;
  if (format.bits == 64) {
    magnitude = bit_cast<u64>(std::abs(value));
  } else if (format.bits == 32 && mode.round == rounding::nearest) {
    magnitude = bit_cast<u32>(static_cast<float>(std::abs(value)));
  } else {
    magnitude = round_magnitude(value, f, mode.round);
  }
  if (mode.finite && magnitude > f.largest) magnitude = f.largest;
  if (mode.flush_subnormals && magnitude < f.least_normal) magnitude = 0;
  return std::signbit(value) ? f.sign | magnitude : magnitude;
}

double round_to_integer(double value, rounding direction) {
  switch (direction) {
    case rounding::zero: return std::trunc(value);
    case rounding::down: return std::floor(value);
    case rounding::up: return std::ceil(value);
    default: return std::nearbyint(value);
  }
}

host_rounding::host_rounding(rounding direction) : changed_(direction != rounding::nearest) {
  constexpr int modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  if (changed_) std::fesetround(modes[static_cast<int>(direction)]);
}

host_rounding::~host_rounding() {
  if (changed_) std::fesetround(FE_TONEAREST);
}

}  // namespace emulator
