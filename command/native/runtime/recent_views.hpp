// The tensors whose pointers a thread has taken in its present call of the user's code.
//
// A view is a smaller bound than its storage, so it is used only for a pointer that came from it.
// An address alone cannot show that: a slice starts where its whole tensor does, and library code
// takes pointers unseen. So a view accounts for one pointer of the first launch that is given its
// address, and serves later launches only through a variable of the same name. It ends with the
// outermost tensor_scope.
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
  std::uint64_t base = 0;    // A DLTensor's `data`, to which the program adds its byte_offset.
  bool was_launched = false;
  const char* launched_as = nullptr;  // The argument_note::root of that first launch.

  bool may_be_origin_of(const argument_note& argument) const {
    return !was_launched || (launched_as != nullptr && argument.root != nullptr &&
                             std::strcmp(launched_as, argument.root) == 0);
  }
};

struct launched_pointer {
  std::uint64_t origin;  // Its value, or that of the pointer which the argument adds an offset to.
  argument_note argument;
  recent_view* named;  // The tensor whose data_ptr is called in the argument itself, if any.

  // As `p` and `p + 4` are.
  bool is_same_variable_as(const launched_pointer& other) const {
    const bool is_moved = argument.root_value != nullptr || other.argument.root_value != nullptr;
    return is_moved && origin == other.origin && argument.root != nullptr &&
           other.argument.root != nullptr && std::strcmp(argument.root, other.argument.root) == 0;
  }
};

using launched_pointers = std::vector<launched_pointer>;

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

  launched_pointer pointer_for(std::uint64_t value, const argument_note& argument) {
    const auto root = reinterpret_cast<std::uint64_t>(argument.root_value);
    const auto is_at_its_offset = [&](const recent_view& view) {
      return view.base == root && view.tensor.range.holds(value);
    };
    const bool is_moved = root != 0 && std::none_of(all.begin(), all.end(), is_at_its_offset);
    return {is_moved ? root : value, argument, named_by(argument)};
  }

  // Whether the views that start where `view` does are enough to explain the launch's pointers
  // there. A pointer into its middle must be the only one in it.
  bool accounts_for(const recent_view& view, const launched_pointer& pointer,
                    const launched_pointers& pointers) const {
    const auto is_free = [&](const recent_view& each) {
      const auto names_it = [&](const launched_pointer& other) { return other.named == &each; };
      return each.tensor.range.begin == view.tensor.range.begin &&
             each.may_be_origin_of(pointer.argument) &&
             std::none_of(pointers.begin(), pointers.end(), names_it);
    };
    const bool is_at_start = pointer.origin == view.tensor.range.begin;
    const auto is_rival = [&](const launched_pointer& other) {
      const bool is_there =
          is_at_start ? other.origin == pointer.origin : view.tensor.range.holds(other.origin);
      return is_there && &other != &pointer && other.named == nullptr &&
             !other.is_same_variable_as(pointer);
    };
    if (!is_free(view)) return false;
    const auto rivals = std::count_if(pointers.begin(), pointers.end(), is_rival);
    return rivals < (is_at_start ? std::count_if(all.begin(), all.end(), is_free) : 1);
  }

  // The range around the views that are yet to be launched, and that these pointers miss. Any of
  // the pointers may have been moved out of one of those, unless it is in the host's own memory.
  template <class IsCudaMemory>
  std::optional<address_range> missed_by(const launched_pointers& pointers,
                                         IsCudaMemory is_cuda_memory) const {
    std::optional<address_range> missed;
    for (const recent_view& view : all) {
      if (view.was_launched || first_in(view, pointers) != nullptr) continue;
      if (!is_cuda_memory(view.tensor.range.begin)) continue;
      missed = hull(missed.value_or(view.tensor.range), view.tensor.range);
    }
    return missed;
  }

  void end_launch(const launched_pointers& pointers) {
    for (const launched_pointer& pointer : pointers) {
      if (pointer.named != nullptr) pointer.named->was_launched = true;
    }
    for (recent_view& view : all) {
      const launched_pointer* const first = view.was_launched ? nullptr : first_in(view, pointers);
      if (first == nullptr) continue;
      view.was_launched = true;
      view.launched_as = first->argument.root;
    }
    if (depth_ == 0) all.clear();
  }

 private:
  // Null too if the line has several tensors of that name, as two of `v[i++].data_ptr()` are.
  recent_view* named_by(const argument_note& argument) {
    recent_view* found = nullptr;
    for (recent_view& view : all) {
      const source_name& source = view.tensor.source;
      if (argument.data_ptr_line == 0 || argument.data_ptr_line != source.line ||
          view.was_launched || std::strcmp(source.name, argument.root) != 0) {
        continue;
      }
      if (found != nullptr && !(found->tensor.range == view.tensor.range)) return nullptr;
      found = &view;
    }
    return found;
  }

  static const launched_pointer* first_in(const recent_view& view,
                                          const launched_pointers& pointers) {
    for (const launched_pointer& pointer : pointers) {
      if (pointer.named == &view || view.tensor.range.holds(pointer.origin)) return &pointer;
    }
    return nullptr;
  }

  int depth_ = 0;
};

}  // namespace faultline_run
