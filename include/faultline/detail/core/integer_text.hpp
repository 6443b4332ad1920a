// Formats integers and lists of them for messages. Host code only.
#pragma once

#include <string>

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

// "1 byte", "2 bytes".
FAULTLINE_COLD std::string plural(int64_t count, const char* noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

// Joins text_of_item(item) for each item of the list, with `separator` between them.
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

// A list of integers as "[2, 3]".
template <class Integers>
FAULTLINE_COLD std::string bracketed(const Integers& list) {
  return '[' + join(list) + ']';
}

}  // namespace faultline::detail
