// What the host keeps of recent launches, which a report looks up by a key that the device has
// kept.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstring>
#include <mutex>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace faultline_run {

// A program may make new entries without end, so one is forgotten once `Generation` others have
// been added since its last use, or at the latest twice as many. Equal entries share a key, which
// is never 0. An Entry is compared by its bytes, and so must have no padding.
template <class Entry, std::size_t Generation>
class recent_table {
  static_assert(std::has_unique_object_representations_v<Entry>);

 public:
  // The callers take turns. An entry that `lasts` is never forgotten: a graph may use it any time.
  std::uint32_t add(const Entry& entry, bool lasts) {
    auto key = static_cast<std::uint32_t>(
        std::hash<std::string_view>{}({reinterpret_cast<const char*>(&entry), sizeof entry}));
    const auto is_same = [&](const Entry& other) {
      return std::memcmp(&other, &entry, sizeof entry) == 0;
    };
    entries& table = lasts ? lasting_ : newer_;
    for (;; ++key) {
      if (const auto own = table.find(key); own != table.end() && is_same(own->second)) return key;
      const Entry* const other = entry_at(key);
      if (key != 0 && (other == nullptr || is_same(*other))) break;
    }
    const std::scoped_lock lock(mutex_);
    if (newer_.size() == Generation) older_ = std::exchange(newer_, {});
    table.emplace(key, entry);
    return key;
  }

  std::optional<Entry> find(std::uint32_t key) {
    // A signal handler may be reporting in the middle of this thread's own add.
    const std::unique_lock lock(mutex_, std::chrono::milliseconds(200));
    const Entry* const found = lock ? entry_at(key) : nullptr;
    return found != nullptr ? std::optional(*found) : std::nullopt;
  }

 private:
  using entries = std::unordered_map<std::uint32_t, Entry>;

  const Entry* entry_at(std::uint32_t key) const {
    for (const entries* table : {&newer_, &older_, &lasting_}) {
      if (const auto found = table->find(key); found != table->end()) return &found->second;
    }
    return nullptr;
  }

  std::timed_mutex mutex_;
  entries newer_;
  entries older_;
  entries lasting_;
};

}  // namespace faultline_run
