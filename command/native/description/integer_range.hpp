// A set of integers of one width, which holds every value that a register can have.
#pragma once

#include <algorithm>
#include <cstdint>

namespace faultline_run {

// Of true integers, with both ends. 128 bits hold any product of two signed registers.
struct interval {
  __int128_t least;
  __int128_t greatest;
};

constexpr std::uint64_t mask_of(int bits) { return ~std::uint64_t{0} >> (64 - bits); }

constexpr std::int64_t sign_extended(std::uint64_t number, int bits) {
  return static_cast<std::int64_t>(number << (64 - bits)) >> (64 - bits);
}

constexpr interval limits_of(int bits, bool is_signed) {
  const __int128_t least = is_signed ? -(__int128_t{1} << (bits - 1)) : 0;
  return {least, least + mask_of(bits)};
}

// The values from `first` to `first + span`, which wrap as a register's do. They have no sign until
// an instruction reads them with one.
struct integer_range {
  static constexpr int most_zeros = 30;

  int bits = 64;
  std::uint64_t first = 0;
  std::uint64_t span = mask_of(64);
  int zeros = 0;          // How many of each value's lowest bits are 0.
  bool is_empty = false;  // Then no thread has the value.

  static integer_range none(int bits) { return {bits, 0, 0, 0, true}; }

  static integer_range any(int bits, int zeros = 0) {
    return between(limits_of(bits, /*is_signed=*/false), bits, zeros);
  }

  static integer_range exactly(__int128_t number, int bits) {
    return between({number, number}, bits);
  }

  // Only the multiples of 2 to the power `zeros` are kept.
  static integer_range between(interval values, int bits, int zeros = 0) {
    zeros = std::min({zeros, bits, most_zeros});
    const __int128_t unit = __int128_t{1} << zeros;
    const __int128_t least = (values.least + unit - 1) & -unit;
    const __int128_t greatest = values.greatest & -unit;
    if (greatest < least) return none(bits);
    const __uint128_t span = static_cast<__uint128_t>(greatest) - static_cast<__uint128_t>(least);
    if (span >= mask_of(bits))
      return {bits, 0, mask_of(bits) & -static_cast<std::uint64_t>(unit), zeros};
    const std::uint64_t first = static_cast<std::uint64_t>(least) & mask_of(bits);
    if (span == 0) zeros = __builtin_ctzll(first | std::uint64_t{1} << most_zeros);
    return {bits, first, static_cast<std::uint64_t>(span), zeros};
  }

  bool is_single() const { return span == 0 && !is_empty; }
  bool is_always(std::uint64_t number) const { return is_single() && first == number; }

  // All the values of the type, if the range runs past its end.
  interval as(bool is_signed) const {
    const __int128_t least = is_signed ? __int128_t{sign_extended(first, bits)} : __int128_t{first};
    const interval limits = limits_of(bits, is_signed);
    return least + span <= limits.greatest ? interval{least, least + span} : limits;
  }

  template <class Archive>
  void fields(Archive& each) {
    each(bits, first, span, zeros, is_empty);
  }
};

}  // namespace faultline_run
