// How a launcher turns down input that its kernel does not support.
#pragma once

#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace example {

// Throws std::invalid_argument, with the parts joined as its message.
template <class... Parts>
void refuse_unless(bool supported, const Parts&... parts) {
  if (supported) return;
  std::ostringstream message;
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

using extents = std::vector<std::int64_t>;

inline std::string text_of(const extents& shape) {
  std::string text = "[";
  for (const auto n : shape) text += (text.size() > 1 ? ", " : "") + std::to_string(n);
  return text + ']';
}

template <class View>
void require_extents(const std::string& name, const View& view, const extents& needed) {
  constexpr int rank = View::rank();
  extents found(rank);
  for (int d = 0; d < rank; ++d) found[d] = view.extent(d);
  if (found == needed) return;
  refuse_unless(false, name, " has shape ", text_of(found), ", and needs ", text_of(needed), '.');
}

inline void require_aligned(const std::string& name, const void* address) {
  refuse_unless(reinterpret_cast<std::uintptr_t>(address) % 16 == 0, name,
                " needs to start on a 16-byte boundary. Copy it.");
}

}  // namespace example
