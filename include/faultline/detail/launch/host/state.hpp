// What the host remembers from one checked launch to the next. None of it grows with their number.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include <faultline/detail/launch/host/request.hpp>
#include <faultline/detail/runtime/channel/binding_table.hpp>

namespace faultline::detail {

class launch_state {
 public:
  binding_table sites;  // See name_tables.

  launch_key new_key(const void* stream) {
    return {serial_.fetch_add(1, std::memory_order_relaxed) + 1, lane_of(stream)};
  }

  // Whether this has yet to be said of that line. Both texts are literals.
  bool is_news(const site& where, const char* what, int subject) {
    const std::scoped_lock lock(mutex);
    for (const said& s : said_) {
      const bool same_line = s.where.line == where.line && s.where.file == where.file;
      if (same_line && s.what == what && s.subject == subject) return false;
    }
    said_.push_back({where, what, subject});
    return true;
  }

  std::mutex mutex;

 private:
  // Streams take the lanes in turn. Two that come to share one only push out each other's history.
  unsigned lane_of(const void* stream) {
    for (unsigned lane = 0; lane < lane_count; ++lane) {
      if (streams_[lane].load(std::memory_order_relaxed) == stream) return lane;
    }
    const unsigned lane = ++lanes_given_ % lane_count;
    streams_[lane].store(stream, std::memory_order_relaxed);
    return lane;
  }

  struct said {
    site where;
    const char* what;
    int subject;
  };

  std::atomic<word> serial_{0};
  std::atomic<unsigned> lanes_given_{0};
  std::atomic<const void*> streams_[lane_count]{};
  std::vector<said> said_;
};

}  // namespace faultline::detail
