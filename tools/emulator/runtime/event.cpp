// Events. Work is done when it is submitted, so a recorded event is complete unless its stream is
// held. Waiting for one matters most during stream capture, where it forks and joins streams.
#include "runtime/held_stream.hpp"
#include "runtime/state.hpp"

using namespace emulator;

namespace {

// The context that made an event, which need not be the current one. Null for a bad handle.
context* owner_of(runtime& state, cudaEvent_t handle) {
  for (context& device : state.contexts) {
    if (device.events.count(handle)) return &device;
  }
  return nullptr;
}

// The host asks whether an event is complete. This also reveals a pending error of its device.
cudaError_t query_event(runtime& state, cudaEvent_t handle) {
  context* device = owner_of(state, handle);
  if (!device) return cudaErrorInvalidResourceHandle;
  if (device->fault != cudaSuccess) {
    device->fault_seen = true;
    return device->fault;
  }
  const event& awaited = device->events.at(handle);
  if (const std::shared_ptr<capture> active = awaited.captured_by.lock()) {
    active->invalidated = true;
    return cudaErrorCapturedEvent;
  }
  if (awaited.captured) return cudaErrorInvalidValue;
  return has_queued_record(state, handle) ? cudaErrorNotReady : cudaSuccess;
}

// As a task in a graph, this may outlive its event.
task record_time(cudaEvent_t handle) {
  const auto run = [=](runtime& state) {
    context& device = state.current();
    const auto found = device.events.find(handle);
    if (found != device.events.end())
      found->second = {found->second.timed, device.clock, false, {}, {}};
    return cudaSuccess;
  };
  task record{cudaGraphNodeTypeEventRecord, run};
  record.recorded_event = handle;
  return record;
}

// A wait for an event, as a task in a graph. Only a held stream can leave the event incomplete.
task external_wait(cudaEvent_t handle) {
  const auto run = [=](runtime& state) {
    if (has_queued_record(state, handle)) stop_waiting_for_held("a graph's wait for an event");
    return cudaSuccess;
  };
  return {cudaGraphNodeTypeWaitEvent, run};
}

// Makes a stream wait for an event of a capture that has not ended. Null is the legacy stream.
cudaError_t join_capture(stream* waiter, const event& awaited,
                         const std::shared_ptr<capture>& active) {
  if (!waiter) {
    active->invalidated = true;
    return cudaErrorStreamCaptureImplicit;
  }
  if (waiter->capturing && waiter->capturing != active) {
    waiter->capturing->invalidated = active->invalidated = true;
    return cudaErrorStreamCaptureMerge;
  }
  waiter->capturing = active;
  waiter->follows.insert(awaited.follows.begin(), awaited.follows.end());
  return cudaSuccess;
}

}  // namespace

extern "C" {

cudaError_t cudaEventCreate(cudaEvent_t* handle) { return cudaEventCreateWithFlags(handle, 0); }

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* handle, unsigned flags) {
  return api_call(call_kind::usable, [&](runtime& state) {
    constexpr unsigned known =
        cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess;
    const bool timed = (flags & cudaEventDisableTiming) == 0;
    if (!handle || (flags & ~known) || (timed && (flags & cudaEventInterprocess))) {
      return cudaErrorInvalidValue;
    }
    *handle = state.new_handle<cudaEvent_t>();
    state.current().events[*handle].timed = timed;
    return cudaSuccess;
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t handle) {
  return api_call(call_kind::usable, [&](runtime& state) {
    context* device = owner_of(state, handle);
    if (!device) return cudaErrorInvalidResourceHandle;
    device->events.erase(handle);
    return cudaSuccess;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t handle, cudaStream_t where) {
  return cudaEventRecordWithFlags(handle, where, cudaEventRecordDefault);
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t handle, cudaStream_t where, unsigned flags) {
  return api_call(call_kind::usable, [&](runtime& state) {
    if (flags > cudaEventRecordExternal) return cudaErrorInvalidValue;
    if (owner_of(state, handle) != &state.current()) return cudaErrorInvalidResourceHandle;
    if (const cudaError_t status = use_stream(state, where)) return status;
    const stream* recorder = find_stream(state, where);
    const bool capturing = recorder && recorder->capturing;
    const bool external = flags == cudaEventRecordExternal;
    if (external && !capturing) return cudaErrorIllegalState;
    if (external || !capturing) return submit(state, where, record_time(handle));
    event& target = state.current().events.at(handle);
    target = {target.timed, std::nullopt, true, recorder->capturing, recorder->follows};
    return cudaSuccess;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t where, cudaEvent_t handle, unsigned flags) {
  return api_call(call_kind::usable, [&](runtime& state) {
    if (flags > cudaEventWaitExternal) return cudaErrorInvalidValue;
    const context* device = owner_of(state, handle);
    if (!device) return cudaErrorInvalidResourceHandle;
    if (const cudaError_t status = use_stream(state, where)) return status;
    stream* waiter = find_stream(state, where);
    const bool capturing = waiter && waiter->capturing;
    if (flags == cudaEventWaitExternal)
      return capturing ? submit(state, where, external_wait(handle)) : cudaErrorIllegalState;

    const event& awaited = device->events.at(handle);
    if (const std::shared_ptr<capture> active = awaited.captured_by.lock()) {
      if (device != &state.current()) throw unsupported{"unsupported capture across two devices"};
      return join_capture(waiter, awaited, active);
    }
    if (awaited.captured) return cudaErrorInvalidValue;
    const bool queued = has_queued_record(state, handle);
    if (queued && !capturing && !is_held(state, where) && device->fault == cudaSuccess)
      stop_waiting_for_held("the stream in cudaStreamWaitEvent");
    if (!capturing || !(awaited.time || queued)) return cudaSuccess;
    waiter->capturing->invalidated = true;
    return cudaErrorStreamCaptureIsolation;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  const cudaError_t status = cudaEventQuery(handle);
  if (status == cudaErrorNotReady) stop_waiting_for_held("cudaEventSynchronize");
  return status;
}

cudaError_t cudaEventQuery(cudaEvent_t handle) {
  return api_call(call_kind::query, [&](runtime& state) { return query_event(state, handle); });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return api_call(call_kind::query, [&](runtime& state) {
    if (const cudaError_t status = query_event(state, start)) return status;
    if (const cudaError_t status = query_event(state, end)) return status;
    const context* device = owner_of(state, start);
    if (device != owner_of(state, end)) return cudaErrorInvalidResourceHandle;
    const event& first = device->events.at(start);
    const event& last = device->events.at(end);
    if (!first.timed || !last.timed || !first.time || !last.time)
      return cudaErrorInvalidResourceHandle;
    const auto nanoseconds = static_cast<s64>(*last.time - *first.time);
    return answer(milliseconds, static_cast<float>(nanoseconds) / 1e6F);
  });
}

}  // extern "C"
