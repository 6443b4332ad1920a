// Integers and lists of them as text, for messages. For the host alone.
#pragma once

#include <string>

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

// "1 byte", "2 bytes".
FAULTLINE_COLD std::string plural(int64_t count, const char* noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

// Puts `separator` between the texts that `text_of_item` gives.
template <class List, class Function>
FAULTLINE_COLD std::string join(const List& list, const char* separator, Function text_of_item) {
  std::string out;
  for (const auto& item : list) {
    out += (&item == &list.front() ? "" : separator) + text_of_item(item);
  }
  return out;
}

template <class Integers>
FAULTLINE_COLD std::string join(const Integers& list, const char* separator = ", ") {
  return join(list, separator, [](auto item) { return std::to_string(item); });
}

// "[2, 3]".
template <class Integers>
FAULTLINE_COLD std::string bracketed(const Integers& list) {
  return '[' + join(list) + ']';
}

}  // namespace faultline::detail
