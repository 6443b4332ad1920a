// Decides when a context gets its channel, and keeps the list of CUDA files (units) that need it.
#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include <faultline/detail/runtime/channel/connection.hpp>
#include <faultline/detail/runtime/process/cuda_driver.hpp>

namespace faultline::detail {

enum class connect_mode : unsigned char {
  if_context_exists,  // For a binding, which may be of host memory in a process that forks later.
  creating_context,   // Just before a launch, which would create it anyway.
  repairing,          // That, and it makes sure that a channel which was open still is.
};

class channel_connector {
 public:
  channel_connector(cuda_driver& driver, fault_log& faults) : driver_(driver), mailboxes_(faults) {}

  // Takes no lock: it runs under the loader's.
  void add(const cuda_unit& calls) {
    auto* unit = new listed_unit{calls, newest_.load(), 0};
    do {
      unit->number = unit->older != nullptr ? unit->older->number + 1 : 0;
    } while (!newest_.compare_exchange_weak(unit->older, unit));
  }

  // Connects this thread's context, and returns whether it has a channel.
  bool connect(connect_mode mode) {
    const listed_unit* const newest = newest_.load(std::memory_order_acquire);
    if (newest == nullptr || cuda_is_unusable_) return false;
    std::optional<context_id> context = driver_.current_context();
    if (!context && mode != connect_mode::if_context_exists) context = create_context(*newest);
    if (!context) return false;

    // What this thread last found connected. While that holds, a binding takes no lock.
    static thread_local context_id known_context = 0;
    static thread_local const listed_unit* known_unit = nullptr;
    const bool is_known = known_context == *context && known_unit == newest;
    if (is_known && mode != connect_mode::repairing) return true;

    context_link& link = link_of(*context);
    if (mode == connect_mode::repairing) {
      warn_once(link.repair(*newest, mailboxes_));
    } else if (!link.is_up_to_date(newest)) {
      warn_once(link.update(*newest, mailboxes_));
    }
    known_context = *context;
    known_unit = link.is_up_to_date(newest) ? newest : nullptr;
    return link.has_channel();
  }

  // Whether a kernel in this thread's context may have run without a channel.
  FAULTLINE_COLD bool may_lack_channel() {
    const listed_unit* const newest = newest_.load(std::memory_order_acquire);
    if (newest == nullptr) return false;
    // A driver need not name a context that has crashed.
    const std::optional<context_id> context = driver_.current_context();
    const context_link* const link = context ? &link_of(*context) : last_used_link_.load();
    return link == nullptr || link->may_lack_channel(newest);
  }

  // In a forked child, with the mutex held. CUDA is of no use there if the parent has used it.
  void reset_after_fork() { cuda_is_unusable_ = !links_.empty(); }

  std::mutex mutex;  // It guards the list of links, and is never held during a CUDA call.

 private:
  FAULTLINE_COLD std::optional<context_id> create_context(const listed_unit& unit) {
    const char* const failure = unit.calls.create_context();
    const std::optional<context_id> context = driver_.current_context();
    if (!context) warn_once(failure != nullptr ? failure : "the driver does not name its context");
    return context;
  }

  context_link& link_of(context_id context) {
    const std::scoped_lock lock(mutex);
    return *(last_used_link_ = &links_[context]);
  }

  void warn_once(const char* failure) {
    if (failure == nullptr || warned_.exchange(true)) return;
    print_notice("cannot set up fault reporting: " + std::string(failure) +
                 ". Later bindings try again. Until one succeeds, a kernel that faults will print "
                 "a short report itself, or on targets such as sm_90a only trap.");
  }

  cuda_driver& driver_;
  mailbox_pool mailboxes_;
  std::atomic<const listed_unit*> newest_{nullptr};
  std::map<context_id, context_link> links_;
  std::atomic<context_link*> last_used_link_{nullptr};
  std::atomic<bool> warned_{false};
  bool cuda_is_unusable_ = false;
};

}  // namespace faultline::detail
