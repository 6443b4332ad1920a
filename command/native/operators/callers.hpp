// Numbers the places that a program calls from: its Python lines, and in a backward pass the node
// and its forward lines. A record gets them back by that number.
#pragma once

#include <faultline/detail/runtime/diagnosis/record.hpp>

#include "python_lines.hpp"

namespace faultline_run::operators {

namespace fl = faultline::detail;

struct caller {
  python_stack lines;  // In a backward pass, only those that the node has called.
  const char* node;
  unsigned forward;  // The caller that made the node.

  bool operator==(const caller& other) const {
    return lines == other.lines && node == other.node && forward == other.forward;
  }
};

inline std::string place_of(const python_line& line) {
  return fl::place_text(line.code->file, line.number);
}

class caller_table {
 public:
  explicit caller_table(std::vector<std::string> hidden) : python(std::move(hidden)) {}

  python_lines python;

  unsigned of_this_thread() {
    const running_node node = this_thread_nodes().innermost();
    const caller found{python.stack_inside(node.frame), node.name, node.forward};
    std::uint64_t hash = mixed(reinterpret_cast<std::uintptr_t>(node.name), node.forward);
    for (const python_line* line : found.lines) {
      hash = mixed(hash, reinterpret_cast<std::uintptr_t>(line));
    }
    return callers_.find_or_add(
        hash, [&](const caller& each) { return each == found; }, [&] { return found; });
  }

  void note_forward(std::uint64_t thread, std::int64_t number, unsigned forward) {
    const std::uint64_t key = key_of(thread, number);
    forwards_[key % most_nodes].store(key << 32 | forward, std::memory_order_relaxed);
  }

  void enter_backward(const char* node, std::uint64_t thread, std::int64_t number) {
    const std::uint64_t key = key_of(thread, number);
    const std::uint64_t noted = forwards_[key % most_nodes].load(std::memory_order_relaxed);
    const bool is_known = number >= 0 && noted >> 32 == static_cast<std::uint32_t>(key);
    this_thread_nodes().push(
        {kept_text(node), is_known ? static_cast<unsigned>(noted) : 0, python.position().frame});
  }

  static void leave_backward() { this_thread_nodes().pop(); }

  bool is_in_built_in_node() {
    const running_node node = this_thread_nodes().innermost();
    return node.name != nullptr && node.frame == python.position().frame;
  }

  // A caller's own lines, or if it has none those of its forward call.
  python_stack lines_of(unsigned number) const {
    const caller* found = callers_.at(number);
    while (found != nullptr && found->lines[0] == nullptr) found = callers_.at(found->forward);
    return found != nullptr ? found->lines : python_stack{};
  }

  bool has_only_forward_lines(unsigned number) const {
    const caller* const found = callers_.at(number);
    return found != nullptr && found->node != nullptr && found->lines[0] == nullptr;
  }

  // Empty if it has no line.
  std::string first_place_of(unsigned number) const {
    const python_line* const line = lines_of(number)[0];
    return line != nullptr ? place_of(*line) : "";
  }

  // The innermost line becomes the record's model line, unless the record has that line or another
  // model line already.
  void add_to(faultline::fault& f, unsigned number) const {
    const caller* const found = callers_.at(number);
    if (found == nullptr) return;
    f.backward_node = fl::view_of(found->node);
    f.forward_line = first_place_of(found->forward);
    const python_stack lines = lines_of(number);
    for (std::size_t n = 0; n < lines.size() && lines[n] != nullptr; ++n) {
      const std::string place = place_of(*lines[n]);
      const bool is_shown = place == f.launched_at || place == f.model_line;
      if (is_shown && f.python_calls.empty()) continue;
      if (n == 0 && f.model_line.empty()) {
        f.model_line = place;
      } else {
        f.python_calls.push_back(place + " in " + lines[n]->code->function);
      }
    }
  }

 private:
  static constexpr std::uint64_t most_nodes = 1U << 18;  // An older one has no forward line.

  struct running_node {
    const char* name = nullptr;
    unsigned forward = 0;
    const void* frame = nullptr;  // The thread's innermost as the node began.
  };

  // A node may run a backward pass of its own, as a checkpoint does.
  class node_stack {
   public:
    void push(running_node node) {
      if (depth_ < nodes_.size()) nodes_[depth_] = node;
      ++depth_;
    }
    void pop() { depth_ -= depth_ != 0 ? 1 : 0; }
    running_node innermost() const {
      return depth_ - 1 < nodes_.size() ? nodes_[depth_ - 1] : running_node{};
    }

   private:
    std::array<running_node, 16> nodes_{};
    std::size_t depth_ = 0;
  };

  static node_stack& this_thread_nodes() {
    static thread_local node_stack nodes;
    return nodes;
  }

  // Each thread's numbers start far from the others'.
  static std::uint64_t key_of(std::uint64_t thread, std::int64_t number) {
    return mixed(0, thread) + static_cast<std::uint64_t>(number);
  }

  lasting_table<caller, 1U << 18> callers_;
  std::atomic<std::uint64_t> forwards_[most_nodes]{};  // Half of a node's key, and its caller.
};

}  // namespace faultline_run::operators
