// What the runtime remembers between calls, and the steps that every entry point shares.
#pragma once

#include <cuda_runtime_api.h>
#include <pthread.h>

#include <atomic>
#include <functional>
#include <list>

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
  std::atomic<bool> unregistered = false;
};

struct symbol {
  program* owner = nullptr;
  std::string_view name;
};

struct runtime;

// A launch, copy or fill. It returns the error with which it kills the context, if any.
using work = std::function<cudaError_t(runtime&)>;

struct capture {
  cudaStreamCaptureMode mode;
  pthread_t thread;
  bool invalidated;
  std::vector<work> tasks;
};

struct stream {
  bool blocking = true;
  std::optional<capture> capturing;
};

struct context {
  std::map<const program*, module> modules;
  std::map<const symbol*, u64> dynamic_shared_limits;
  std::map<cudaStream_t, stream> streams;
  std::map<cudaGraph_t, std::vector<work>> graphs;
  std::map<cudaGraphExec_t, std::vector<work>> executables;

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
  u64 kill_after = never;  // For the next launch alone.
  u64 handles_made = 0;

  context& current();
  module& load(program& unit);
  void forget(const program& unit);
};

// Does the work at once, or records it if the stream is capturing.
cudaError_t submit(runtime& state, cudaStream_t handle, const work& task);

// For calls such as cudaMalloc: fails, and invalidates the capture, if one forbids them now.
cudaError_t make_unsafe_call(runtime& state);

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
  usable,  // Fails once a fault has been seen.
  waits,   // Brings a fault to light.
  unsafe,  // Waits, and may be forbidden during stream capture.
};

// Why the call cannot be carried out, or cudaSuccess.
cudaError_t admit(runtime& state, call_kind kind);

// Not success where there is no driver, or in a child forked after its parent had used CUDA.
cudaError_t driver_status();

// Runs `body(runtime&)` under the lock, and records its status for cudaGetLastError.
template <class Body>
cudaError_t api_call(call_kind kind, Body body) {
  if (const cudaError_t status = driver_status()) return last_error() = status;
  const locked_runtime state;
  try {
    cudaError_t status = admit(*state, kind);
    if (status == cudaSuccess) status = body(*state);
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
