// Decides whether a device's streams can be marked: it opens the device's log at its first call,
// and learns from the driver's answers that the context has died, or that marks are refused.
#pragma once

#include <faultline/detail/launch/host/definitions.hpp>
#include <mutex>

#include "contents.hpp"

namespace faultline_run::operators {

class device_access {
 public:
  device_access(device_log* logs, std::string kernels_file)
      : logs_(logs), kernels_file_(std::move(kernels_file)) {}

  bool was_refused() const { return was_refused_; }

  bool is_open(int device) const {
    return device >= 0 && device < most_devices && logs_[device].page() != nullptr;
  }

  bool can_mark(int device) {
    if (device >= most_devices || states_[device].has_died) return false;
    if (!is_open(device) && !open(device)) return false;
    // The program may have a context of its own on this device, which lacks the log's kernels.
    int current = -1;
    if (context_to_push(device) != nullptr) driver().current_device(&current);
    return current != device;
  }

  // Null if it is current already. An operator switches to its device only once it runs.
  void* context_to_push(int device) const {
    void* current = nullptr;
    driver().current_context(&current);
    return current != logs_[device].context ? logs_[device].context : nullptr;
  }

  // Takes the status of a call of the driver.
  bool succeeded(int status, int device) {
    constexpr int deinitialised = 4;
    const bool is_about_a_capture = status >= 900 && status <= 908;  // The program's own will fail.
    if (status == 0 || status == deinitialised || is_about_a_capture) return status == 0;
    if (fl::ends_context(status)) {
      states_[device].has_died = true;
      fl::process().explain_crash(status);
    } else if (!was_refused_.exchange(true)) {
      const std::string why = "since the driver has refused a mark: ";
      fl::print_notice("a crash in PyTorch's operators will not be placed, " + why +
                       error_text_of(status));
    }
    return false;
  }

  void note_newest(int device, note_number call) {
    states_[device].newest.store(call, std::memory_order_relaxed);
  }

  // As caller_observer::has_stalled.
  bool has_stalled(int device) {
    if (!is_open(device)) return false;
    device_state& state = states_[device];
    std::vector<note_number> unfinished = logs_[device].running_calls();
    const note_number newest = state.newest;
    if (newest != 0 && !logs_[device].has_begun(newest)) unfinished.push_back(newest);
    return std::exchange(state.unfinished, unfinished) == unfinished && !unfinished.empty();
  }

 private:
  struct device_state {
    std::mutex opening;
    std::atomic<bool> has_died{false};
    std::atomic<note_number> newest{0};
    std::vector<note_number> unfinished;  // When the watcher last woke.
  };

  bool open(int device) {
    const std::scoped_lock lock(states_[device].opening);
    device_log& log = logs_[device];
    if (was_refused_ || is_open(device)) return !was_refused_;
    unsigned flags = 0;
    int exists = 0;  // An empty tensor needs no context, and none is made for it.
    if (driver().primary_context_state(device, &flags, &exists) != 0 || exists == 0) return false;
    int status = driver().retain_primary_context(&log.context, device);
    if (status != 0) return succeeded(status, device);
    const pushed_context pushed(log.context);
    // This starts the watcher and the exit hooks, which find a crash that no later mark does.
    fl::process().connect(fl::connect_mode::creating_context);
    failure_of([&] { return status = log.open(kernels_file_.c_str()); });
    return succeeded(status, device);
  }

  device_log* logs_;
  std::string kernels_file_;
  device_state states_[most_devices];
  std::atomic<bool> was_refused_{false};
};

}  // namespace faultline_run::operators
