// A launcher's test of a view's shape.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace example {

using extents = std::vector<std::int64_t>;

inline std::string text_of(const extents& shape) {
  std::string text = "[";
  for (const auto n : shape) text += (text.size() > 1 ? ", " : "") + std::to_string(n);
  return text + ']';
}

// Throws std::invalid_argument, with both shapes, unless they are the same.
template <class View>
void require_extents(const std::string& name, const View& view, const extents& needed) {
  extents found(View::rank());
  for (int d = 0; d < View::rank(); ++d) found[d] = view.extent(d);
  if (found == needed) return;
  throw std::invalid_argument(name + " has shape " + text_of(found) + ", and needs " +
                              text_of(needed) + '.');
}

}  // namespace example
