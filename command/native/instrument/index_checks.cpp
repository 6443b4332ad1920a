#include "index_checks.hpp"

namespace faultline_run {
namespace {

// Each value of a report ends a block, and an accessor's report has 24.
constexpr int max_blocks_of_a_report = 40;

// The registers that the code from a block to a report reads. Nothing if it does anything else.
std::optional<std::vector<int>> registers_reported(const function& f, const control_flow& flow,
                                                   int block_number) {
  std::vector<int> used;
  for (int count = 0; count < max_blocks_of_a_report; ++count) {
    const block& b = flow.blocks[block_number];
    for (int position = b.begin; position < b.end; ++position) {
      const instruction& i = f.instructions[position];
      if (i.opcode == "faultline" && i.has(".index")) return used;
      if (!is_one_of(i.opcode, {"", "bra", "faultline", "ld", "mov"}) && !f.is_pure(i)) {
        return std::nullopt;
      }
      used.insert(used.end(), i.used.begin(), i.used.end());
    }
    if (b.successors.size() != 1) break;
    block_number = b.successors.front();
  }
  return std::nullopt;
}

}  // namespace

std::vector<index_check> find_index_checks(const function& f, const control_flow& flow) {
  std::vector<index_check> found;
  for (int position = 0; position < f.size(); ++position) {
    const instruction& i = f.instructions[position];
    if (i.opcode != "bra" || flow.block_at(position) < 0) continue;
    const block& b = flow.blocks[flow.block_at(position)];
    if (b.target < 0 || b.following < 0) continue;
    const auto if_taken = registers_reported(f, flow, b.target);
    const auto otherwise = registers_reported(f, flow, b.following);
    if (if_taken && !otherwise) {
      const bool is_only_way = flow.blocks[b.following].predecessors.size() == 1;
      found.push_back({position, i.guard, b.target, *if_taken, b.following, is_only_way});
    } else if (otherwise && !if_taken) {
      const value fails{i.guard.name, 0, !i.guard.is_negated};
      found.push_back({position, fails, b.following, *otherwise, b.target});
    }
  }
  return found;
}

}  // namespace faultline_run
