// The FAULTLINE_* environment variables, and the way to stderr.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <initializer_list>

#include <faultline/detail/host/text.hpp>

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

// Goes round stdio, whose lock a thread that is aborting may hold.
inline void print_line(const std::string& text) { write_all(STDERR_FILENO, text + '\n'); }

FAULTLINE_RARE void say(const std::string& text) { print_line("faultline: " + text); }

inline std::string environment(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

// The position of the variable's value among `valid`, in any letter case, or else `fallback`.
FAULTLINE_RARE int choose(const char* variable, std::initializer_list<const char*> valid,
                          int fallback) {
  const std::string given = environment(variable);
  std::string lower = given;
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  if (given.empty()) return fallback;
  std::string list;
  int position = 0;
  for (const char* value : valid) {
    if (lower == value) return position;
    list.append(position++ == 0 ? "" : ", ").append(value);
  }
  std::string warning = variable;
  warning.append(" is ").append(escape(keep_head(given, 64), medium::quoted_terminal));
  warning.append(", which is not one of ").append(list);
  say(warning.append(". Using ").append(valid.begin()[fallback]).append("."));
  return fallback;
}

inline bool flag(const char* variable, bool fallback) {
  const int choice =
      choose(variable, {"0", "1", "off", "on", "false", "true", "no", "yes"}, fallback ? 1 : 0);
  return choice % 2 == 1;
}

struct settings {
  on_fault action = on_fault::trap;
  bool hooks = true;
  bool colour = false;
  std::string report_dir;  // Absolute, since the program may change directory.

  static FAULTLINE_RARE settings from_environment() {
    settings s;
    s.action = static_cast<on_fault>(choose("FAULTLINE_ON_FAULT", {"trap", "exit_thread"}, 0));
    s.hooks = flag("FAULTLINE_HOOKS", true);
    s.colour = environment("NO_COLOR").empty() && environment("TERM") != "dumb";
    s.report_dir = environment("FAULTLINE_REPORT_DIR");
    char here[4096];
    if (!s.report_dir.empty() && s.report_dir[0] != '/' && getcwd(here, sizeof here) != nullptr) {
      s.report_dir = here + ('/' + s.report_dir);
    }
    return s;
  }
};

}  // namespace faultline::detail
