// Carries the marks of fl::writes_all from the arguments of a launch to the launch.
//
// A launch takes exactly its kernel's parameter types, so that braces and NULL convert as they do
// for <<<>>>. The mark therefore cannot travel in the argument. As an output converts to its
// parameter it joins a list of this thread's, from which the launch takes it.
#pragma once

#include <atomic>

#include <faultline/detail/launch/host/request.hpp>

namespace faultline::detail {

struct waiting_output : marked_output {
  uint64_t number;    // Numbers its conversion, from 1. It is 0 while not in the list.
  bool is_temporary;  // Whether the fl::writes_all was a temporary, and not a named variable.
};

// The outputs that have been converted and not yet launched, newest first.
class waiting_outputs {
 public:
  static FAULTLINE_HIDDEN waiting_outputs& of_this_thread() {
    static thread_local waiting_outputs list;
    return list;
  }

  // Counts the conversions of all threads, since a launcher may be made on one thread and called on
  // another.
  static FAULTLINE_HIDDEN std::atomic<uint64_t>& conversions() {
    static std::atomic<uint64_t> count{0};
    return count;
  }

  FAULTLINE_HIDDEN void add(waiting_output& output) {
    output.number = ++conversions();
    output.next = stl::exchange(newest_, &output);
  }

  void remove(waiting_output& output) {
    marked_output** link = &newest_;
    while (*link != &output) link = &(*link)->next;
    *link = output.next;
    output.number = 0;
  }

  // Removes and returns the outputs of one launch. Two kinds stay in the list. Those among the
  // first `earlier` conversions came before the launcher was made, so they belong to an outer
  // launch whose arguments are still being evaluated. And if both the launcher and an output are
  // named variables, the output may have been converted for some other call in between.
  marked_output* take(uint64_t earlier, bool launcher_is_temporary) {
    marked_output* taken = nullptr;
    for (marked_output* next = newest_; next != nullptr;) {
      auto& output = static_cast<waiting_output&>(*stl::exchange(next, next->next));
      if (output.number <= earlier || !(output.is_temporary || launcher_is_temporary)) continue;
      remove(output);
      output.next = stl::exchange(taken, &output);
    }
    return taken;
  }

 private:
  marked_output* newest_ = nullptr;
};

}  // namespace faultline::detail
