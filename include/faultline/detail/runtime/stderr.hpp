// Writes to stderr without stdio, whose lock a thread that is aborting may hold.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <string>
#include <string_view>

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

// Returns false, with errno set, if some of the text was not written.
inline bool write_all(int fd, std::string_view text) {
  while (!text.empty()) {
    const auto written = ::write(fd, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
  }
  return true;
}

inline void print_line(const std::string& text) { write_all(STDERR_FILENO, text + '\n'); }

FAULTLINE_COLD void print_notice(const std::string& text) { print_line("faultline: " + text); }

}  // namespace faultline::detail
