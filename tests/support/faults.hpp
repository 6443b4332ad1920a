// Provokes faults and checks their records.
#pragma once

#include <doctest/doctest.h>

#include <fstream>
#include <string>
#include <vector>

#include <faultline/faultline.hpp>

namespace fl = faultline;

using numbers = std::vector<std::int64_t>;
using kind = fl::fault_kind;

inline constexpr bool checked = FAULTLINE_CHECKED;

// For a test case that only a checked build can run. A release build still compiles it.
inline auto if_checked() { return doctest::skip(!checked); }

template <>
struct doctest::StringMaker<numbers> {
  static String convert(const numbers& list) {
    std::string text;
    for (const auto n : list) text += (text.empty() ? "" : ", ") + std::to_string(n);
    return ('[' + text + ']').c_str();
  }
};

inline fl::number whole(std::int64_t n) { return n; }
inline fl::number natural(std::uint64_t n) { return n; }

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

// The line of source that a record points to. On another machine, the checkout is the working
// directory.
inline std::string source_of(const fl::fault& f) {
  std::ifstream file(f.file);
  for (auto at = f.file.find('/'); !file.is_open() && at != std::string::npos;
       at = f.file.find('/', at + 1)) {
    file.open(f.file.substr(at + 1));
  }
  std::string line;
  for (int n = 0; n < f.line; ++n) std::getline(file, line);
  return line;
}

// The same for "file:line". It is empty for an empty place.
inline std::string source_at(const std::string& place) {
  if (place.empty()) return {};
  fl::fault f;
  f.file = place.substr(0, place.rfind(':'));
  f.line = std::stoi(place.substr(f.file.size() + 1));
  return source_of(f);
}

// No report may show a line inside Faultline, or blame an index that is in bounds.
inline void check_report_is_the_users(const fl::fault& f) {
  INFO(f);
  CHECK(!contains(f.file + f.formed_at + f.bound_at + f.launched_at, "include/faultline/"));
  if (f.kind != kind::out_of_bounds || f.dim < 0) return;
  const std::int64_t index = f.index.at(static_cast<std::size_t>(f.dim));
  if (index < 0 || index >= f.extents.at(static_cast<std::size_t>(f.dim))) return;
  CHECK(!contains(fl::to_string(f), ": index " + std::to_string(index) + ", extent"));
}

// Checks the facts that every record has. In tests, a line that should fault ends in "// faults".
inline fl::fault expect(fl::fault f, kind what, const std::string& name, const numbers& index,
                        const numbers& extents, const std::string& on_line = "// faults") {
  INFO(f);
  CHECK(f.kind == what);
  CHECK(f.name == name);
  CHECK(f.index == index);
  CHECK(f.extents == extents);
  CHECK(contains(source_of(f), on_line));
  return f;
}

// The record of the fault that `body` throws on the host.
template <class Body>
fl::fault thrown_by(Body body) {
  std::vector<fl::fault> faults;
  try {
    body();
  } catch (const fl::error& e) {
    faults = e.faults();
  }
  REQUIRE(faults.size() == 1);
  check_report_is_the_users(faults.front());
  return faults.front();
}
