// How a launcher turns down input that its kernel does not support.
#pragma once

#include <cstdint>
#include <sstream>
#include <stdexcept>

namespace example {

// Throws std::invalid_argument, with the parts joined as its message.
template <class... Parts>
void refuse_unless(bool supported, const Parts&... parts) {
  if (supported) return;
  std::ostringstream message;
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

inline bool is_aligned(const void* address, std::uintptr_t bytes) {
  return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

}  // namespace example
