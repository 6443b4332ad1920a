// What the runtime remembers between calls, and the steps that every entry point shares.
#pragma once

#include <cuda_runtime_api.h>
#include <pthread.h>

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <set>

#include "image/image.hpp"
#include "machine/module.hpp"
#include "runtime/driver.hpp"
#include "runtime/idle_launches.hpp"

namespace emulator {

// The limits of an H100, which has compute capability 9.0.
namespace limits {
constexpr u32 block_threads = 1024;
constexpr u32 block_size[] = {1024, 1024, 64};
constexpr u32 grid_size[] = {0x7FFF'FFFF, 65535, 65535};
constexpr u64 shared_bytes = u64{48} << 10;
constexpr u64 shared_bytes_opt_in = u64{227} << 10;
constexpr u64 global_bytes = u64{80} << 30;
constexpr u64 pitch_bytes = 0x7FFF'FFFF;
constexpr u32 multiprocessor_blocks = 32;
constexpr u32 multiprocessor_threads = 2048;
constexpr u32 multiprocessor_registers = 65536;
constexpr u64 multiprocessor_shared_bytes = u64{228} << 10;
constexpr u64 reserved_shared_bytes = 1024;  // For each block.
constexpr int greatest_priority = -5;
}  // namespace limits

// One translation unit as nvcc's start-up code registers it, or a module that the driver loads.
struct program {
  const void* fatbin = nullptr;  // It is read when the program is first used.
  device_code code;
  ptx::module parsed;  // Points into the text of `code`. Both are empty until `fatbin` is read.
  std::map<std::string, CUfunction> function_handles;  // Those that the driver has given out.
  std::atomic<bool> unregistered = false;

  void parse(device_code source);
};

// Needs no lock. The next call that takes the lock forgets the program.
void unregister(program& unit);

struct symbol {
  program* owner = nullptr;
  std::string_view name;
};

struct runtime;
struct stream;

// What a task does. It returns cudaSuccess, or the error that kills the context.
using work = std::function<cudaError_t(runtime&)>;

// One piece of a stream's work, such as a launch or a copy. A capture makes it a node of a graph.
struct task {
  cudaGraphNodeType type;
  work run;
  cudaGraphNode_t node = nullptr;

  // Each of these is set only for the types of task that it applies to.
  const void* kernel_stub = nullptr;
  cudaEvent_t recorded_event = nullptr;
  u64 graph_allocation = 0;  // The address that is allocated or freed.
};

// The streams that join a capture share its one list of tasks. A graph replays them in the order
// of their submission, which satisfies every dependency among them.
struct capture {
  const stream* origin;
  cudaStreamCaptureMode mode;
  pthread_t thread;
  cudaGraph_t graph;  // Its value is also the capture's id.
  bool invalidated;
  std::vector<task> tasks;
};

struct executable_graph {
  cudaGraph_t source;
  bool frees_on_launch;  // A launch first frees what the last one left allocated.
  std::vector<task> tasks;
};

// Which graph allocates an address, and which have a node that frees it.
struct graph_allocation_users {
  cudaGraph_t owner;
  std::set<cudaGraph_t> freed_by;
};

struct stream {
  bool blocking = true;
  int priority = 0;
  std::shared_ptr<capture> capturing;
  std::set<std::size_t> follows;  // The captured tasks that the stream's next work comes after.
};

struct event {
  bool timed = true;
  std::optional<u64> time;  // The device's clock at the latest record.

  // For an event whose latest record was captured.
  bool captured = false;
  std::weak_ptr<capture> captured_by;  // Expires when the capture ends.
  std::set<std::size_t> follows;
};

// What cudaFuncSetAttribute has chosen.
struct kernel_options {
  std::optional<u64> dynamic_shared_limit;
  int carveout = cudaSharedmemCarveoutDefault;
};

struct context {
  std::map<const program*, module> modules;
  std::map<const symbol*, kernel_options> options;
  std::map<cudaStream_t, stream> streams;
  std::map<cudaEvent_t, event> events;
  std::map<cudaGraph_t, std::vector<task>> graphs;
  std::map<cudaGraphExec_t, executable_graph> executables;
  std::map<u64, graph_allocation_users> graph_allocations;  // By address.
  std::map<cudaLimit, std::size_t> chosen_limits;
  idle_launches idle;
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
  unsigned flags = 0;
  u64 clock = 0;  // Nanoseconds of work done.

