// Host functions that collect faults and turn them into exceptions. They also compile in a release
// build, which has no faults.
#pragma once

#include <faultline/detail/fault/cuda_status.hpp>
#include <faultline/fault.hpp>
#include <faultline/json.hpp>
#include <faultline/report.hpp>

#if FAULTLINE_ANY_CHECK
#include <faultline/detail/fault/capture.hpp>
#endif

namespace faultline {
inline namespace FAULTLINE_MODE {

// The faults of all kernels since the last clear_faults(), oldest first. It makes no CUDA call and
// does not wait for kernels.
inline std::vector<fault> faults() {
  return detail::device_faults({}, detail::which_faults::published);
}

// Forgets the faults recorded so far. Call it when no kernel that might fault is running.
inline void clear_faults() {
#if FAULTLINE_ANY_CHECK
  detail::runtime::clear_faults();
#endif
}

// Chooses what a thread does after a fault, on every device. It overrides FAULTLINE_ON_FAULT.
inline void set_on_fault([[maybe_unused]] on_fault action) {
#if FAULTLINE_ANY_CHECK
  detail::runtime::set_on_fault(action);
#endif
}

// Starts CUDA, and sets up fault reporting on the current device. If that fails, it warns on stderr
// and does not throw.
//
// A binding on the host also sets up reporting, but only once the program has started CUDA. So call
// this if no such binding comes before a launch. Also call it before starting a kernel that waits
// for the host or for another GPU, because the setup may wait for running kernels.
inline void init() {
#if FAULTLINE_ANY_CHECK
  detail::runtime::reconnect();
#endif
}

// Takes the cudaError_t of a CUDA call. Throws fl::error if that is an error, or if a kernel has
// faulted. The parentheses keep a user's macro named `check` from expanding here.
//
//   fl::check(cudaDeviceSynchronize());
template <class CudaError>
void(check)(CudaError status, detail::site where = detail::site::here()) {
  detail::throw_if_failed(status, detail::device_faults({}), where);
}

// For tests: calls `callable`, waits for the current device, and returns the faults that it caused,
// in kernels or on the host. They reach neither stderr, the report folder nor fl::faults().
// Meanwhile a faulting thread only exits, as under on_fault::exit_thread. It throws fl::error if
// the context dies. A release build only calls `callable`.
//
//   const auto faults = fl::capture_faults([&] { fl::launch(kernel, 1, 32)(x); });
template <class Callable>
std::vector<fault> capture_faults(Callable&& callable) {
#if FAULTLINE_ANY_CHECK
  return detail::capture_faults_of(callable);
#else
  callable();
  return {};
#endif
}

#ifdef __CUDACC__
// Call this after a launch: it throws fl::error if the launch failed. A checked build also waits
// for the stream, unless it is being captured, throws on any fault, and adds the calling line to
// the report of a new one.
//
// It has hidden visibility so that each shared library asks the CUDA runtime that it was linked to.
FAULTLINE_HIDDEN inline void check_launch([[maybe_unused]] cudaStream_t stream = nullptr,
                                          detail::site where = detail::site::here()) {
  cudaError_t status = cudaGetLastError();
  detail::site launch{};
#if FAULTLINE_ANY_CHECK
  const detail::launch_check_scope scope;
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  if (status == cudaSuccess) {
    status = cudaStreamIsCapturing(stream, &capture);
    // The legacy stream cannot be waited for while a blocking stream is being captured.
    if (status == cudaErrorStreamCaptureImplicit) {
      static_cast<void>(cudaGetLastError());
      status = cudaSuccess;
      capture = cudaStreamCaptureStatusActive;
    }
  }
  if (capture == cudaStreamCaptureStatusNone) {
    if (status == cudaSuccess) {
      status = detail::in_relaxed_capture_mode([&] { return cudaStreamSynchronize(stream); });
    }
    launch = where;
  }
#endif
  detail::throw_if_failed(status, detail::device_faults(launch), where);
}
#endif

}  // namespace FAULTLINE_MODE
}  // namespace faultline

#include <faultline/detail/runtime/unless_separate.hpp>
