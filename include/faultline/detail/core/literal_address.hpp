// A string literal that may pass between the host and a kernel.
#pragma once

#include <faultline/detail/core/address.hpp>

namespace faultline::detail {

// The address of a string literal. The host cannot read a kernel's literals, nor a kernel the
// host's, so the sign records which side it belongs to.
struct literal_address {
  int64_t value;  // Positive for a kernel's literal, negative for the host's, and 0 for none.

  static FAULTLINE_INLINE literal_address of(const char* text) {
    const auto address = static_cast<int64_t>(address_of(text));
    return {on_device ? address : -address};
  }

  FAULTLINE_INLINE bool is_in_kernel() const { return value > 0; }
  FAULTLINE_INLINE bool is_on_host() const { return value < 0; }
  FAULTLINE_INLINE const char* in_kernel() const { return reinterpret_cast<const char*>(value); }
  FAULTLINE_INLINE const char* on_host() const { return reinterpret_cast<const char*>(-value); }
};

}  // namespace faultline::detail
