// Decides when a context gets its channel, and keeps the list of CUDA files to connect to it.
#pragma once

#include <atomic>
#include <list>
#include <mutex>

#include <faultline/detail/runtime/channel/connection.hpp>
#include <faultline/detail/runtime/process/cuda_driver.hpp>

namespace faultline::detail {

enum class connect_mode : unsigned char {
  if_context_exists,  // For a binding, which must not start CUDA: the process may fork later.
  creating_context,   // For a launch, which would create the context anyway.
  repairing,          // For fl::init. It also checks that an open channel still works.
};

enum class connected : unsigned char {
  no,
  partly,  // There is a channel, and some file still lacks it. Another thread may be stuck on that.
  fully,
};

class channel_connector {
 public:
  channel_connector(cuda_driver& driver, fault_log& faults) : driver_(driver), mailboxes_(faults) {}

  // Registers a CUDA file. It takes no mutex, since it runs under the dynamic loader's lock.
  void add(const cuda_file_calls& calls) {
    auto* file = new cuda_file{calls, newest_.load(), 0};
    do {
      file->number = file->older != nullptr ? file->older->number + 1 : 0;
    } while (!newest_.compare_exchange_weak(file->older, file));
  }

  // Connects this thread's context.
  connected connect(connect_mode mode) {
    const cuda_file* const newest = newest_.load(std::memory_order_acquire);
    if (newest == nullptr || cuda_is_unusable_) return connected::no;
    std::optional<context_id> context = driver_.current_context();
    if (!context && mode != connect_mode::if_context_exists) context = create_context(*newest);
    if (!context) return connected::no;

    // The context and the newest file that this thread last found connected. While they are
    // unchanged, connecting takes no lock.
    static thread_local context_id known_context = 0;
    static thread_local const cuda_file* known_file = nullptr;
    const bool is_known = known_context == *context && known_file == newest;
    if (is_known && mode != connect_mode::repairing) return connected::fully;

    context_connection& connection = connection_of(*context);
    if (mode == connect_mode::repairing) {
      warn_once(connection.repair(*newest, mailboxes_));
    } else if (!connection.is_up_to_date(newest)) {
      warn_once(connection.update(*newest, mailboxes_));
    }
    known_context = *context;
    known_file = connection.is_up_to_date(newest) ? newest : nullptr;
    if (!connection.has_channel()) return connected::no;
    return known_file != nullptr ? connected::fully : connected::partly;
  }

  // Waits for the current device, and returns a cudaError_t. It starts nothing: with no CUDA file
  // or no channel, there is no kernel to wait for.
  int wait_for_device() const {
    const cuda_file* const newest = newest_.load(std::memory_order_acquire);
    const bool may_have_kernels = last_used_connection_ != nullptr && !cuda_is_unusable_;
    return may_have_kernels ? newest->calls.wait_for_device() : 0;
  }

  // Whether a kernel in this thread's context may have run without a channel.
  FAULTLINE_COLD bool may_lack_channel() {
    const cuda_file* const newest = newest_.load(std::memory_order_acquire);
    if (newest == nullptr) return false;
    // The driver may not give the id of a crashed context. The last one used then stands for it.
    const std::optional<context_id> context = driver_.current_context();
    const context_connection* const connection =
        context ? &connection_of(*context) : last_used_connection_.load();
    return connection == nullptr || connection->may_lack_channel(newest);
  }

  // Called in a forked child, with the mutex held. The child cannot use CUDA if its parent has.
  void reset_after_fork() { cuda_is_unusable_ = !connections_.empty(); }

  std::mutex mutex;  // It guards `connections_`, and is never held during a CUDA call.

 private:
  FAULTLINE_COLD std::optional<context_id> create_context(const cuda_file& file) {
    const char* const failure = file.calls.create_context();
    const std::optional<context_id> context = driver_.current_context();
    if (!context) warn_once(failure != nullptr ? failure : "the driver does not name its context");
    return context;
  }

  context_connection& connection_of(context_id context) {
    const std::scoped_lock lock(mutex);
    for (context_connection& known : connections_) {
      if (known.context() == context) return *(last_used_connection_ = &known);
    }
    return *(last_used_connection_ = &connections_.emplace_front(context));
  }

  FAULTLINE_COLD void warn_once(const char* failure) {
    if (failure == nullptr || warned_.exchange(true)) return;
    print_notice("cannot set up fault reporting: " + std::string(failure) +
                 ". Later bindings try again. Until one succeeds, a kernel that faults will print "
                 "a short report itself, or on targets such as sm_90a only trap.");
  }

  cuda_driver& driver_;
  mailbox_pool mailboxes_;
  std::atomic<const cuda_file*> newest_{nullptr};
  std::list<context_connection> connections_;  // The newest is first.
  std::atomic<context_connection*> last_used_connection_{nullptr};
  std::atomic<bool> warned_{false};
  bool cuda_is_unusable_ = false;
};

}  // namespace faultline::detail
