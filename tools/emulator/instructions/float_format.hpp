// Moves values between double, which holds every PTX float exactly, and the formats in registers.
#pragma once

#include "machine/code.hpp"

namespace emulator {

constexpr std::string_view float_types = ".f32 .f64 .f16 .f16x2 .bf16 .bf16x2";

// One lane of a register. Of the modifiers, only .ftz applies.
double unpack(u64 bits, const type& format, u32 lane = 0, modifiers mode = {});

// Rounds once, applies .ftz, .sat, .satfinite and .relu, and returns the bits of one lane.
u64 pack(double value, const type& format, modifiers mode = {});

double round_to_integer(double value, rounding direction);

// Makes the host's arithmetic round in the given direction for as long as it lives.
class host_rounding {
 public:
  explicit host_rounding(rounding direction);
  ~host_rounding();
  host_rounding(const host_rounding&) = delete;
  host_rounding& operator=(const host_rounding&) = delete;

 private:
  bool changed_;
};

}  // namespace emulator
