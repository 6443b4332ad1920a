// A checksum of 64-bit numbers, which a kernel and the host compute alike.
#pragma once

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

FAULTLINE_INLINE constexpr uint64_t add_to_checksum(uint64_t sum, uint64_t value) {
  return (sum ^ sum >> 29 ^ value) * 0x9e3779b97f4a7c15 + 1;
}

}  // namespace faultline::detail
