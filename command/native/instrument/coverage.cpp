#include "coverage.hpp"

#include "ignored.hpp"

namespace faultline_run {

int coverage::new_doubt(std::string_view reason) {
  doubts_.push_back({reason, {}});
  return static_cast<int>(doubts_.size()) - 1;
}

void coverage::add_dependency(int doubt, int on) {
  if (on != no_doubt) doubts_[on].dependents.push_back(doubt);
}

int coverage::either(int a, int b) {
  if (a == no_doubt || b == no_doubt) return a == no_doubt ? b : a;
  const int both = new_doubt();
  add_dependency(both, a);
  add_dependency(both, b);
  return both;
}

void coverage::count(std::string_view function, int place, bool is_global, std::string opcode,
                     int doubt) {
  instruction_count& counted = is_global ? totals_.global : totals_.other;
  ++counted.total;
  ++counted.checked;
  if (doubt != no_doubt) {
    doubted_.emplace_back(function, unchecked_instruction{place, is_global, std::move(opcode), {}},
                          doubt);
  }
}

void coverage::add_ignored_check(std::string_view function, int place) {
  totals_.functions_with_ignored_lines.emplace(function);
  totals_.unchecked[{place, false, "a check in the source", std::string(matched_by_a_pattern)}] = 1;
}

coverage_totals coverage::totals() {
  std::vector<const node*> pending;
  for (const node& each : doubts_) {
    if (!each.reason.empty()) pending.push_back(&each);
  }
  while (!pending.empty()) {
    const node& known = *pending.back();
    pending.pop_back();
    for (const int dependent : known.dependents) {
      if (!doubts_[dependent].reason.empty()) continue;
      doubts_[dependent].reason = known.reason;
      pending.push_back(&doubts_[dependent]);
    }
  }
  coverage_totals result = totals_;
  for (auto [function, instruction, doubt] : doubted_) {
    instruction.reason = doubts_[doubt].reason;
    if (instruction.reason.empty()) continue;
    --(instruction.is_global ? result.global : result.other).checked;
    ++result.unchecked[instruction];
    if (instruction.reason == matched_by_a_pattern) {
      result.functions_with_ignored_lines.emplace(function);
    } else if (instruction.is_global) {
      result.first_gaps.emplace(function, instruction);
    }
  }
  return result;
}

}  // namespace faultline_run
