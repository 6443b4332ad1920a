// 32-bit integers that report a wrap. An offset that wraps back into its buffer passes every
// bounds check, so the arithmetic has to be checked where it happens.
//
//   fl::i32 offset = fl::i32{block} * block_size + threadIdx.x;
//
// A fault on the host throws fl::error.
#pragma once

#include <faultline/detail/core/integer_arguments.hpp>
#include <faultline/detail/integer/checked_arithmetic.hpp>

#if FAULTLINE_CHECK_OFFSETS
#include <faultline/detail/integer/checked_integer.hpp>
#include <faultline/detail/integer/cmath_promotion.hpp>
#include <faultline/detail/integer/min_max.hpp>
#include <faultline/detail/integer/numeric_limits.hpp>
#endif

namespace faultline {
inline namespace FAULTLINE_MODE {

// An int for offsets. With offsets checked, + - * and << fault where the result differs from the
// true value. Results never widen, since that would hide an overflow that the release build has. To
// wrap on purpose, cast to int.
#if FAULTLINE_CHECK_OFFSETS
using i32 = detail::integer<int>;

// An unsigned for offsets, checked as fl::i32 is. A result below zero faults too.
using u32 = detail::integer<unsigned>;
#else
using i32 = int;
using u32 = unsigned;
#endif

// Converts between integer types of up to 64 bits, and faults if that changes the value.
template <class To, class From>
FAULTLINE_INLINE constexpr To narrow(From from,
                                     [[maybe_unused]] detail::site where = detail::site::here()) {
  using Wide = detail::builtin_t<From>;
  using Narrow = detail::builtin_t<To>;
  static_assert(detail::stl::is_integral_v<Wide> && detail::stl::is_integral_v<Narrow> &&
                    sizeof(Wide) <= 8 && sizeof(Narrow) <= 8,
                "faultline: fl::narrow converts between integers of up to 64 bits. Use a cast.");
  const auto value = static_cast<Wide>(from);
  const auto result = static_cast<Narrow>(value);
  if constexpr (detail::check_offsets) {
    if (!detail::same_value(result, value)) {
      detail::fail_arithmetic<detail::check_type::narrowing, Narrow>(where, "narrow", value,
                                                                     result);
    }
  }
  return static_cast<To>(result);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline

#include <faultline/detail/runtime/unless_separate.hpp>
