// The tensors whose pointers a thread has taken in its present call of the user's code.
//
// A view is a smaller bound than its storage, so it is used only for a pointer that came from it.
// An address alone cannot show that: a slice starts where its whole tensor does, and library code
// takes pointers unseen. So a view serves the first launch that is given its address, and later
// launches only through a variable of the same name. It ends with the outermost tensor_scope.
#pragma once

#include <cstring>
#include <deque>
#include <optional>
#include <vector>

#include "annotations.hpp"
#include "ranges.hpp"

namespace faultline_run {

struct recent_view {
  known_buffer tensor;
  std::uint64_t holder = 0;  // The serial of its allocation, or 0 if that is not known.
  bool was_launched = false;
  const char* launched_as = nullptr;  // The argument_note::root of that first launch.

  bool may_be_origin_of(const argument_note& argument) const {
    return !was_launched || (launched_as != nullptr && argument.root != nullptr &&
                             std::strcmp(launched_as, argument.root) == 0);
  }
};

class recent_views {
 public:
  std::deque<recent_view> all;  // The oldest first.

  void enter_scope() { ++depth_; }
  void leave_scope() {
    if (--depth_ == 0) all.clear();
  }

  // A function such as main may stay in scope for ever. Allocations remember what is dropped here.
  void add(const recent_view& view) {
    constexpr std::size_t most_views = 1024;
    const auto is_repeated = [&](const recent_view& old) {
      const source_name& source = old.tensor.source;
      return old.was_launched && old.tensor.range == view.tensor.range &&
             source.name == view.tensor.source.name && source.line == view.tensor.source.line;
    };
    all.erase(std::remove_if(all.begin(), all.end(), is_repeated), all.end());
    if (all.size() == most_views) all.pop_front();
    all.push_back(view);
  }

  // The tensor whose data_ptr is called in the argument itself.
  recent_view* named_by(const argument_note& argument) {
    for (auto view = all.rbegin(); argument.data_ptr_line != 0 && view != all.rend(); ++view) {
      const source_name& source = view->tensor.source;
      if (!view->was_launched && source.line == argument.data_ptr_line &&
          std::strcmp(source.name, argument.root) == 0) {
        return &*view;
      }
    }
    return nullptr;
  }

  struct launched_pointer {
    std::uint64_t origin;
    argument_note argument;
  };

  // The range around the views that are yet to be launched, and that these pointers miss. Any of
  // the pointers may have been moved out of one of those, unless it is in the host's own memory.
  template <class IsCudaMemory>
  std::optional<address_range> missed_by(const std::vector<launched_pointer>& pointers,
                                         IsCudaMemory is_cuda_memory) const {
    std::optional<address_range> missed;
    for (const recent_view& view : all) {
      if (view.was_launched || first_in(view, pointers) != nullptr) continue;
      if (!is_cuda_memory(view.tensor.range.begin)) continue;
      missed = hull(missed.value_or(view.tensor.range), view.tensor.range);
    }
    return missed;
  }

  void end_launch(const std::vector<launched_pointer>& pointers) {
    if (depth_ == 0) all.clear();
    for (const launched_pointer& pointer : pointers) {
      if (recent_view* const view = named_by(pointer.argument)) view->was_launched = true;
    }
    for (recent_view& view : all) {
      const launched_pointer* const first = view.was_launched ? nullptr : first_in(view, pointers);
      if (first == nullptr) continue;
      view.was_launched = true;
      view.launched_as = first->argument.root;
    }
  }

 private:
  static const launched_pointer* first_in(const recent_view& view,
                                          const std::vector<launched_pointer>& pointers) {
    for (const launched_pointer& pointer : pointers) {
      if (view.tensor.range.holds(pointer.origin)) return &pointer;
    }
    return nullptr;
  }

  int depth_ = 0;
};

}  // namespace faultline_run
