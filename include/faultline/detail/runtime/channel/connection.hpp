// One CUDA context's channel, and which CUDA files (units) have been given its address.
//
// Telling a unit loads its module, which may wait for a running kernel. That kernel may in turn be
// waiting for another thread's launch. So no lock is held meanwhile, and a binding that finds
// another thread at work here waits only as long as that thread makes progress.
#pragma once

#include <atomic>
#include <ctime>
#include <vector>

#include <faultline/detail/runtime/channel/mailbox_pool.hpp>

namespace faultline::detail {

// Units form a list, newest first, which only grows.
struct listed_unit {
  cuda_unit calls;
  const listed_unit* older;
  int number;  // One more than the older one's.
};

class context_link {
 public:
  bool has_channel() const { return has_channel_; }
  bool is_up_to_date(const listed_unit* newest) const { return all_told_up_to_ == newest; }

  // Whether a kernel may have run with no channel, or would now.
  bool may_lack_channel(const listed_unit* newest) const {
    return !is_up_to_date(newest) || a_binding_went_ahead_;
  }

  // For a binding. Returns null, or what went wrong.
  FAULTLINE_COLD const char* update(const listed_unit& newest, mailbox_pool& mailboxes) {
    if (now_ms() < next_try_ms_) return nullptr;
    while (!try_claim()) {
      if (now_ms() - step_started_ms_ > patience_ms) {
        a_binding_went_ahead_ = true;
        return nullptr;
      }
      nap();
    }
    return connect_and_release(newest, mailboxes);
  }

  // For fl::init, which waits for as long as it takes, and trusts nothing that was done before.
  FAULTLINE_COLD const char* repair(const listed_unit& newest, mailbox_pool& mailboxes) {
    while (!try_claim()) nap();
    bool is_open = true;
    if (ends_.on_device != nullptr) newest.calls.is_pinned(ends_.on_host, is_open);
    if (!is_open) {
      ends_ = {};
      untold_.clear();
      newest_listed_ = all_told_up_to_ = nullptr;
    }
    return connect_and_release(newest, mailboxes);
  }

 private:
  static constexpr int64_t patience_ms = 500;
  // Every binding tries again after a failure, until failures have taken this long. From then on,
  // tries are this far apart.
  static constexpr int64_t retry_ms = 1000;

  static int64_t now_ms() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return int64_t{now.tv_sec} * 1000 + now.tv_nsec / 1000000;
  }

  static void nap() {
    const timespec tenth_of_a_millisecond{0, 100000};
    nanosleep(&tenth_of_a_millisecond, nullptr);
  }

  bool try_claim() {
    int64_t expected = unclaimed;
    return step_started_ms_.compare_exchange_strong(expected, now_ms());
  }

  const char* connect_and_release(const listed_unit& newest, mailbox_pool& mailboxes) {
    const int64_t start = now_ms();
    const char* failure = nullptr;
    if (ends_.on_device == nullptr) failure = mailboxes.open_channel(newest.calls, ends_);
    has_channel_ = failure == nullptr;
    if (failure == nullptr) failure = tell_units(newest);
    if (failure != nullptr) failed_for_ms_ += now_ms() - start;
    next_try_ms_ = failure != nullptr && failed_for_ms_ > retry_ms ? now_ms() + retry_ms : 0;
    step_started_ms_ = unclaimed;
    return failure;
  }

  const char* tell_units(const listed_unit& newest) {
    if (newest_listed_ == nullptr || newest.number > newest_listed_->number) {
      for (const listed_unit* unit = &newest; unit != newest_listed_; unit = unit->older) {
        untold_.push_back(unit);
      }
      newest_listed_ = &newest;
    }
    const char* last_failure = nullptr;
    for (const listed_unit* unit : std::exchange(untold_, {})) {
      step_started_ms_ = now_ms();
      if (const char* failure = unit->calls.set_channel(ends_.on_device)) {
        last_failure = failure;
        untold_.push_back(unit);
      }
    }
    if (untold_.empty()) all_told_up_to_ = newest_listed_;
    return last_failure;
  }

  // When the thread that has claimed this link began its present step.
  static constexpr int64_t unclaimed = int64_max;
  std::atomic<int64_t> step_started_ms_{unclaimed};

  std::atomic<const listed_unit*> all_told_up_to_{nullptr};
  std::atomic<bool> has_channel_{false};
  std::atomic<bool> a_binding_went_ahead_{false};
  std::atomic<int64_t> next_try_ms_{0};

  // Only the thread that has the claim uses these.
  channel_ends ends_;
  const listed_unit* newest_listed_ = nullptr;  // It and all before it are told, or in `untold_`.
  std::vector<const listed_unit*> untold_;
  int64_t failed_for_ms_ = 0;
};

}  // namespace faultline::detail
