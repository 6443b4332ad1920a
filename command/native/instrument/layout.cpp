#include "layout.hpp"

namespace faultline_run {
namespace {

std::string pass_label(int header) { return "$fl_pass" + std::to_string(header); }
std::string copy_label(int block_number) { return "$fl_copy" + std::to_string(block_number); }

class layout {
 public:
  layout(const layout_request& request, wave_writer& waves)
      : request_(request),
        f_(request.context.body),
        flow_(request.proofs.values.flow),
        loops_(request.loops),
        waves_(waves) {
    for (const check& each : request.checks) {
      if (each.index != nullptr) add_lifted(*each.index);
    }
    for (const index_check& each : request.proofs.proved_checks) add_lifted(each);
    for (std::size_t n = 0; n < loops_.size(); ++n) {
      if (!loops_[n].is_copied) continue;
      for (const int inside : flow_.loops[n].blocks) {
        labelled_.insert(flow_.blocks[inside].successors.begin(),
                         flow_.blocks[inside].successors.end());
      }
    }
  }

  std::string write() {
    for (int begin = 0; begin < f_.size();) begin = write_run(begin);
    text_ += "ret;\n";
    for (copied_ = 0; copied_ < static_cast<int>(loops_.size()); ++copied_) {
      if (!loops_[copied_].is_copied) continue;
      for (const int inside : flow_.loops[copied_].blocks) {
        if (starts_run(flow_.blocks[inside].begin)) write_run(flow_.blocks[inside].begin);
      }
    }
    return text_;
  }

 private:
  void add_lifted(const index_check& lifted) {
    lifted_[lifted.position] = &lifted;
    labelled_.insert(lifted.failing_block);
    if (!lifted.runs_straight_on) labelled_.insert(lifted.passing_block);
  }

  // A run is a block, or several that only the checks of indices had parted.
  bool starts_run(int position) const {
    const auto before = lifted_.find(position - 1);
    return f_.instructions[position].starts_block &&
           (before == lifted_.end() || !before->second->runs_straight_on);
  }

  const loop_test* test_ahead_of(int block_number) const {
    const int number = flow_.loop_starting_at(block_number);
    return number != no_loop && loops_[number].exists() ? &loops_[number] : nullptr;
  }

  // Empty if the branch can go where it did.
  std::string new_target(int from, int to) const {
    if (copied_ != no_loop && flow_.contains(copied_, to)) return copy_label(to);
    return test_ahead_of(to) != nullptr && flow_.dominates(to, from) ? pass_label(to) : "";
  }

  std::string jump(int from, int to) const {
    const std::string target = new_target(from, to);
    return "bra " + (target.empty() ? block_label(to) : target) + ";\n";
  }

  std::vector<treated_check> checks_between(int begin, int end) const {
    const auto from = [&](int position) {
      return std::partition_point(request_.checks.begin(), request_.checks.end(),
                                  [&](const check& each) { return each.position < position; });
    };
    const auto is_in_braces = [&](const check& each) {
      return f_.instructions[each.position].is_in_braces;
    };
    const int inner = flow_.loop_at(begin);
    treatment if_covered = treatment::behind_flag;
    if (inner != no_loop && loops_[inner].is_copied) if_covered = treatment::left_out;
    if (copied_ != no_loop || std::any_of(from(begin), from(end), is_in_braces))
      if_covered = treatment::tested;
    std::vector<treated_check> found;
    for (auto each = from(begin); each != from(end); ++each) {
      found.push_back({&*each, each->covering_loop == no_loop ? treatment::tested : if_covered});
    }
    return found;
  }

  // The comparisons that only an index's check has used, unless a wave reads them where they stand.
  std::set<int> unused_comparisons(int begin, int end, const std::map<int, wave>& waves) const {
    std::set<int> unused;
    const auto comparison_of = [&](const index_check& index) {
      return f_.last_definition(index.fails, index.position);
    };
    for (auto each = lifted_.lower_bound(begin); each != lifted_.lower_bound(end); ++each) {
      const int position = comparison_of(*each->second);
      const bool has_one_user = f_.names[each->second->fails.name].users.size() == 1;
      if (position >= begin && has_one_user && f_.is_pure(f_.instructions[position]))
        unused.insert(position);
    }
    for (const auto& [position, each] : waves) {
      for (const treated_check& member : each.checks) {
        const index_check* const index = member.what->index;
        if (index != nullptr && comparison_of(*index) < position)
          unused.erase(comparison_of(*index));
      }
    }
    return unused;
  }

