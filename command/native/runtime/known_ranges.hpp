// The buffers that instrumented host code has recorded, and the choice of one to bound a pointer.
#pragma once

#include <dlfcn.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#include "annotations.hpp"

namespace faultline_run {

struct address_range {
  std::uint64_t begin;
  std::uint64_t bytes;

  // Whether all of `width` bytes from `address` are inside.
  bool covers(std::uint64_t address, std::uint64_t width) const {
    return width <= bytes && address - begin <= bytes - width;
  }
};

// The driver's number for the allocation that holds `address`. Numbers are never reused.
// It is 0 if there is no such allocation, or no driver.
inline std::uint64_t allocation_id(std::uint64_t address) {
  using get_attribute = int(void*, int, unsigned long long);
  constexpr int buffer_id = 7;  // CU_POINTER_ATTRIBUTE_BUFFER_ID
  static auto* const query = [] {
    void* const driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    return reinterpret_cast<get_attribute*>(driver ? dlsym(driver, "cuPointerGetAttribute")
                                                   : nullptr);
  }();
  unsigned long long id = 0;
  return query != nullptr && query(&id, buffer_id, address) == 0 ? id : 0;
}

inline std::uint64_t end_of(address_range range) { return range.begin + range.bytes; }

inline address_range hull(address_range a, address_range b) {
  const std::uint64_t begin = std::min(a.begin, b.begin);
  return {begin, std::max(end_of(a), end_of(b)) - begin};
}

struct known_range {
  address_range bound{};
  address_range storage{};
  source_name source{"", nullptr, 0};
  const char* type = nullptr;
  std::uint32_t element_size = 0;
  bool is_tensor = false;
  bool is_cut_short = false;  // By a storage that was resized under the tensor.
  std::shared_ptr<const storage_watch> watch;
  // The allocation_id when this range was recorded. Another id at its address means that
  // uninstrumented code has freed the memory.
  std::uint64_t id = 0;
  std::thread::id thread = std::this_thread::get_id();

  bool is_live() const {
    if (watch != nullptr) return watch->is_unchanged();
    return id == 0 || allocation_id(bound.begin) == id;
  }
};

struct chosen_bound {
  known_range range;
  // A pointer such as `x - 1` or `x + n` may really belong to a neighbour of the buffer that it
  // points into. This takes in those, for when its origin is not certain.
  address_range with_neighbours;
  bool origin_is_certain;
};

class known_ranges {
 public:
  void add(known_range added) {
    remove_if([&](const known_range& old) { return replaces(added, old); });
    limit_views_of(added.storage);
    if (ranges_.size() >= sweep_at_) {
      remove_if([](const known_range& range) { return !range.is_live(); });
      sweep_at_ = 2 * ranges_.size() + 64;
    }
    ranges_.push_back(std::move(added));
  }

  // Gives the allocation that starts at `address` the name and the type of its variable.
  void name(std::uint64_t address, const source_name& source, const pending_allocation& variable) {
    const auto is_it = [&](const known_range& r) {
      return !r.is_tensor && r.bound.begin == address;
    };
    const auto found = std::find_if(ranges_.rbegin(), ranges_.rend(), is_it);
    if (found == ranges_.rend()) return;
    found->source = source;
    found->type = variable.type;
    found->element_size = static_cast<std::uint32_t>(variable.element_size);
  }

  void forget(std::uint64_t address) {
    remove_if([&](const known_range& range) { return range.storage.begin == address; });
  }

  void forget_allocations() {
    remove_if([](const known_range& range) { return !range.is_tensor; });
  }

  // Chooses the bound of a kernel argument. `source` says how the argument is written.
  std::optional<chosen_bound> choose(std::uint64_t pointer, const argument_note& source) const {
    const auto root = reinterpret_cast<std::uint64_t>(source.root_value);
    const std::uint64_t origin = root != 0 ? root : pointer;
    const known_range* const named = find_named(origin, source);
    const known_range* const found = named != nullptr ? named : find_furthest(origin);
    if (found == nullptr) return std::nullopt;
    address_range widened = hull(found->bound, all_ranges_at(origin));
    if (const address_range above = next_above(origin, *found); above.bytes != 0) {
      widened = hull(widened, above);
    }
    return chosen_bound{*found, widened, named != nullptr};
  }

