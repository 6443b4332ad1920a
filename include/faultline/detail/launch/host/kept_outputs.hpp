// The marks of fl::writes_all that may be inside structs, which outlive the expression that marked.
//
// One struct often goes to several kernels, of which only the first writes the output and the
// others read it. So a mark belongs to the first kernel that is launched with it.
#pragma once

#include <list>
#include <optional>

#include <faultline/detail/launch/host/request.hpp>

namespace faultline::detail {

struct kept_output {
  marked_output output;
  site where;
  const void* kernel;  // Null until it is launched.
};

// Not thread-safe: launch_state has the mutex.
class kept_outputs {
 public:
  static constexpr size_t capacity = 1024;

  // Adds a mark, and returns its number, which is not 0. Numbers repeat, so a mark is also known by
  // its address.
  unsigned short add(const marked_output& output, const site& where) {
    if (++last_number_ == 0) ++last_number_;
    marks_.push_front({output, where, nullptr});
    return marks_.front().output.kept_number = last_number_;
  }

  // Removes and returns the mark that was used least recently, if there are too many.
  std::optional<kept_output> take_excess() {
    if (marks_.size() <= capacity) return std::nullopt;
    const kept_output oldest = marks_.back();
    marks_.pop_back();
    return oldest;
  }

  void remove(const marked_output& output) {
    const auto found = find(output.kept_number, output.address);
    if (found != marks_.end()) marks_.erase(found);
  }

  // The mark of this member, which now belongs to `kernel` unless it already has one.
  std::optional<kept_output> use(const launch_argument& member, const void* kernel) {
    const auto found = find(member.output_number, member.address);
    if (found == marks_.end()) return std::nullopt;
    if (found->kernel == nullptr) found->kernel = kernel;
    marks_.splice(marks_.begin(), marks_, found);
    return *found;
  }

  std::list<kept_output> take_all() { return std::exchange(marks_, {}); }

 private:
  std::list<kept_output>::iterator find(unsigned short number, const void* address) {
    auto at = marks_.begin();
    while (at != marks_.end() &&
           (at->output.kept_number != number || at->output.address != address))
      ++at;
    return at;
  }

  std::list<kept_output> marks_;  // The most recently used is first.
  unsigned short last_number_ = 0;
};

}  // namespace faultline::detail