  std::string text_of(int position) const {
    const instruction& i = f_.instructions[position];
    const int here = flow_.block_at(position);
    if (const auto lifted = lifted_.find(position); lifted != lifted_.end()) {
      return lifted->second->runs_straight_on ? "" : jump(here, lifted->second->passing_block);
    }
    if (copied_ != no_loop && i.label >= 0) return "";
    const bool branches = i.opcode == "bra" && here >= 0 && flow_.blocks[here].target >= 0;
    const std::string target = branches ? new_target(here, flow_.blocks[here].target) : "";
    if (target.empty()) return request_.context.texts[position] + '\n';
    const std::string guard = i.is_guarded() ? '@' + f_.text_of(i.guard) + ' ' : "";
    return guard + (i.has(".uni") ? "bra.uni " : "bra ") + target + ";\n";
  }

  // Returns the position after the labels and directives that it has written.
  int write_start(int begin, int end) {
    const int here = flow_.block_at(begin);
    if (here < 0) return begin;
    const loop_test* const test = test_ahead_of(here);
    if (copied_ != no_loop) {
      text_ += copy_label(here) + ":\n" + (test != nullptr ? ".pragma \"nounroll\";\n" : "");
      return begin;
    }
    if (labelled_.count(here) != 0) text_ += block_label(here) + ":\n";
    if (test == nullptr) return begin;
    if (f_.instructions[begin].label >= 0) text_ += text_of(begin++);
    text_ += test->ahead;
    if (test->is_copied) text_ += '@' + test->flag + " bra " + copy_label(here) + ";\n";
    text_ += pass_label(here) + ":\n";
    // A pragma has to come before a loop's first instruction.
    while (begin < end && f_.instructions[begin].opcode.empty()) text_ += text_of(begin++);
    text_ += test->each_pass;
    return begin;
  }

  // Returns its end.
  int write_run(int begin) {
    int end = begin + 1;
    while (end < f_.size() && !starts_run(end)) ++end;
    const bool is_in_place = request_.write_in_place != nullptr;
    const std::map<int, wave> waves = schedule(f_, checks_between(begin, end), begin, !is_in_place);
    std::set<int> skipped = unused_comparisons(begin, end, waves);
    for (int position = write_start(begin, end); position < end; ++position) {
      if (const auto found = waves.find(position); found != waves.end()) {
        const wave& here = found->second;
        const bool is_hot = copied_ == no_loop && flow_.loop_at(position) != no_loop;
        text_ += is_in_place ? request_.write_in_place(here) + '\n' : waves_.write(here, is_hot);
        skipped.insert(here.moved.begin(), here.moved.end());
        if (is_in_place) continue;
      }
      if (skipped.count(position) == 0) text_ += text_of(position);
    }
    const int last = flow_.block_at(end - 1);
    const int next = last < 0 ? -1 : flow_.blocks[last].following;
    if (next >= 0 && lifted_.count(end - 1) == 0 &&
        (copied_ != no_loop || !new_target(last, next).empty())) {
      text_ += jump(last, next);
    }
    return end;
  }

  const layout_request& request_;
  const function& f_;
  const control_flow& flow_;
  const std::vector<loop_test>& loops_;
  wave_writer& waves_;
  std::map<int, const index_check*> lifted_;  // By position. Their own branches are not written.
  std::set<int> labelled_;                    // The blocks that need a block_label.
  int copied_ = no_loop;                      // The loop whose checked copy is being written.
  std::string text_;
};

}  // namespace

std::string lay_out(const layout_request& request, wave_writer& waves) {
  return layout(request, waves).write();
}

}  // namespace faultline_run
