// What the host remembers between checked launches. It does not grow with the number of launches.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include <faultline/detail/launch/host/kept_outputs.hpp>
#include <faultline/detail/runtime/channel/binding_table.hpp>

namespace faultline::detail {

class launch_state {
 public:
  binding_table sites;  // Each launch site, with its kernel's symbol as the name.

  launch_key new_key(const void* stream) {
    return {serial_.fetch_add(1, std::memory_order_relaxed) + 1, ring_of(stream)};
  }

  // True the first time for each line, warning and subject. `what` and the line's file are
  // literals, and are compared by address.
  bool is_first_warning(const site& where, const char* what, int subject) {
    const std::scoped_lock lock(mutex);
    for (const warning& s : warnings_) {
      const bool same_line = s.where.line == where.line && s.where.file == where.file;
      if (same_line && s.what == what && s.subject == subject) return false;
    }
    warnings_.push_back({where, what, subject});
    return true;
  }

  std::mutex mutex;
  kept_outputs outputs;  // Under the mutex.
  // True under `faultline run`, where a fault cannot be from a launch that the log lacks.
  std::atomic<bool> sees_plain_launches{false};

 private:
  // New streams take the rings in turn. If two come to share one, they only lose some history.
  unsigned ring_of(const void* stream) {
    for (unsigned ring = 0; ring < ring_count; ++ring) {
      if (streams_[ring].load(std::memory_order_relaxed) == stream) return ring;
    }
    const unsigned ring = ++rings_given_ % ring_count;
    streams_[ring].store(stream, std::memory_order_relaxed);
    return ring;
  }

  struct warning {
    site where;
    const char* what;
    int subject;
  };

  std::atomic<word> serial_{0};
  std::atomic<unsigned> rings_given_{0};
  std::atomic<const void*> streams_[ring_count]{};
  std::vector<warning> warnings_;
};

}  // namespace faultline::detail
