// The memory that is known to be allocated. Each piece is as large as its owner asked for, so a
// pointer into it is bounded by it, wherever that pointer came from.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <map>
#include <memory>
#include <vector>

#include "annotations.hpp"
#include "ranges.hpp"
#include "torch_blocks.hpp"

namespace faultline_run {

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

struct allocation {
  // Each is seen to be freed in its own way, even by code that is not instrumented.
  enum class owner : std::uint8_t { cuda, pytorch, storage };

  owner from = owner::cuda;
  known_buffer whole;
  std::uint64_t id = 0;  // The allocation_id, or the serial of PyTorch's block.
  std::unique_ptr<storage_watch> watch;
  std::uint64_t serial = 0;
  // The tensors in it whose pointers were ever taken. The program may have kept those pointers.
  std::vector<address_range> views;

  // A program may slice a tensor anew at every step. Dropping a view could leave its pointers with
  // a smaller bound, so the oldest two are merged instead.
  void add_view(address_range view) {
    constexpr std::size_t most_views = 64;
    if (std::find(views.begin(), views.end(), view) != views.end()) return;
    views.push_back(view);
    if (views.size() <= most_views) return;
    views[1] = hull(views[0], views[1]);
    views.erase(views.begin());
  }
};

// The live allocations around an address. Any may be null.
struct neighbourhood {
  allocation* ending = nullptr;  // It ends at the address.
  allocation* holder = nullptr;
  allocation* above = nullptr;
};

// No two of them overlap.
class allocations {
 public:
  // Null until PyTorch's allocator is followed.
  std::atomic<find_blocks_near*> torch_blocks_near{nullptr};
  // The watches of removed allocations. They must be destroyed with no mutex held.
  std::vector<std::unique_ptr<storage_watch>> retired;

  allocation& add(allocation added) {
    const address_range range = added.whole.range;
    auto old = all_.lower_bound(range.begin);
    if (old != all_.begin() && std::prev(old)->second.whole.range.holds(range.begin)) --old;
    while (old != all_.end() && (old->first < range.end() || old->first == range.begin)) {
      old = remove(old);
    }
    if (all_.size() >= sweep_at_) {
      remove_if([&](const allocation& each) { return !is_live(each); });
      sweep_at_ = 2 * all_.size() + 64;
    }
    added.serial = ++serial_;
    return all_[range.begin] = std::move(added);
  }

  void forget(std::uint64_t address) {
    if (const auto found = all_.find(address); found != all_.end()) remove(found);
  }

  void forget_those_of_cuda() {
    remove_if([](const allocation& each) { return each.from == allocation::owner::cuda; });
  }

  // The pointers are valid until the next call of this class.
  neighbourhood around(std::uint64_t address) {
    add_torch_blocks_near(address);
    neighbourhood found;
    auto next = all_.upper_bound(address);
    while (next != all_.end() && !is_live(next->second)) next = remove(next);
    if (next != all_.end()) found.above = &next->second;
    for (int step = 0; step < 2 && next != all_.begin(); ++step) {
      allocation& each = (--next)->second;
      if (!each.whole.range.holds_or_ends_at(address) || !is_live(each)) continue;
      (each.whole.range.holds(address) ? found.holder : found.ending) = &each;
    }
    return found;
  }

 private:
  using by_address = std::map<std::uint64_t, allocation>;

  nearby_blocks blocks_near(std::uint64_t address) const {
    nearby_blocks found{};
    if (find_blocks_near* const find = torch_blocks_near) find(address, found);
    return found;
  }

  bool is_live(const allocation& each) const {
    const std::uint64_t begin = each.whole.range.begin;
    if (each.from == allocation::owner::storage) return each.watch->is_unchanged();
    if (each.from == allocation::owner::pytorch) return blocks_near(begin)[1].serial == each.id;
    return each.id == 0 || allocation_id(begin) == each.id;
  }

  void add_torch_blocks_near(std::uint64_t address) {
    for (const torch_block& block : blocks_near(address)) {
      const auto known = all_.find(block.begin);
      const bool is_known = known != all_.end() && known->second.id == block.serial &&
                            known->second.from == allocation::owner::pytorch;
      if (block.serial == 0 || is_known) continue;
      const address_range range{block.begin, block.bytes};
      add({allocation::owner::pytorch, {range, range, from_pytorch}, block.serial, {}, 0, {}});
    }
  }

  by_address::iterator remove(by_address::iterator each) {
    if (each->second.watch != nullptr) retired.push_back(std::move(each->second.watch));
    return all_.erase(each);
  }

  template <class Predicate>
  void remove_if(Predicate predicate) {
    for (auto each = all_.begin(); each != all_.end();) {
      each = predicate(each->second) ? remove(each) : std::next(each);
    }
  }

  by_address all_;
  std::uint64_t serial_ = 0;
  std::size_t sweep_at_ = 64;
};

}  // namespace faultline_run
