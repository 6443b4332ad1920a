// What the runtime knows: the buffers, the modules and the kernels of the process.
#pragma once

#include <deque>
#include <faultline/detail/launch/host/definitions.hpp>
#include <map>
#include <set>
#include <unordered_map>

#include "../description/archive.hpp"
#include "../description/module.hpp"
#include "cuda_calls.hpp"
#include "known_ranges.hpp"

namespace faultline_run {

namespace fl = faultline::detail;

// One CUDA file. It is never freed, and its library is never unloaded.
struct checked_module {
  module_notes notes;
  const cuda_calls* calls;
  void** fatbin;
  kernel_tables tables;
  checked_module* older = nullptr;
  module_variable variable{};  // Only its address is used, as the handle of the device's.
  std::uint32_t number = 0;
  std::optional<site_tables> sites;  // Read at the first fault, under the fault log's mutex.
};

// Its address is the handle of its checked copy.
struct known_kernel {
  const void* address;
  const checked_module* module;
  const described_kernel* described;
  // These are found at its first launch.
  std::string name;
  std::vector<std::string> parameter_names;
};

// The libraries of a process share this, so that a pointer keeps its bound from one to the next.
struct FAULTLINE_VISIBLE run_state {
  std::mutex mutex;
  known_ranges ranges;
  std::deque<known_kernel> kernels;
  std::unordered_map<const void*, known_kernel*> kernels_by_address;  // Or by cudaKernel_t.
  std::set<std::string> texts;  // Type names that must outlive their tensors, and notices given.
  bool bound_by_storage = fl::read_choice("FAULTLINE_BOUNDS", {"reach", "storage"}, 0) == 1;
  bool has_launched = false;
  std::atomic<checked_module*> newest_module{nullptr};  // A report reads the list with no lock.
  std::atomic<bool> device_was_reset{false};
  std::atomic<unsigned> graph_uses{0};

  static run_state& get() {
    static run_state* const state = [] {
      pthread_atfork([] { get().mutex.lock(); }, [] { get().mutex.unlock(); },
                     [] { get().mutex.unlock(); });
      return new run_state;
    }();
    return *state;
  }

  // The innermost annotated launch that this thread is making, or null.
  static launch_note*& this_thread_launch() {
    static thread_local launch_note* note = nullptr;
    return note;
  }
};

// Gives access to the state, and holds its mutex meanwhile.
class locked_state {
 public:
  // fl::process() keeps this library loaded, and so the names that the state points to.
  locked_state() : state_((fl::process(), run_state::get())), lock_(state_.mutex) {}
  run_state* operator->() const { return &state_; }

 private:
  run_state& state_;
  std::scoped_lock<std::mutex> lock_;
};

}  // namespace faultline_run
