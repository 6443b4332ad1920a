// Gives each device a channel, and each CUDA file the channel's address on that device.
#pragma once

#include <atomic>
#include <mutex>

#include <faultline/detail/host/reader.hpp>

namespace faultline::detail {

struct device_link {
  mailbox* box = nullptr;
  channel* on_device = nullptr;
  const struct cuda_unit* newest_connected = nullptr;
};

// A CUDA file's entry points. Those that return a text return null, or what went wrong.
struct cuda_unit {
  const char* (*current_device)(int& device);
  int (*device_count)();
  const char* (*connect)(device_link& link);
  bool (*still_open)(const device_link& link);
  const cuda_unit* older = nullptr;
};

class channel_connector {
 public:
  explicit channel_connector(fault_reader& reader) : reader_(reader) {}

  // Takes no lock: it runs under the loader's, which a CUDA call under ours may be waiting for.
  void add(const cuda_unit& given) {
    auto* unit = new cuda_unit(given);
    unit->older = newest_.load();
    while (!newest_.compare_exchange_weak(unit->older, unit)) {
    }
  }

  // Connects the current device to every file that it has not met. With `afresh`, it also repairs
  // a channel that failed or was reset. Returns whether the device has a channel.
  bool connect(bool afresh) {
    const cuda_unit* const newest = newest_.load(std::memory_order_acquire);
    if (newest == nullptr) return false;
    if (!afresh && everywhere_.load(std::memory_order_acquire) == newest) return true;
    return connect_current_device(*newest, afresh);
  }

  // In a forked child, with the mutex held. CUDA is of no use there if the parent has used it.
  void disown() {
    forked_ = !links_.empty();
    everywhere_ = nullptr;
  }

  std::mutex mutex;

 private:
  bool connect_current_device(const cuda_unit& newest, bool afresh) {
    const std::scoped_lock lock(mutex);
    if (forked_) return false;

    int device = 0;
    if (const char* failure = newest.current_device(device)) {
      warn(failure);
      return false;
    }
    const auto position = static_cast<std::size_t>(device);
    if (position >= links_.size()) links_.resize(position + 1);
    device_link& link = links_[position];
    if (afresh) forget(link, newest);
    if (link.newest_connected != &newest) connect_new_units(link, device);
    return link.on_device != nullptr;
  }

  FAULTLINE_RARE void forget(device_link& link, const cuda_unit& unit) {
    everywhere_ = nullptr;
    link.newest_connected = nullptr;
    if (link.on_device == nullptr || unit.still_open(link)) return;
    link.on_device = nullptr;
    reader_.reopen(link.box);
  }

  FAULTLINE_RARE void connect_new_units(device_link& link, int device) {
    const cuda_unit* const newest = newest_.load(std::memory_order_acquire);
    const cuda_unit* const known = std::exchange(link.newest_connected, newest);
    if (link.box == nullptr) link.box = reader_.open(device);
    for (const cuda_unit* unit = newest; unit != known; unit = unit->older) {
      const char* failure = link.box != nullptr ? unit->connect(link) : "out of host memory";
      if (failure != nullptr) warn(failure);
    }
    int ready = 0;
    for (const device_link& each : links_) {
      ready += each.newest_connected == newest && each.on_device != nullptr ? 1 : 0;
    }
    if (ready != 0 && ready == newest->device_count()) everywhere_ = newest;
  }

  FAULTLINE_RARE void warn(const char* failure) {
    if (std::exchange(warned_, true)) return;
    say("cannot set up the fault channel: " + std::string(failure) +
        ". A kernel that faults will print a short report itself.");
  }

  fault_reader& reader_;
  std::atomic<const cuda_unit*> newest_{nullptr};
  // The newest file that every device has met. Once that is all, no binding asks for the device.
  std::atomic<const cuda_unit*> everywhere_{nullptr};
  std::vector<device_link> links_;  // By device.
  bool warned_ = false;
  bool forked_ = false;
};

}  // namespace faultline::detail
