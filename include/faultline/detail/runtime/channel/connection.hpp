// One CUDA context's channel, and which CUDA files are connected to it. A file is connected once
// its device pointer `file_channel` has been set to the channel's address.
//
// Connecting a file loads its module, which may wait for a running kernel. That kernel may in turn
// be waiting for another thread's launch. So one thread claims the work without holding a mutex,
// and a binding on another thread waits for it only as long as it makes progress.
#pragma once

#include <atomic>
#include <ctime>
#include <vector>

#include <faultline/detail/runtime/channel/mailbox_pool.hpp>

namespace faultline::detail {

// A CUDA file that has registered. The files form a list, newest first, which only grows.
struct cuda_file {
  cuda_file_calls calls;
  const cuda_file* older;
  int number;  // One more than the older one's.
};

class context_connection {
 public:
  explicit context_connection(context_id context) : context_(context) {}

  context_id context() const { return context_; }
  bool has_channel() const { return has_channel_; }
  bool is_up_to_date(const cuda_file* newest) const { return connected_up_to_ == newest; }

  // Whether a kernel may have run with no channel, or would now.
  bool may_lack_channel(const cuda_file* newest) const {
    return !is_up_to_date(newest) || a_binding_gave_up_;
  }

  // Opens the channel if need be, and connects any new files. A binding calls this, and it gives up
  // if another thread is stuck in that work. Returns null, or what went wrong.
  FAULTLINE_COLD const char* update(const cuda_file& newest, mailbox_pool& mailboxes) {
    if (now_ms() < next_try_ms_) return nullptr;
    while (!try_claim()) {
      if (now_ms() - step_started_ms_ > timeout_ms) {
        a_binding_gave_up_ = true;
        return nullptr;
      }
      sleep_briefly();
    }
    return connect_and_release(newest, mailboxes);
  }

  // As update, for fl::init. It waits for another thread however long that takes, and starts again
  // if the mailbox is no longer pinned.
  FAULTLINE_COLD const char* repair(const cuda_file& newest, mailbox_pool& mailboxes) {
    while (!try_claim()) sleep_briefly();
    bool is_open = true;
    if (ends_.on_device != nullptr) newest.calls.is_pinned(ends_.on_host, is_open);
    if (!is_open) {
      ends_ = {};
      unconnected_.clear();
      newest_listed_ = connected_up_to_ = nullptr;
    }
    return connect_and_release(newest, mailboxes);
  }

 private:
  // How long a binding waits for one step of another thread.
  static constexpr int64_t timeout_ms = 500;
  // After a failure, every binding tries again, until the failed tries have taken this long in all.
  // From then on there is at most one try in this interval.
  static constexpr int64_t retry_ms = 1000;

  static int64_t now_ms() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return int64_t{now.tv_sec} * 1000 + now.tv_nsec / 1000000;
  }

  static void sleep_briefly() {
    const timespec tenth_of_a_millisecond{0, 100000};
    nanosleep(&tenth_of_a_millisecond, nullptr);
  }

  bool try_claim() {
    int64_t expected = unclaimed;
    return step_started_ms_.compare_exchange_strong(expected, now_ms());
  }

  FAULTLINE_COLD const char* connect_and_release(const cuda_file& newest, mailbox_pool& mailboxes) {
    const int64_t start = now_ms();
    const char* failure = nullptr;
    if (ends_.on_device == nullptr) failure = mailboxes.open_channel(newest.calls, context_, ends_);
    has_channel_ = failure == nullptr;
    if (failure == nullptr) failure = connect_files(newest);
    if (failure != nullptr) failed_for_ms_ += now_ms() - start;
    next_try_ms_ = failure != nullptr && failed_for_ms_ > retry_ms ? now_ms() + retry_ms : 0;
    step_started_ms_ = unclaimed;
    return failure;
  }

  FAULTLINE_COLD const char* connect_files(const cuda_file& newest) {
    if (newest_listed_ == nullptr || newest.number > newest_listed_->number) {
      for (const cuda_file* file = &newest; file != newest_listed_; file = file->older) {
        unconnected_.push_back(file);
      }
      newest_listed_ = &newest;
    }
    const char* last_failure = nullptr;
    for (const cuda_file* file : std::exchange(unconnected_, {})) {
      step_started_ms_ = now_ms();
      if (const char* failure = file->calls.set_channel(ends_.on_device)) {
        last_failure = failure;
        unconnected_.push_back(file);
      }
    }
    if (unconnected_.empty()) connected_up_to_ = newest_listed_;
    return last_failure;
  }

  context_id context_;

  // When the thread that has claimed this connection began its current step, or `unclaimed`.
  static constexpr int64_t unclaimed = int64_max;
  std::atomic<int64_t> step_started_ms_{unclaimed};

  std::atomic<const cuda_file*> connected_up_to_{nullptr};
  std::atomic<bool> has_channel_{false};
  std::atomic<bool> a_binding_gave_up_{false};
  std::atomic<int64_t> next_try_ms_{0};

  // Only the thread that has the claim uses these.
  channel_ends ends_;
  // The newest file that has been seen. It and each older one is connected, or in `unconnected_`.
  const cuda_file* newest_listed_ = nullptr;
  std::vector<const cuda_file*> unconnected_;
  int64_t failed_for_ms_ = 0;
};

}  // namespace faultline::detail
