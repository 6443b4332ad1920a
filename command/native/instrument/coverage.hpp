// Counts memory instructions, and keeps the reason why each unchecked one is so.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

namespace faultline_run {

struct instruction_count {
  std::int64_t checked = 0;
  std::int64_t total = 0;
};

struct unchecked_instruction {
  int place;
  bool is_global;
  std::string opcode;
  std::string reason;

  bool operator<(const unchecked_instruction& other) const {
    return std::tie(place, is_global, opcode, reason) <
           std::tie(other.place, other.is_global, other.opcode, other.reason);
  }
};

struct coverage_totals {
  instruction_count global;  // With every access whose memory is not known.
  instruction_count other;
  std::map<unchecked_instruction, std::int64_t> unchecked;  // How many there are of each.
  // For a function, its first instruction that is global, unchecked and not ignored.
  std::map<std::string, unchecked_instruction, std::less<>> first_gaps;
  std::set<std::string, std::less<>> functions_with_ignored_lines;
};

// An instruction counts as checked only if its bounds are known on every path to it. That may
// depend on a function's callers, which are read later. So each is given a *doubt*, which has a
// reason of its own or takes that of any doubt that it depends on.
class coverage {
 public:
  static constexpr int no_doubt = 0;

  // `reason` must be a literal.
  int new_doubt(std::string_view reason = {});
  void set_reason(int doubt, std::string_view reason) { doubts_[doubt].reason = reason; }
  void add_dependency(int doubt, int on);
  int either(int a, int b);

  // `function` must stay valid until the totals are taken.
  void count(std::string_view function, int place, bool is_global, std::string opcode, int doubt);
  // Lists a check of the source that --ignore has switched off. It is no memory instruction.
  void add_ignored_check(std::string_view function, int place);
  coverage_totals totals();

 private:
  struct node {
    std::string_view reason;
    std::vector<int> dependents;
  };

  std::vector<node> doubts_{1};
  std::vector<std::tuple<std::string_view, unchecked_instruction, int>> doubted_;
  coverage_totals totals_;
};

}  // namespace faultline_run
