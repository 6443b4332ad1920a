// What the runtime remembers between calls, and the steps that every entry point shares.
#pragma once

#include <cuda_runtime_api.h>

#include <list>
#include <set>

#include "machine/module.hpp"

namespace emulator {

// The limits of compute capability 9.0.
namespace limits {
constexpr u32 block_threads = 1024;
constexpr u32 block_size[] = {1024, 1024, 64};
constexpr u32 grid_size[] = {0x7FFF'FFFF, 65535, 65535};
constexpr u64 shared_bytes = u64{48} << 10;
constexpr u64 shared_bytes_opt_in = u64{227} << 10;
constexpr u64 global_bytes = u64{80} << 30;
}  // namespace limits

// One translation unit, as nvcc's start-up code registers it.
struct program {
  const void* fatbin = nullptr;
  std::optional<ptx::module> parsed;
};

struct symbol {
  program* owner = nullptr;
  std::string_view name;
};

struct context {
  std::map<const program*, module> modules;
  std::map<const symbol*, u64> dynamic_shared_limits;
  std::set<cudaStream_t> streams;

  // A launch runs at once, but its fault stays hidden until the host next waits for the device.
  cudaError_t fault = cudaSuccess;
  bool fault_seen = false;
};

struct runtime {
  runtime();

  global_memory memory;
  std::list<program> programs;
  std::map<const void*, symbol> kernels;    // By the address of the host stub.
  std::map<const void*, symbol> variables;  // By the address of the host shadow.
  std::vector<context> contexts;            // By device.
  random_source random;
  u64 last_launch_instructions = 0;
  u64 streams_created = 0;

  context& current();
  module& load(program& unit);
  bool has_stream(cudaStream_t stream);
};

// Each host thread has its own.
int& current_device();
cudaError_t& last_error();

// Holds the one lock, which a launch keeps until its kernel has ended.
class locked_runtime {
 public:
  locked_runtime();
  ~locked_runtime();
  locked_runtime(const locked_runtime&) = delete;
  locked_runtime& operator=(const locked_runtime&) = delete;

  runtime& operator*() const { return *state_; }
  runtime* operator->() const { return state_; }

 private:
  runtime* state_;
};

// How a call relates to work that the device has been given.
enum class call_kind : u8 {
  query,   // Works whatever has happened on the device.
  queued,  // Fails once a fault has been seen; before that, it is lost with the context.
  usable,  // Fails once a fault has been seen; before that, it is carried out.
  waits,   // Brings a fault to light.
};

// The status to return without carrying out the call, if any.
std::optional<cudaError_t> early_status(runtime& state, call_kind kind);

// False in a child that was forked after its parent had used CUDA.
bool usable_in_this_process();

// Runs `body(runtime&)` under the lock, and records its status for cudaGetLastError.
template <class Body>
cudaError_t api_call(call_kind kind, Body body) {
  if (!usable_in_this_process()) return last_error() = cudaErrorInitializationError;
  const locked_runtime state;
  try {
    const std::optional<cudaError_t> early = early_status(*state, kind);
    const cudaError_t status = early ? *early : body(*state);
    if (status != cudaSuccess) last_error() = status;
    return status;
  } catch (const unsupported& error) {
    stop(error.reason);
  }
}

// Stores the result of a call through the pointer that the caller gave.
template <class T, class Value>
cudaError_t answer(T* result, Value value) {
  if (!result) return cudaErrorInvalidValue;
  *result = value;
  return cudaSuccess;
}

}  // namespace emulator
