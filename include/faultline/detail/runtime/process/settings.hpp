// The FAULTLINE_* environment variables.
#pragma once

#include <unistd.h>

#include <cstdlib>
#include <initializer_list>

#include <faultline/detail/runtime/output/publisher.hpp>

namespace faultline::detail {

// The position of the variable's value among `valid`, in any letter case. Returns `fallback` if the
// variable is not set, or with a warning if its value is not valid.
FAULTLINE_COLD int read_choice(const char* variable, std::initializer_list<const char*> valid,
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
  warning.append(" is ").append(escape(keep_head(given, 64), escape_style::quoted_terminal));
  warning.append(", which is not one of ").append(list);
  print_notice(warning.append(". Using ").append(valid.begin()[fallback]).append("."));
  return fallback;
}

inline bool read_flag(const char* variable, bool fallback) {
  const int choice = read_choice(variable, {"0", "1", "off", "on", "false", "true", "no", "yes"},
                                 fallback ? 1 : 0);
  return choice % 2 == 1;
}

struct settings {
  on_fault action = on_fault::trap;
  bool hooks = true;
  bool launch_log = true;
  output_options output;

  static FAULTLINE_COLD settings from_environment() {
    settings s;
    s.action = static_cast<on_fault>(read_choice("FAULTLINE_ON_FAULT", {"trap", "exit_thread"}, 0));
    s.hooks = read_flag("FAULTLINE_HOOKS", true);
    s.launch_log = read_flag("FAULTLINE_LAUNCH_LOG", true);
    s.output.colour = environment("NO_COLOR").empty() && environment("TERM") != "dumb";
    // The path is made absolute now, since the program may change directory later.
    std::string& folder = s.output.report_dir = environment("FAULTLINE_REPORT_DIR");
    char here[4096];
    if (!folder.empty() && folder[0] != '/' && getcwd(here, sizeof here) != nullptr) {
      folder = here + ('/' + folder);
    }
    return s;
  }
};

}  // namespace faultline::detail