 private:
  static constexpr std::size_t max_views_of_a_storage = 64;

  template <class Predicate>
  void remove_if(Predicate predicate) {
    ranges_.erase(std::remove_if(ranges_.begin(), ranges_.end(), predicate), ranges_.end());
  }

  static bool replaces(const known_range& added, const known_range& old) {
    const bool overlaps =
        old.storage.begin < end_of(added.storage) && added.storage.begin < end_of(old.storage);
    if (!overlaps) return false;
    if (!added.is_tensor || !old.is_live()) return true;
    const bool same_storage =
        old.storage.begin == added.storage.begin && old.storage.bytes == added.storage.bytes;
    if (old.is_tensor && old.watch == nullptr && !same_storage) return true;
    return old.bound.begin == added.bound.begin && old.bound.bytes == added.bound.bytes &&
           old.source.name == added.source.name && old.source.line == added.source.line &&
           old.thread == added.thread;
  }

  // Caps the views of one storage, since a program may slice a tensor anew at every step. Dropping
  // a view could leave its pointers with a smaller bound, so the oldest two are merged instead.
  void limit_views_of(address_range storage) {
    const auto is_view = [&](const known_range& r) { return r.storage.begin == storage.begin; };
    const auto views = std::count_if(ranges_.begin(), ranges_.end(), is_view);
    if (static_cast<std::size_t>(views) < max_views_of_a_storage) return;
    const auto oldest = std::find_if(ranges_.begin(), ranges_.end(), is_view);
    const auto next = std::find_if(oldest + 1, ranges_.end(), is_view);
    next->bound = hull(oldest->bound, next->bound);
    ranges_.erase(oldest);
  }

  // The newest range that has the argument's own name, and so is certainly its origin.
  const known_range* find_named(std::uint64_t origin, const argument_note& source) const {
    if (source.root == nullptr) return nullptr;
    const auto newest = std::find_if(ranges_.rbegin(), ranges_.rend(), [&](const known_range& r) {
      const bool is_origin = source.data_ptr_line != 0 ? r.source.line == source.data_ptr_line &&
                                                             r.thread == std::this_thread::get_id()
                                                       : r.bound.begin == origin;
      return is_origin && std::strcmp(r.source.name, source.root) == 0;
    });
    return newest != ranges_.rend() && newest->is_live() ? &*newest : nullptr;
  }

  const known_range* find_furthest(std::uint64_t address) const {
    const known_range* furthest = nullptr;
    for (const known_range& range : ranges_) {
      if (!range.bound.covers(address, 1) || !range.is_live()) continue;
      if (furthest == nullptr || end_of(range.bound) >= end_of(furthest->bound)) furthest = &range;
    }
    return furthest;
  }

  // The smallest range around every buffer that holds `address` or ends at it.
  address_range all_ranges_at(std::uint64_t address) const {
    address_range all{address, 0};
    for (const known_range& range : ranges_) {
      if (range.bound.covers(address, 0) && range.is_live()) all = hull(all, range.bound);
    }
    return all;
  }

  // The next buffer above `address`. A pointer into the middle of `holder` may really be that
  // buffer minus an offset.
  address_range next_above(std::uint64_t address, const known_range& holder) const {
    address_range next{};
    if (address == holder.bound.begin) return next;
    for (const known_range& range : ranges_) {
      const bool is_nearer = next.bytes == 0 || range.bound.begin <= next.begin;
      if (range.bound.begin > address && is_nearer && range.is_live()) {
        next = range.bound.begin == next.begin ? hull(next, range.bound) : range.bound;
      }
    }
    return next;
  }

  std::vector<known_range> ranges_;  // The oldest first.
  std::size_t sweep_at_ = 64;
};

}  // namespace faultline_run
