// Streams and stream capture. Work is done when it is submitted, unless it is captured or held.
#include <algorithm>
#include <utility>

#include "runtime/held_stream.hpp"
#include "runtime/state.hpp"

namespace emulator {
namespace {

// Every task takes some time, since programs divide by the time between two events.
constexpr u64 task_nanoseconds = 1000;

// Invalidates each capture that a call conflicts with, and returns whether there was one.
template <class Conflicts>
bool invalidate(context& device, Conflicts conflicts) {
  bool any = false;
  for (auto& [handle, s] : device.streams) {
    if (!s.capturing || !conflicts(s, *s.capturing)) continue;
    s.capturing->invalidated = any = true;
  }
  return any;
}

// The legacy stream waits for every blocking stream, which a graph cannot express. Its use is also
// treated as unsafe, whatever kind of stream captures.
cudaError_t use_legacy_stream(runtime& state) {
  if (invalidate(state.current(), [](const stream& s, const capture&) { return s.blocking; })) {
    return cudaErrorStreamCaptureImplicit;
  }
  return make_unsafe_call(state);
}

// Takes the origin, and every stream that has joined it, out of capture.
void end_capture(context& device, const stream* origin) {
  for (auto& [handle, s] : device.streams) {
    if (!s.capturing || s.capturing->origin != origin) continue;
    s.capturing.reset();
    s.follows.clear();
  }
}

cudaError_t query_stream(runtime& state, cudaStream_t handle) {
  if (is_legacy(handle)) return use_legacy_stream(state);
  const stream* target = find_stream(state, handle);
  if (!target) return cudaErrorInvalidResourceHandle;
  if (target->capturing) {
    target->capturing->invalidated = true;
    return cudaErrorStreamCaptureUnsupported;
  }
  if (const cudaError_t status = make_unsafe_call(state)) return status;
  return is_held(state, handle) ? cudaErrorNotReady : cudaSuccess;
}

cudaError_t capture_status(runtime& state, cudaStream_t handle, cudaStreamCaptureStatus* status) {
  if (is_legacy(handle)) {
    for (const auto& [other, s] : state.current().streams) {
      if (s.blocking && s.capturing) return cudaErrorStreamCaptureImplicit;
    }
    return answer(status, cudaStreamCaptureStatusNone);
  }
  const stream* target = find_stream(state, handle);
  if (!target) return cudaErrorInvalidResourceHandle;
  if (!target->capturing) return answer(status, cudaStreamCaptureStatusNone);
  return answer(status, target->capturing->invalidated ? cudaStreamCaptureStatusInvalidated
                                                       : cudaStreamCaptureStatusActive);
}

// Reads a property of a stream. The legacy stream has the defaults.
template <class T, class Read>
cudaError_t describe_stream(cudaStream_t handle, T* result, Read read) {
  return api_call(call_kind::usable, [&](runtime& state) {
    if (is_legacy(handle)) return answer(result, read(stream{}));
    const stream* target = find_stream(state, handle);
    return target ? answer(result, read(*target)) : cudaErrorInvalidResourceHandle;
  });
}

}  // namespace

cudaError_t make_unsafe_call(runtime& state) {
  const cudaStreamCaptureMode mode = own_capture_mode();
  const auto forbids = [&](const stream&, const capture& c) {
    if (mode == cudaStreamCaptureModeRelaxed || c.mode == cudaStreamCaptureModeRelaxed)
      return false;
    return pthread_equal(c.thread, pthread_self()) ||
           (mode == cudaStreamCaptureModeGlobal && c.mode == cudaStreamCaptureModeGlobal);
  };
  cudaError_t status = cudaSuccess;
  for (context& device : state.contexts) {
    if (invalidate(device, forbids)) status = cudaErrorStreamCaptureUnsupported;
  }
  return status;
}

stream* find_stream(runtime& state, cudaStream_t handle) {
  if (handle == cudaStreamPerThread) {
    if (!own_stream()) own_stream() = state.new_handle<cudaStream_t>();
    return &state.current().streams[own_stream()];
  }
  const auto found = state.current().streams.find(handle);
  return found == state.current().streams.end() ? nullptr : &found->second;
}

cudaError_t use_stream(runtime& state, cudaStream_t handle) {
  if (is_legacy(handle)) return use_legacy_stream(state);
  const stream* target = find_stream(state, handle);
  if (!target) return cudaErrorInvalidResourceHandle;
  const bool invalidated = target->capturing && target->capturing->invalidated;
  return invalidated ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
}

capture* capture_of(runtime& state, cudaStream_t handle) {
  const stream* target = find_stream(state, handle);
  return target ? target->capturing.get() : nullptr;
}

cudaError_t submit(runtime& state, cudaStream_t handle, task submitted) {
  if (const cudaError_t status = use_stream(state, handle)) return status;
  stream* target = find_stream(state, handle);
  if (target && target->capturing) {
    submitted.node = state.new_handle<cudaGraphNode_t>();
    target->follows.insert(target->capturing->tasks.size());
    target->capturing->tasks.push_back(std::move(submitted));
  } else if (!queue_if_held(state, handle, submitted)) {
    run_task(state, submitted);
  }
  return cudaSuccess;
}

// Work that is queued behind a kernel that dies is lost with the context.
void run_task(runtime& state, const task& next) {
  context& device = state.current();
  device.clock += task_nanoseconds;
  if (device.fault != cudaSuccess) return;
  device.fault = next.run(state);
  publish_fault(device.fault);
}

}  // namespace emulator

using namespace emulator;

