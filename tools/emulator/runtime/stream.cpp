// Streams, stream capture and graphs. Work is done when it is submitted, unless it is captured.
#include <utility>

#include "runtime/state.hpp"

namespace emulator {
namespace {

cudaStreamCaptureMode& own_capture_mode() {
  thread_local cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  return mode;
}

bool is_legacy(cudaStream_t handle) { return !handle || handle == cudaStreamLegacy; }

stream* find_stream(runtime& state, cudaStream_t handle) {
  if (handle == cudaStreamPerThread) throw unsupported{"unknown stream cudaStreamPerThread"};
  const auto found = state.current().streams.find(handle);
  return found == state.current().streams.end() ? nullptr : &found->second;
}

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

template <class Handle>
Handle new_handle(runtime& state) {
  return reinterpret_cast<Handle>(++state.handles_made << 8);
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

cudaError_t submit(runtime& state, cudaStream_t handle, const work& task) {
  stream* target = find_stream(state, handle);
  if (is_legacy(handle)) {
    if (const cudaError_t status = use_legacy_stream(state)) return status;
  } else if (!target) {
    return cudaErrorInvalidResourceHandle;
  } else if (target->capturing) {
    target->capturing->tasks.push_back(task);
    return target->capturing->invalidated ? cudaErrorStreamCaptureInvalidated : cudaSuccess;
  }
  // Work that is queued behind a kernel that dies is lost with the context.
  context& device = state.current();
  if (device.fault == cudaSuccess) device.fault = task(state);
  return cudaSuccess;
}

}  // namespace emulator

using namespace emulator;

extern "C" {

cudaError_t cudaStreamCreate(cudaStream_t* handle) { return cudaStreamCreateWithFlags(handle, 0); }

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* handle, unsigned flags) {
  return api_call(call_kind::usable, [&](runtime& state) {
    if (!handle || flags > cudaStreamNonBlocking) return cudaErrorInvalidValue;
    *handle = new_handle<cudaStream_t>(state);
    state.current().streams[*handle].blocking = flags != cudaStreamNonBlocking;
    return cudaSuccess;
  });
}

cudaError_t cudaStreamDestroy(cudaStream_t handle) {
  return api_call(call_kind::usable, [&](runtime& state) {
    return state.current().streams.erase(handle) ? cudaSuccess : cudaErrorInvalidResourceHandle;
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return api_call(call_kind::waits, [&](runtime& state) {
    if (is_legacy(handle)) return use_legacy_stream(state);
    stream* target = find_stream(state, handle);
    if (!target) return cudaErrorInvalidResourceHandle;
    if (!target->capturing) return cudaSuccess;
    target->capturing->invalidated = true;
    return cudaErrorStreamCaptureUnsupported;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return api_call(call_kind::waits, [](runtime& state) {
    const bool any =
        invalidate(state.current(), [](const stream&, const capture&) { return true; });
    return any ? cudaErrorStreamCaptureUnsupported : cudaSuccess;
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
    target->capturing = capture{mode, pthread_self(), false, {}};
    return cudaSuccess;
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus* status) {
  return api_call(call_kind::usable, [&](runtime& state) {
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
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  return api_call(call_kind::usable, [&](runtime& state) {
    if (!graph) return cudaErrorInvalidValue;
    *graph = nullptr;
    stream* target = find_stream(state, handle);
    if (!target || !target->capturing) return cudaErrorIllegalState;
    capture ended = std::move(*target->capturing);
    target->capturing.reset();
    if (ended.mode != cudaStreamCaptureModeRelaxed &&
        !pthread_equal(ended.thread, pthread_self())) {
      return cudaErrorStreamCaptureWrongThread;
    }
    if (ended.invalidated) return cudaErrorStreamCaptureInvalidated;
    *graph = new_handle<cudaGraph_t>(state);
    state.current().graphs[*graph] = std::move(ended.tasks);
    return cudaSuccess;
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  if (flags != 0) stop("unknown flags in cudaGraphInstantiate");
  return api_call(call_kind::usable, [&](runtime& state) {
    context& device = state.current();
    if (!executable || !device.graphs.count(graph)) return cudaErrorInvalidValue;
    *executable = new_handle<cudaGraphExec_t>(state);
    device.executables[*executable] = device.graphs[graph];
    return cudaSuccess;
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t handle) {
  return api_call(call_kind::usable, [&](runtime& state) {
    if (!state.current().executables.count(executable)) return cudaErrorInvalidValue;
    for (const work& task : state.current().executables[executable]) {
      if (const cudaError_t status = submit(state, handle, task)) return status;
    }
    return cudaSuccess;
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api_call(call_kind::usable, [&](runtime& state) {
    return state.current().graphs.erase(graph) ? cudaSuccess : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api_call(call_kind::usable, [&](runtime& state) {
    return state.current().executables.erase(executable) ? cudaSuccess : cudaErrorInvalidValue;
  });
}

}  // extern "C"
