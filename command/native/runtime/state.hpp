// What the runtime knows: the buffers, the modules and the kernels of the process.
#pragma once

#include <deque>
#include <faultline/detail/launch/host/definitions.hpp>
#include <map>
#include <set>
#include <unordered_map>

#include "../description/archive.hpp"
#include "../description/module.hpp"
#include "allocations.hpp"
#include "cuda_calls.hpp"
#include "launch_proof.hpp"
#include "parameters.hpp"
#include "recent_table.hpp"
#include "recent_views.hpp"
#include "triton_notes.hpp"

namespace faultline_run {

namespace fl = faultline::detail;

// One CUDA file, or one Triton kernel. It is never freed, and its library is never unloaded.
struct checked_module {
  module_notes notes;
  const cuda_calls* calls;
  void** fatbin;
  kernel_tables tables;
  checked_module* older = nullptr;
  module_variable variable{};  // Only its address is used, as the handle of the device's.
  std::uint32_t number = 0;
  std::optional<site_tables> sites;  // Read at the first fault, under the fault log's mutex.
  std::optional<triton_kernel_note> triton;
};

// Its address is the handle of its checked copy.
struct known_kernel {
  const void* address;
  const checked_module* module;
  const described_kernel* described;
  // These are found at its first launch.
  std::string name;
  std::vector<known_parameter> parameters;
  // These two are under the mutex.
  mutable bool has_run = false;
  mutable launch_prover prover{};
};

// The libraries of a process share this, so that a pointer keeps its bound from one to the next.
struct FAULTLINE_VISIBLE run_state {
  std::mutex mutex;
  allocations known;
  // A fault in a tensor whose shape has been forgotten is reported by its flat index.
  recent_table<tensor_geometry, 16384> geometries;
  recent_table<kept_triton_launch, 8192> triton_launches;
  std::deque<known_kernel> kernels;
  std::unordered_map<const void*, known_kernel*> kernels_by_address;  // Or by a handle.
  std::set<std::string> texts;  // Those that bindings point to, and what has been said once.
  bool bound_by_storage = fl::read_choice("FAULTLINE_BOUNDS", {"reach", "storage"}, 0) == 1;
  const std::string run_folder = fl::environment("FAULTLINE_RUN_FOLDER");  // Empty if run alone.
  std::atomic<checked_module*> newest_module{nullptr};  // A report reads the list with no lock.
  std::atomic<bool> device_was_reset{false};
  std::atomic<unsigned> graph_uses{0};

  const char* kept(const std::string& text) { return texts.insert(text).first->c_str(); }

  void add_module(checked_module* module) {
    module->older = newest_module;
    module->number = module->older != nullptr ? module->older->number + 1 : 1;
    newest_module = module;
  }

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

  // A static object's destructor may launch after this thread's own have run, and then makes more.
  static recent_views& this_thread_views() {
    static thread_local recent_views* views = nullptr;
    static thread_local const std::unique_ptr<recent_views*, void (*)(recent_views**)> at_exit(
        &views, [](recent_views** own) { delete std::exchange(*own, nullptr); });
    if (views == nullptr) views = new recent_views;
    return *views;
  }
};

// Gives access to the state, and holds its mutex meanwhile. Nothing may call PyTorch then: it could
// wait for the GIL, which a thread that waits for this mutex may have.
class locked_state {
 public:
  // fl::process() keeps this library loaded, and so the names that the state points to.
  locked_state() : state_((fl::process(), run_state::get())), lock_(state_.mutex) {}
  locked_state(const locked_state&) = delete;
  ~locked_state() { retired_.swap(state_.known.retired); }

  run_state* operator->() const { return &state_; }

 private:
  run_state& state_;
  std::vector<std::unique_ptr<storage_watch>> retired_;  // Destroyed after the lock is.
  std::scoped_lock<std::mutex> lock_;
};

// Only the command loads that library. The mutex must not be held, since dlsym takes the loader's.
inline void look_for_torch_blocks() {
  run_state& state = run_state::get();
  if (state.run_folder.empty() || state.known.torch_blocks_near != nullptr) return;
  void* const found = dlsym(RTLD_DEFAULT, blocks_near_symbol);
  if (found == nullptr) dlerror();
  state.known.torch_blocks_near = reinterpret_cast<find_blocks_near*>(found);
}

}  // namespace faultline_run
