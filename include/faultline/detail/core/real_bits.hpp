// Classifies floating-point numbers by their bits. Under -ffast-math a compiler assumes that no
// number is NaN or infinite, and deletes std::isnan and every comparison that would detect one.
#pragma once

#include <faultline/detail/core/compiler.hpp>

#ifndef __CUDACC_RTC__
#include <cstring>
#endif

namespace faultline::detail {

// A copy about which the compiler can assume nothing.
template <class T>
FAULTLINE_INLINE T hidden_from_optimiser(const T& value) {
  const volatile T copy = value;
  return copy;
}

struct real_bits {
  uint64_t bits;  // Those of a double.

  // Converts to double first, which keeps the NaNs and infinities of every floating-point type.
  template <class Number>
  static FAULTLINE_INLINE real_bits of(const Number& number) {
    const auto as_double = static_cast<double>(detail::hidden_from_optimiser(number));
    uint64_t bits = 0;
    ::memcpy(&bits, &as_double, sizeof bits);
    return {detail::hidden_from_optimiser(bits)};
  }

  FAULTLINE_INLINE bool is_negative() const { return (bits & sign) != 0; }
  FAULTLINE_INLINE bool is_nan() const { return (bits & ~sign) > infinity; }
  FAULTLINE_INLINE bool is_finite() const { return (bits & ~sign) < infinity; }

 private:
  static constexpr uint64_t sign = uint64_t{1} << 63;
  static constexpr uint64_t infinity = uint64_t{0x7ff} << 52;
};

}  // namespace faultline::detail
