#include "schedule.hpp"

#include <set>

namespace faultline_run {
namespace {

constexpr int max_tests_of_a_wave = 16;  // More would keep too many addresses live.
constexpr std::size_t max_checks_looked_at = 48;
constexpr int max_distance = 400;
constexpr std::size_t max_moved_for_a_check = 32;

// Whether it may wait for what other threads or kernels write, as a fence or griddepcontrol does.
bool may_order_memory(const instruction& i) {
  if (is_one_of(i.opcode, {"ld", "st"})) {
    return i.has(".volatile") || i.has(".relaxed") || i.has(".acquire") || i.has(".release");
  }
  const auto is_address = [](const operand& each) {
    return each.form == ptx::operand::shape::address;
  };
  return !is_one_of(i.opcode, {"", "bra"}) &&
         (i.defined.empty() || i.has(".sync") ||
          std::any_of(i.operands.begin(), i.operands.end(), is_address));
}

class scheduler {
 public:
  scheduler(const function& f, const std::vector<treated_check>& checks, int start_of_run)
      : f_(f), checks_(checks), start_of_run_(start_of_run), is_placed_(checks.size()) {}

  std::map<int, wave> run(bool may_move) {
    std::map<int, wave> waves;
    for (const treated_check& each : checks_) {
      if (each.how == treatment::left_out) mark_safe(*each.what);
    }
    for (std::size_t n = 0; n < checks_.size(); ++n) {
      if (!is_waiting(n)) continue;
      here_ = checks_[n].what->position;
      wave& made = waves[here_] = wave_from(n, may_move);
      for (const treated_check& each : made.checks) mark_safe(*each.what);
    }
    return waves;
  }

 private:
  void mark_safe(const check& done) {
    if (done.accesses == nullptr) return;
    safe_accesses_.insert(done.accesses->positions.begin(), done.accesses->positions.end());
  }

  bool is_waiting(std::size_t n) const {
    return !is_placed_[n] && checks_[n].how != treatment::left_out;
  }

  // No check moves above that of an index, whose report says more than that of its address.
  wave wave_from(std::size_t first, bool may_move) {
    wave made;
    std::set<int> moved;
    std::set<int> repeated;
    int tested = 0;
    const auto start = f_.instructions.begin() + here_;
    const auto end = start + std::min(max_distance, f_.size() - here_);
    end_of_safe_loads_ =
        here_ + static_cast<int>(std::find_if(start, end, may_order_memory) - start);
    for (std::size_t n = first; n < std::min(first + max_checks_looked_at, checks_.size()); ++n) {
      treated_check next = checks_[n];
      const int position = next.what->position;
      const bool is_full = tested >= max_tests_of_a_wave || position > here_ + max_distance;
      if (position > here_ && (is_full || !may_move)) break;
      if (!is_waiting(n)) continue;
      const std::optional<std::set<int>> needed = instructions_to_move(next);
      if (next.what->index != nullptr) {
        if (!needed || !find_report_inputs(next)) break;
        end_of_safe_loads_ = std::min(end_of_safe_loads_, position);
      }
      if (!needed) continue;
      (next.how == treatment::tested ? moved : repeated).insert(needed->begin(), needed->end());
      tested += next.how == treatment::tested ? 1 : 0;
      is_placed_[n] = true;
      made.checks.push_back(next);
    }
    is_moved_.insert(moved.begin(), moved.end());
    made.moved.assign(moved.begin(), moved.end());
    std::set_difference(repeated.begin(), repeated.end(), moved.begin(), moved.end(),
                        std::back_inserter(made.repeated));
    return made;
  }

  // The instructions from here on that the given ones need, with those. Nothing unless all are
  // allowed.
  template <class IsAllowed>
  std::optional<std::set<int>> needed_for(std::vector<int> pending, IsAllowed is_allowed) const {
    std::set<int> needed;
    while (!pending.empty()) {
      const int position = pending.back();
      pending.pop_back();
      if (position < here_ || is_moved_.count(position) != 0 || !needed.insert(position).second)
        continue;
      if (needed.size() > max_moved_for_a_check || !is_allowed(position)) return std::nullopt;
      for (const int name : f_.instructions[position].used)
        pending.push_back(f_.last_definition({name}, position));
    }
    return needed;
  }

  std::optional<std::set<int>> instructions_to_move(const treated_check& wanted) const {
    const check& what = *wanted.what;
    const std::vector<int> inputs =
        what.index != nullptr ? std::vector{f_.last_definition(what.index->fails, what.position)}
                              : what.accesses->inputs;
    return needed_for(inputs, [&](int position) {
      const bool is_load = wanted.how == treatment::tested && is_safe_load(position);
      return (is_load || f_.is_pure(f_.instructions[position])) && has_fresh_results(position);
    });
  }

  // The thread never comes back from these, so they may set any register.
  bool find_report_inputs(treated_check& wanted) const {
    std::vector<int> inputs;
    inputs.reserve(wanted.what->index->reported.size());
    for (const int name : wanted.what->index->reported)
      inputs.push_back(f_.last_definition({name}, wanted.what->position));
    const auto needed =
        needed_for(inputs, [&](int position) { return f_.is_pure(f_.instructions[position]); });
    if (needed) wanted.before_report.assign(needed->begin(), needed->end());
    return needed.has_value();
  }

  // A read-only load of an index can start early once its own address is known to be right.
  bool is_safe_load(int position) const {
    const instruction& i = f_.instructions[position];
    return i.opcode == "ld" && i.has(".nc") && !i.is_guarded() && position < end_of_safe_loads_ &&
           safe_accesses_.count(position) != 0;
  }

  // Whether no earlier instruction of the run reads or sets its results. In a loop, one could.
  bool has_fresh_results(int position) const {
    const std::vector<int>& results = f_.instructions[position].defined;
    return std::all_of(results.begin(), results.end(), [&](int name) {
      const name_info& result = f_.names[name];
      const auto user = std::lower_bound(result.users.begin(), result.users.end(), start_of_run_);
      return result.definitions.size() == 1 && (user == result.users.end() || *user > position);
    });
  }

  const function& f_;
  const std::vector<treated_check>& checks_;
  int start_of_run_;
  int here_ = 0;  // Where the wave that is being made goes.
  // A later load may be right only once an index has been checked, or something waited for.
  int end_of_safe_loads_ = 0;
  std::vector<bool> is_placed_;
  std::set<int> is_moved_;
  std::set<int> safe_accesses_;
};

}  // namespace

std::map<int, wave> schedule(const function& f, const std::vector<treated_check>& checks,
                             int start_of_run, bool may_move) {
  return scheduler(f, checks, start_of_run).run(may_move);
}

}  // namespace faultline_run
