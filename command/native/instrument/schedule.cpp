#include "schedule.hpp"

#include <set>

namespace faultline_run {
namespace {

constexpr std::size_t max_groups_of_a_branch = 16;  // More would keep too many addresses live.
constexpr std::size_t max_groups_looked_at = 32;
constexpr int max_distance = 400;
constexpr std::size_t max_moved_for_a_group = 32;

class scheduler {
 public:
  scheduler(const function& f, const std::vector<group>& groups)
      : f_(f), groups_(groups), is_tested_(groups.size()), is_written_(f.size()) {}

  std::vector<scheduled_instruction> run(bool may_move) {
    std::vector<int> block_ends(f_.size());
    for (int position = f_.size() - 1, end = f_.size(); position >= 0; --position) {
      block_ends[position] = end;
      if (f_.instructions[position].starts_block) end = position;
    }
    std::size_t next = 0;
    for (int position = 0; position < f_.size(); ++position) {
      if (f_.instructions[position].starts_block) block_start_ = position;
      std::vector<const group*> tests;
      for (; next < groups_.size() && groups_[next].position <= position; ++next) {
        if (!is_tested_[next]) tests.push_back(&groups_[next]);
      }
      if (may_move && !tests.empty()) {
        add_later_groups(tests, next, position,
                         std::min(block_ends[position], position + max_distance));
      }
      if (!is_written_[position]) result_.push_back({std::move(tests), position});
    }
    return std::move(result_);
  }

 private:
  void add_later_groups(std::vector<const group*>& tests, std::size_t first, int here, int end) {
    const std::size_t last = std::min(first + max_groups_looked_at, groups_.size());
    for (std::size_t n = first; n < last && groups_[n].position < end; ++n) {
      if (tests.size() == max_groups_of_a_branch) return;
      const auto needed = is_tested_[n] ? std::nullopt : instructions_to_move(groups_[n], here);
      if (!needed) continue;
      for (const int position : *needed) {
        is_written_[position] = true;
        result_.push_back({{}, position});
      }
      is_tested_[n] = true;
      tests.push_back(&groups_[n]);
    }
  }

  // Nothing if the group needs an instruction that cannot run at `here`.
  std::optional<std::set<int>> instructions_to_move(const group& wanted, int here) const {
    std::set<int> moved;
    for (std::vector<int> pending = wanted.inputs; !pending.empty();) {
      const int position = pending.back();
      pending.pop_back();
      if (position < here || is_written_[position] || !moved.insert(position).second) continue;
      const instruction& i = f_.instructions[position];
      if (moved.size() > max_moved_for_a_group || !can_move_up(i, position)) return std::nullopt;
      for (const int name : i.used)
        pending.push_back(last_before(f_.names[name].definitions, position));
    }
    return moved;
  }

  // No instruction that it passes may read or set its register. In a loop, one could.
  bool can_move_up(const instruction& i, int position) const {
    if (!f_.is_pure(i)) return false;
    const name_info& result = f_.names[i.defined.front()];
    return result.definitions.size() == 1 && last_before(result.users, position + 1) < block_start_;
  }

  static int last_before(const std::vector<int>& positions, int end) {
    const auto later = std::lower_bound(positions.begin(), positions.end(), end);
    return later == positions.begin() ? -1 : later[-1];
  }

  const function& f_;
  const std::vector<group>& groups_;
  std::vector<bool> is_tested_;
  std::vector<bool> is_written_;
  int block_start_ = 0;
  std::vector<scheduled_instruction> result_;
};

}  // namespace

std::vector<scheduled_instruction> schedule(const function& f, const std::vector<group>& groups,
                                            bool may_move) {
  return scheduler(f, groups).run(may_move);
}

}  // namespace faultline_run
