// The runtime's single instance, its lock, and the rule for sticky errors.
#include "runtime/state.hpp"

#include "runtime/forks.hpp"

namespace emulator {
namespace {

// Neither the lock nor the runtime is ever destroyed: programs call in from their exit handlers.
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

runtime* instance() {
  static auto* const state = new runtime;
  return state;
}

std::atomic<bool> any_unregistered = false;

void forget_symbols(runtime& state, std::map<const void*, symbol>& symbols,
                    const std::set<const program*>& units) {
  for (auto next = symbols.begin(); next != symbols.end();) {
    const auto entry = next++;
    if (!units.count(entry->second.owner)) continue;
    for (context& device : state.contexts) device.options.erase(&entry->second);
    symbols.erase(entry);
  }
}

}  // namespace

void program::parse(device_code source) {
  code = std::move(source);
  parsed = ptx::parse_module(code.text);
}

void unregister(program& unit) {
  unit.unregistered = true;
  any_unregistered = true;
}

runtime::runtime() : contexts(environment().devices), random(environment().seed) {}

context& runtime::current() { return contexts[current_device()]; }

module& runtime::load(program& unit) {
  if (unit.code.text.empty()) unit.parse(read_fatbin(unit.fatbin));
  return current().modules.try_emplace(&unit, unit.parsed, memory, current_device()).first->second;
}

void runtime::forget_unregistered() {
  std::set<const program*> units;
  for (const program& unit : programs) {
    if (unit.unregistered) units.insert(&unit);
  }
  forget_symbols(*this, kernels, units);
  forget_symbols(*this, variables, units);
  for (context& device : contexts) {
    device.idle = {};
    for (const program* unit : units) {
      const auto loaded = device.modules.extract(unit);
      if (loaded) loaded.mapped().release_variables(memory);
    }
  }
  programs.remove_if([&](const program& unit) { return units.count(&unit) != 0; });
}

int& current_device() {
  thread_local int device = 0;
  return device;
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

cudaStreamCaptureMode& own_capture_mode() {
  thread_local cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  return mode;
}

bool& inside_host_function() {
  thread_local bool inside = false;
  return inside;
}

cudaStream_t& own_stream() {
  thread_local cudaStream_t handle = nullptr;
  return handle;
}

locked_runtime::locked_runtime() : state_(instance()) {
  pthread_mutex_lock(&lock);
  notice_forks(state_->memory);
  if (any_unregistered.exchange(false)) state_->forget_unregistered();
}

locked_runtime::~locked_runtime() { pthread_mutex_unlock(&lock); }

cudaError_t admit(runtime& state, call_kind kind) {
  if (kind == call_kind::query) return cudaSuccess;
  context& device = state.current();
  if (kind != call_kind::usable && device.fault != cudaSuccess) device.fault_seen = true;
  if (device.fault_seen) return device.fault;
  use_primary_context();
  return kind == call_kind::unsafe ? make_unsafe_call(state) : cudaSuccess;
}

}  // namespace emulator
