// A function's blocks, which of them dominate which, and its loops.
#pragma once

#include "../body/function.hpp"

namespace faultline_run {

inline constexpr int no_loop = -1;

struct block {
  int begin = 0;  // The positions of its instructions.
  int end = 0;
  std::vector<int> predecessors;
  std::vector<int> successors;
  int target = -1;                   // Of the `bra` that ends it, if one does.
  int following = -1;                // The block after it in the text, if it can run on into that.
  bool has_unknown_targets = false;  // As with a switch's table. Any label may then be next.
  int dominator = 0;
  int loop = no_loop;  // The innermost that it is in.
};

struct loop {
  int header = 0;
  int parent = no_loop;
  std::vector<int> latches;  // The blocks that go back to the header.
  std::vector<int> blocks;   // In the order of the text, with those of its inner loops.
  bool has_inner_loops = false;
};

class control_flow {
 public:
  explicit control_flow(const function& f);

  // Each comes after all the blocks that lead to it, but for those that close a cycle. The first is
  // empty, and code that cannot be reached is in none.
  std::vector<block> blocks;
  std::vector<loop> loops;  // Each comes after those around it.

  int block_at(int position) const { return block_at_[position]; }  // Or -1.
  int loop_at(int position) const;
  bool dominates(int a, int b) const;
  bool contains(int loop_number, int block_number) const;
  // The loop that a block is the header of, or no_loop.
  int loop_starting_at(int block_number) const;
  // The predecessors that are not latches of a loop that starts there.
  std::vector<int> entries_of(int block_number) const;

 private:
  void order_blocks(const std::vector<block>& written);
  void find_dominators();
  void find_loops();

  std::vector<int> block_at_;
  // A walk of the dominator tree numbers each block, and then all those that it dominates.
  std::vector<int> tree_number_;
  std::vector<int> dominated_count_;
};

}  // namespace faultline_run
