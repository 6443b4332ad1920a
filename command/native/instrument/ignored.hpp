// The patterns of --ignore, which leave lines and kernels unchecked.
#pragma once

#include <set>
#include <string_view>

#include "../description/module.hpp"

namespace faultline_run {

// The reason that a listing gives.
inline constexpr std::string_view matched_by_a_pattern = "--ignore matches it";

class ignore_list {
 public:
  ignore_list(const std::vector<std::string>& patterns, const site_tables& sites)
      : patterns_(&patterns), sites_(&sites) {}

  // Whether a pattern matches this line, or one that its function was inlined at.
  bool has_place(int place);
  bool has_kernel(std::string_view symbol);

  std::set<std::string> matched;

 private:
  template <class Matches>
  bool any_pattern(Matches matches);

  const std::vector<std::string>* patterns_;
  const site_tables* sites_;
  std::vector<bool> is_ignored_;  // By place.
};

}  // namespace faultline_run
