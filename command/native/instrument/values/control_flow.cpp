#include "control_flow.hpp"

#include <unordered_map>
#include <utility>

namespace faultline_run {
namespace {

// An empty block, and then the function's, in the order of its text.
std::vector<block> blocks_as_written(const function& f) {
  std::vector<block> all(1);
  std::unordered_map<int, int> labelled;
  std::vector<int> all_labelled;
  for (int position = 0; position < f.size(); ++position) {
    const instruction& i = f.instructions[position];
    if (i.starts_block) all.emplace_back().begin = position;
    all.back().end = position + 1;
    if (i.label < 0 || !i.starts_block) continue;
    all_labelled.push_back(labelled[i.label] = static_cast<int>(all.size()) - 1);
  }
  for (std::size_t n = 0; n < all.size(); ++n) {
    block& b = all[n];
    bool runs_on = n + 1 < all.size();
    if (n > 0) {
      const instruction& last = f.instructions[b.end - 1];
      const bool branches = last.opcode == "bra" || last.opcode == "brx";
      const auto target = labelled.find(last.at(0).name);
      if (last.opcode == "bra" && target != labelled.end()) {
        b.successors = {b.target = target->second};
      } else if (branches) {
        b.has_unknown_targets = true;
        b.successors = all_labelled;
      }
      runs_on &=
          last.is_guarded() || !(branches || is_one_of(last.opcode, {"ret", "exit", "trap"}));
    }
    if (!runs_on) continue;
    b.following = static_cast<int>(n) + 1;
    if (std::count(b.successors.begin(), b.successors.end(), b.following) == 0) {
      b.successors.push_back(b.following);
    }
  }
  return all;
}

}  // namespace

control_flow::control_flow(const function& f) : block_at_(f.size(), -1) {
  order_blocks(blocks_as_written(f));
  find_dominators();
  find_loops();
}

// The order is the reverse of that in which a search leaves them.
void control_flow::order_blocks(const std::vector<block>& written) {
  std::vector<int> left;
  std::vector<bool> is_seen(written.size());
  for (std::vector<std::pair<int, std::size_t>> path{{0, 0}}; !path.empty();) {
    auto& [at, tried] = path.back();
    is_seen[at] = true;
    if (tried == written[at].successors.size()) {
      left.push_back(at);
      path.pop_back();
    } else if (const int next = written[at].successors[tried++]; !is_seen[next]) {
      path.emplace_back(next, 0);
    }
  }
  std::vector<int> numbers(written.size());
  for (auto each = left.rbegin(); each != left.rend(); ++each) {
    numbers[*each] = static_cast<int>(blocks.size());
    blocks.push_back(written[*each]);
  }
  for (int n = 0; n < static_cast<int>(blocks.size()); ++n) {
    block& b = blocks[n];
    std::fill(block_at_.begin() + b.begin, block_at_.begin() + b.end, n);
    if (b.target >= 0) b.target = numbers[b.target];
    if (b.following >= 0) b.following = numbers[b.following];
    for (int& next : b.successors) blocks[next = numbers[next]].predecessors.push_back(n);
  }
}

// The method of Cooper, Harvey and Kennedy.
void control_flow::find_dominators() {
  const auto count = static_cast<int>(blocks.size());
  for (int n = 1; n < count; ++n) blocks[n].dominator = -1;
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    for (int n = 1; n < count; ++n) {
      int common = blocks[n].predecessors.front();  // It is the earliest, and so is before n.
      for (int other : blocks[n].predecessors) {
        if (blocks[other].dominator < 0) continue;
        while (other != common) {
          int& later = other > common ? other : common;
          later = blocks[later].dominator;
        }
      }
      has_changed |= std::exchange(blocks[n].dominator, common) != common;
    }
  }
  dominated_count_.assign(count, 1);
  for (int n = count - 1; n > 0; --n) dominated_count_[blocks[n].dominator] += dominated_count_[n];
  tree_number_.assign(count, 0);
  std::vector<int> next_number(count, 1);
  for (int n = 1; n < count; ++n) {
    int& free = next_number[blocks[n].dominator];
    tree_number_[n] = free;
    next_number[n] = free + 1;
    free += dominated_count_[n];
  }
}

void control_flow::find_loops() {
  for (int header = 0; header < static_cast<int>(blocks.size()); ++header) {
    loop found{header, blocks[header].loop, {}, {header}};
    for (const int from : blocks[header].predecessors) {
      if (dominates(header, from)) found.latches.push_back(from);
    }
    if (found.latches.empty()) continue;
    const int number = blocks[header].loop = static_cast<int>(loops.size());
    for (std::vector<int> pending = found.latches; !pending.empty();) {
      const int at = pending.back();
      pending.pop_back();
      if (std::exchange(blocks[at].loop, number) == number) continue;
      found.blocks.push_back(at);
      pending.insert(pending.end(), blocks[at].predecessors.begin(), blocks[at].predecessors.end());
    }
    std::sort(found.blocks.begin(), found.blocks.end(),
              [&](int a, int b) { return blocks[a].begin < blocks[b].begin; });
    if (found.parent != no_loop) loops[found.parent].has_inner_loops = true;
    loops.push_back(std::move(found));
  }
}

int control_flow::loop_at(int position) const {
  return block_at(position) < 0 ? no_loop : blocks[block_at(position)].loop;
}

bool control_flow::dominates(int a, int b) const {
  return tree_number_[a] <= tree_number_[b] &&
         tree_number_[b] < tree_number_[a] + dominated_count_[a];
}

bool control_flow::contains(int loop_number, int block_number) const {
  int inner = block_number < 0 ? no_loop : blocks[block_number].loop;
  while (inner > loop_number) inner = loops[inner].parent;
  return inner == loop_number;
}

int control_flow::loop_starting_at(int block_number) const {
  const int inner = blocks[block_number].loop;
  return inner != no_loop && loops[inner].header == block_number ? inner : no_loop;
}

std::vector<int> control_flow::entries_of(int block_number) const {
  std::vector<int> entries;
  for (const int from : blocks[block_number].predecessors) {
    if (!dominates(block_number, from)) entries.push_back(from);
  }
  return entries;
}

}  // namespace faultline_run