  // A launch runs at once, but its fault stays hidden until the host next waits for the device.
  cudaError_t fault = cudaSuccess;
  bool fault_seen = false;
};

// The work that waits for release_kernel(): a kernel, and all that followed it in its stream.
struct held_stream {
  int device;
  cudaStream_t handle;
  std::vector<task> queue;
};

// From cuMemAddressReserve. A range of the host's stands for it, so adjacent mappings are adjacent
// there too.
struct address_reservation {
  u64 bytes;
  u8* data;
};

// From cuMemCreate. It is a file in memory, so it can be mapped twice and outlast its handle.
struct physical_allocation {
  u64 bytes;
  int device;
  int file;
};

struct runtime {
  runtime();

  global_memory memory;
  std::list<program> programs;
  std::map<const void*, symbol> kernels;            // By host stub, or by CUfunction.
  std::map<const void*, symbol> variables;          // By the address of the host shadow.
  std::vector<context> contexts;                    // By device.
  std::map<u64, address_reservation> reservations;  // By address.
  std::map<CUmemGenericAllocationHandle, physical_allocation> physical_allocations;
  std::optional<std::string> kernel_to_hold;  // Part of that kernel's mangled name.
  std::optional<held_stream> held;
  random_source random;
  u64 last_launch_instructions = 0;
  u64 last_launch_system_fences = 0;
  u64 kill_after = never;  // For the next launch alone.
  u64 handles_made = 0;

  context& current();
  module& load(program& unit);
  void forget_unregistered();

  template <class Handle>
  Handle new_handle() {
    return reinterpret_cast<Handle>(++handles_made << 8);
  }
};

inline bool is_device(int device) { return device >= 0 && device < environment().devices; }
inline bool is_legacy(cudaStream_t handle) { return !handle || handle == cudaStreamLegacy; }

inline u64 address_of(const void* pointer) { return reinterpret_cast<u64>(pointer); }

inline bool is_device_address(const void* pointer) {
  return address_of(pointer) >= address_map::shared_window;
}

// Null for the legacy stream, and for a handle that is not of the current device.
stream* find_stream(runtime& state, cudaStream_t handle);

// For a call that takes a stream but gives it no work: why the stream cannot be used, if it cannot.
cudaError_t use_stream(runtime& state, cudaStream_t handle);

// The dynamic shared memory that a launch of this kernel may ask for.
u64 dynamic_shared_limit(context& device, const symbol& name, const kernel& code);

// The largest block of this kernel whose registers fit in a multiprocessor. Its file must be
// loaded.
u64 threads_that_registers_allow(const symbol& name);

// Does the task at once, unless the stream is capturing or held.
cudaError_t submit(runtime& state, cudaStream_t handle, task submitted);

// Does a task on the current device, unless its context has died.
void run_task(runtime& state, const task& next);

// The capture that a stream is part of, or null.
capture* capture_of(runtime& state, cudaStream_t handle);

// For calls such as cudaMalloc: fails, and invalidates the capture, if one forbids them now.
cudaError_t make_unsafe_call(runtime& state);

// The state that each host thread has for itself.
int& current_device();
cudaError_t& last_error();
cudaStreamCaptureMode& own_capture_mode();
bool& inside_host_function();
cudaStream_t& own_stream();  // What cudaStreamPerThread stands for. Null until its first use.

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
  query,   // Works whatever has happened on the device, and needs no context.
  usable,  // Fails once a fault has been seen.
  waits,   // Reveals a fault that was pending.
  unsafe,  // Waits, and may be forbidden during stream capture.
};

// Why the call cannot be carried out, or cudaSuccess.
cudaError_t admit(runtime& state, call_kind kind);

// Runs `body(runtime&)` under the lock, and records a failure for cudaGetLastError.
template <class Body>
cudaError_t api_call(call_kind kind, Body body) {
  if (const cudaError_t status = driver_status()) return last_error() = status;
  const locked_runtime state;
  try {
    cudaError_t status = admit(*state, kind);
    if (status == cudaSuccess) status = body(*state);
    if (status != cudaSuccess && status != cudaErrorNotReady) last_error() = status;
    return status;
  } catch (const built_for_another_gpu&) {
    return last_error() = cudaErrorNoKernelImageForDevice;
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
