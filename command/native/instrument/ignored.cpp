#include "ignored.hpp"

#include <fnmatch.h>

#include <faultline/detail/launch/host/kernel_name.hpp>

namespace faultline_run {
namespace {

// A pattern may match the end of the path, from any slash. One that has a slash may match a folder.
bool matches_path(const std::string& pattern, const std::string& path) {
  const int flags = FNM_PATHNAME | (pattern.find('/') != std::string::npos ? FNM_LEADING_DIR : 0);
  for (std::size_t at = 0; at < path.size(); ++at) {
    const bool starts_name = at == 0 || path[at - 1] == '/';
    if (starts_name && fnmatch(pattern.c_str(), &path[at], flags) == 0) return true;
  }
  return false;
}

// For a::k<float>, a pattern may match that, a::k, k<float> or k.
bool matches_kernel(const std::string& pattern, const std::string& whole) {
  const std::string plain = whole.substr(0, whole.find('<'));
  for (std::size_t at = 0; at < plain.size(); ++at) {
    if (at != 0 && plain[at - 1] != ':') continue;
    for (const std::string* name : {&whole, &plain}) {
      if (fnmatch(pattern.c_str(), &(*name)[at], 0) == 0) return true;
    }
  }
  return false;
}

}  // namespace

template <class Matches>
bool ignore_list::any_pattern(Matches matches) {
  bool is_found = false;
  for (const std::string& pattern : *patterns_) {
    if (matches(pattern)) matched.insert(pattern), is_found = true;
  }
  return is_found;
}

bool ignore_list::has_place(int place) {
  if (patterns_->empty() || place < 0) return false;
  // A place always comes after its caller.
  while (is_ignored_.size() <= static_cast<std::size_t>(place)) {
    const described_place& next = sites_->places[is_ignored_.size()];
    const described_file& file = sites_->files[next.file];
    const std::string with_line = file.path + ':' + std::to_string(next.line);
    const bool is_matched =
        file.owner != file_owner::faultline && any_pattern([&](const std::string& pattern) {
          return matches_path(pattern, file.path) ||
                 (pattern.find(':') != std::string::npos && matches_path(pattern, with_line));
        });
    is_ignored_.push_back(is_matched || (next.caller >= 0 && is_ignored_[next.caller]));
  }
  return is_ignored_[place];
}

bool ignore_list::has_kernel(std::string_view symbol) {
  return any_pattern([&](const std::string& pattern) {
    return matches_kernel(pattern, faultline::detail::kernel_name(symbol));
  });
}

}  // namespace faultline_run