extern "C" {

cudaError_t cudaStreamCreate(cudaStream_t* handle) { return cudaStreamCreateWithFlags(handle, 0); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* handle, unsigned flags) {
  return cudaStreamCreateWithPriority(handle, flags, 0);
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* handle, unsigned flags, int priority) {
  return api_call(call_kind::usable, [&](runtime& state) {
    if (!handle || flags > cudaStreamNonBlocking) return cudaErrorInvalidValue;
    *handle = state.new_handle<cudaStream_t>();
    stream& made = state.current().streams[*handle];
    made.blocking = flags != cudaStreamNonBlocking;
    made.priority = std::clamp(priority, limits::greatest_priority, 0);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api_call(call_kind::query, [&](runtime&) {
    if (least) *least = 0;
    if (greatest) *greatest = limits::greatest_priority;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamGetPriority(cudaStream_t handle, int* priority) {
  return describe_stream(handle, priority, [](const stream& s) { return s.priority; });
}

cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned* flags) {
  return describe_stream(handle, flags, [](const stream& s) {
    return s.blocking ? cudaStreamDefault : cudaStreamNonBlocking;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return api_call(call_kind::usable, [&](runtime& state) {
    context& device = state.current();
    const auto found = device.streams.find(handle);
    if (found == device.streams.end()) return cudaErrorInvalidResourceHandle;
    end_capture(device, &found->second);
    device.streams.erase(found);
    return cudaSuccess;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return api_call(call_kind::waits, [&](runtime& state) {
    const cudaError_t status = query_stream(state, handle);
    if (status == cudaErrorNotReady) stop_if_held(state, "cudaStreamSynchronize");
    return status;
  });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return api_call(call_kind::waits, [&](runtime& state) { return query_stream(state, handle); });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void* data) {
  return api_call(call_kind::usable, [&](runtime& state) {
    if (!function) return cudaErrorInvalidValue;
    const auto run = [=](runtime&) {
      inside_host_function() = true;
      function(data);
      inside_host_function() = false;
      return cudaSuccess;
    };
    return submit(state, handle, {cudaGraphNodeTypeHost, run});
  });
}

cudaError_t cudaDeviceSynchronize() {
  return api_call(call_kind::waits, [](runtime& state) {
    const bool any =
        invalidate(state.current(), [](const stream&, const capture&) { return true; });
    if (any) return cudaErrorStreamCaptureUnsupported;
    stop_if_held(state, "cudaDeviceSynchronize");
    return cudaSuccess;
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return api_call(call_kind::query, [&](runtime&) {
    if (!mode) return cudaErrorInvalidValue;
    std::swap(*mode, own_capture_mode());
    return cudaSuccess;
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return api_call(call_kind::usable, [&](runtime& state) {
    if (is_legacy(handle)) return cudaErrorStreamCaptureUnsupported;
    stream* target = find_stream(state, handle);
    if (!target) return cudaErrorInvalidResourceHandle;
    if (target->capturing) return cudaErrorIllegalState;
    target->capturing = std::make_shared<capture>(
        capture{target, mode, pthread_self(), state.new_handle<cudaGraph_t>(), false, {}});
    return cudaSuccess;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus* status) {
  return api_call(call_kind::usable,
                  [&](runtime& state) { return capture_status(state, handle, status); });
}

// CUDA 12's form. A program that was compiled for 12 may run on an emulator that was built for 13.
cudaError_t cudaStreamGetCaptureInfo_v2(cudaStream_t handle, cudaStreamCaptureStatus* status,
                                        unsigned long long* id, cudaGraph_t* graph,
                                        const cudaGraphNode_t** dependencies,
                                        std::size_t* dependency_count) {
  if (dependencies || dependency_count) stop("cudaStreamGetCaptureInfo gives no dependencies");
  return api_call(call_kind::usable, [&](runtime& state) {
    if (const cudaError_t error = capture_status(state, handle, status)) return error;
    if (*status != cudaStreamCaptureStatusActive) return cudaSuccess;
    const capture& active = *capture_of(state, handle);
    if (id) *id = address_of(active.graph);
    if (graph) *graph = active.graph;
    return cudaSuccess;
  });
}

#if CUDART_VERSION >= 13000
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** dependencies,
                                     const cudaGraphEdgeData** edges,
                                     std::size_t* dependency_count) {
  if (edges && !dependencies) return last_error() = cudaErrorInvalidValue;
  return cudaStreamGetCaptureInfo_v2(handle, status, id, graph, dependencies, dependency_count);
}
#endif

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return api_call(call_kind::usable, [&](runtime& state) {
    if (!graph) return cudaErrorInvalidValue;
    *graph = nullptr;
    stream* target = find_stream(state, handle);
    if (!target || !target->capturing) return cudaErrorIllegalState;
    if (target->capturing->origin != target) {
      target->capturing->invalidated = true;
      return cudaErrorStreamCaptureUnmatched;
    }
    capture ended = std::move(*target->capturing);
    const bool all_joined = target->follows.size() == ended.tasks.size();
    end_capture(state.current(), target);
    if (ended.mode != cudaStreamCaptureModeRelaxed &&
        !pthread_equal(ended.thread, pthread_self())) {
      return cudaErrorStreamCaptureWrongThread;
    }
    if (ended.invalidated) return cudaErrorStreamCaptureInvalidated;
    if (!all_joined) return cudaErrorStreamCaptureUnjoined;
    *graph = ended.graph;
    state.current().graphs[*graph] = std::move(ended.tasks);
    return cudaSuccess;
  });
}

}  // extern "C"
