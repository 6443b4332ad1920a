// The fault record and its enumerations as text for people.
#pragma once

#include <iosfwd>

#include <faultline/detail/fault/runtime_api.hpp>
#include <faultline/fault.hpp>

namespace faultline {

// The record's report: several lines, with no colour and no newline at the end. It quotes the
// faulting line if the source file can be read.
inline std::string to_string(const fault& f) { return detail::runtime::report_text(f); }

// Writes a record's report, or the name that an enumerator has in the JSON. So doctest and
// GoogleTest print these values.
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             const fault& f) {
  return out << to_string(f);
}
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             fault_kind kind) {
  return out << to_string(kind);
}
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             memory_space space) {
  return out << to_string(space);
}
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             access_kind access) {
  return out << to_string(access);
}
template <class Traits>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                             on_fault action) {
  return out << to_string(action);
}

}  // namespace faultline

#include <faultline/detail/runtime/unless_separate.hpp>
