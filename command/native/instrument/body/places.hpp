// Turns .loc directives into places: a line, and the chain of calls that were inlined to reach it.
#pragma once

#include <array>
#include <map>
#include <unordered_map>

#include "../../ptx/syntax.hpp"
#include "options.hpp"

namespace faultline_run {

// The innermost frame of `place` in the user's own files. Failing that, it is the innermost in a
// library's, and then in the toolkit's.
int reported_place(const site_tables& sites, int place);

class place_reader {
 public:
  place_reader(site_tables& sites, const pass_options& options)
      : sites_(&sites), options_(&options) {}

  void start_module(const ptx::module& source);
  void start_function(std::string_view symbol);

  // The place that a directive gives, or -1 if it gives no line.
  int read(std::string_view loc);

  // Whether the code is Faultline's own, or the toolkit's that Faultline has called.
  bool is_faultlines(int place) const;

 private:
  using position = std::array<std::uint64_t, 3>;  // A file's number, a line and a column.

  int caller_in_comment(std::string_view loc);
  int number_of_symbol(const std::string& symbol);
  int number_of_place(const position& at, int function, int caller);

  site_tables* sites_;
  const pass_options* options_;
  std::map<std::string, int> file_numbers_;
  std::unordered_map<std::string, int> symbol_numbers_;
  std::map<std::array<int, 4>, int> place_numbers_;

  std::map<std::uint64_t, int> files_of_module_;
  std::unordered_map<std::string_view, std::string> strings_of_module_;  // By label.

  int function_ = 0;
  // A directive names only its caller's position, whose own caller was given by an earlier one.
  std::map<position, int> latest_at_;
};

}  // namespace faultline_run
