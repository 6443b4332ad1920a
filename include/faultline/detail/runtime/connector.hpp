// Gives each device a channel, and each CUDA file (a unit) the channel's address on that device.
#pragma once

#include <atomic>
#include <mutex>

#include <faultline/detail/fault/runtime_api.hpp>
#include <faultline/detail/runtime/fault_log.hpp>

namespace faultline::detail {

enum class connect_mode : unsigned char {
  new_units,  // Only those that have been loaded since the last time.
  all_units,  // This also repairs a channel that failed or was reset.
};

class channel_connector {
 public:
  explicit channel_connector(fault_log& faults) : faults_(faults) {}

  // Takes no lock: it runs under the loader's, which a CUDA call under ours may be waiting for.
  void add(const cuda_unit& calls) {
    auto* unit = new listed_unit{calls, newest_.load()};
    while (!newest_.compare_exchange_weak(unit->older, unit)) {
    }
  }

  // Connects the current device, and returns whether it has a channel.
  bool connect(connect_mode mode) {
    const listed_unit* const newest = newest_.load(std::memory_order_acquire);
    if (newest == nullptr) return false;
    const bool up_to_date = newest_on_every_device_.load(std::memory_order_acquire) == newest;
    return (up_to_date && mode == connect_mode::new_units) || connect_current_device(*newest, mode);
  }

  // Whether some unit's kernels would run without a channel on the current device.
  FAULTLINE_COLD bool lacks_channel() {
    const listed_unit* const newest = newest_.load(std::memory_order_acquire);
    if (newest == nullptr) return false;
    const std::scoped_lock lock(mutex);
    int device = last_device_;  // It stays so if a dead context makes the call fail.
    newest->calls.current_device(device);
    const auto position = static_cast<std::size_t>(device);
    return position >= links_.size() || links_[position].newest_tried != newest ||
           links_[position].some_unit_failed;
  }

  // In a forked child, with the mutex held. CUDA is of no use there if the parent has used it.
  void reset_after_fork() {
    cuda_is_unusable_ = !links_.empty();
    newest_on_every_device_ = nullptr;
  }

  std::mutex mutex;

 private:
  struct listed_unit {
    cuda_unit calls;
    const listed_unit* older;
  };

  struct device_link {
    channel_ends ends;
    const listed_unit* newest_tried = nullptr;
    bool some_unit_failed = false;
  };

  bool connect_current_device(const listed_unit& newest, connect_mode mode) {
    const std::scoped_lock lock(mutex);
    if (cuda_is_unusable_) return false;

    int device = 0;
    if (const char* failure = newest.calls.current_device(device)) {
      warn_once(failure);
      return false;
    }
    last_device_ = device;
    const auto position = static_cast<std::size_t>(device);
    if (position >= links_.size()) links_.resize(position + 1);
    device_link& link = links_[position];
    if (mode == connect_mode::all_units) start_again(link, newest.calls);
    if (link.newest_tried != &newest) connect_new_units(link, device);
    return link.ends.on_device != nullptr;
  }

  FAULTLINE_COLD void start_again(device_link& link, const cuda_unit& calls) {
    newest_on_every_device_ = nullptr;
    link = {link.ends};
    if (link.ends.on_device == nullptr || calls.is_still_open(link.ends)) return;
    link.ends.on_device = nullptr;
    faults_.reopen_mailbox(link.ends.on_host);
  }

  FAULTLINE_COLD void connect_new_units(device_link& link, int device) {
    const listed_unit* const newest = newest_.load(std::memory_order_acquire);
    const listed_unit* const tried = std::exchange(link.newest_tried, newest);
    if (link.ends.on_host == nullptr) link.ends.on_host = faults_.open_mailbox(device);
    for (const listed_unit* unit = newest; unit != tried; unit = unit->older) {
      const char* failure =
          link.ends.on_host != nullptr ? unit->calls.connect(link.ends) : "out of host memory";
      if (failure == nullptr) continue;
      link.some_unit_failed = true;
      warn_once(failure);
    }
    int ready = 0;
    for (const device_link& each : links_) {
      ready += each.newest_tried == newest && each.ends.on_device != nullptr ? 1 : 0;
    }
    if (ready != 0 && ready == newest->calls.device_count()) newest_on_every_device_ = newest;
  }

  FAULTLINE_COLD void warn_once(const char* failure) {
    if (std::exchange(warned_, true)) return;
    print_notice("cannot set up the fault channel: " + std::string(failure) +
                 ". A kernel that faults will print a short report itself, or on targets such as "
                 "sm_90a only trap.");
  }

  fault_log& faults_;
  std::atomic<const listed_unit*> newest_{nullptr};
  // The last unit connected on every device. While it is the newest one, a binding skips
  // cudaGetDevice.
  std::atomic<const listed_unit*> newest_on_every_device_{nullptr};
  std::vector<device_link> links_;  // By device.
  int last_device_ = 0;
  bool warned_ = false;
  bool cuda_is_unusable_ = false;
};

}  // namespace faultline::detail
