// The shapes of launched tensors, which a report looks up by a key that the device has kept.
#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "ranges.hpp"

namespace faultline_run {

struct tensor_geometry {
  tensor_shape shape;
  std::uint64_t storage_before;  // The bytes of its storage on each side of it.
  std::uint64_t storage_after;
};

// A program may make new shapes without end, so those that it has not used for long are forgotten.
// A fault in one of those, as in an old graph, is reported by its flat index.
class geometry_table {
 public:
  std::uint64_t add(const tensor_geometry& geometry) {
    constexpr std::size_t generation = 16384;
    const std::uint64_t key =
        std::hash<std::string_view>{}({reinterpret_cast<const char*>(&geometry), sizeof geometry});
    if (newer_.count(key) != 0) return key;  // Its callers take turns, and a report only reads.
    const std::scoped_lock lock(mutex_);
    if (newer_.size() == generation) older_ = std::exchange(newer_, {});
    newer_.emplace(key, geometry);
    return key;
  }

  std::optional<tensor_geometry> find(std::uint64_t key) {
    // A signal handler may be reporting in the middle of this thread's own add.
    const std::unique_lock lock(mutex_, std::chrono::milliseconds(200));
    if (!lock) return std::nullopt;
    for (const auto* table : {&newer_, &older_}) {
      if (const auto found = table->find(key); found != table->end()) return found->second;
    }
    return std::nullopt;
  }

 private:
  std::timed_mutex mutex_;
  std::unordered_map<std::uint64_t, tensor_geometry> newer_;
  std::unordered_map<std::uint64_t, tensor_geometry> older_;
};

}  // namespace faultline_run
