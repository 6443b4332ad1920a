// The runtime's single instance, its lock, and the rule for sticky errors.
#include "runtime/state.hpp"

#include <pthread.h>
#include <unistd.h>

namespace emulator {
namespace {

// Neither the lock nor the runtime is ever destroyed: programs call in from their exit handlers.
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

runtime* instance() {
  static auto* const state = new runtime;
  return state;
}

}  // namespace

runtime::runtime() : contexts(environment().devices), random(environment().seed) {}

context& runtime::current() { return contexts[current_device()]; }

module& runtime::load(program& unit) {
  if (!unit.parsed) unit.parsed = ptx::parse_module(ptx::extract(unit.fatbin));
  return current().modules.try_emplace(&unit, *unit.parsed, memory, current_device()).first->second;
}

bool runtime::has_stream(cudaStream_t stream) {
  return !stream || stream == cudaStreamLegacy || stream == cudaStreamPerThread ||
         current().streams.count(stream);
}

int& current_device() {
  thread_local int device = 0;
  return device;
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

locked_runtime::locked_runtime() : state_(instance()) { pthread_mutex_lock(&lock); }

locked_runtime::~locked_runtime() { pthread_mutex_unlock(&lock); }

std::optional<cudaError_t> early_status(runtime& state, call_kind kind) {
  context& device = state.current();
  if (device.fault == cudaSuccess || kind == call_kind::query) return std::nullopt;
  if (kind == call_kind::waits) device.fault_seen = true;
  if (device.fault_seen) return device.fault;
  return kind == call_kind::queued ? std::optional(cudaSuccess) : std::nullopt;
}

bool usable_in_this_process() {
  static const pid_t first_user = getpid();
  return getpid() == first_user;
}

}  // namespace emulator
