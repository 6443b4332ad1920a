// What the host does about faults. All of it compiles in a release build, where there are none.
#pragma once

#include <faultline/detail/fault/cuda_status.hpp>
#include <faultline/fault.hpp>
#include <faultline/json.hpp>
#include <faultline/report.hpp>

namespace faultline {
inline namespace FAULTLINE_MODE {

// The device faults since the last clear_faults, first fault first. It makes no CUDA call and
// does not wait for kernels.
inline std::vector<fault> faults() { return detail::device_faults({}); }

// Forgets those faults. Call it when no kernel that might fault is running.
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

// Starts CUDA, and sets up the current device's fault channel. A binding on the host does the
// second once the program has done the first. Call this if no such binding comes before a launch,
// and before starting a kernel that waits for the host or for another GPU, since setting up may
// wait for running kernels. If it fails, it warns on stderr and does not throw.
inline void init() {
#if FAULTLINE_ANY_CHECK
  detail::runtime::reconnect();
#endif
}

// Takes the cudaError_t of a call. Throws fl::error if that is an error, or a kernel has faulted.
// The brackets protect its name from a macro.
//
//   fl::check(cudaDeviceSynchronize());
template <class CudaError>
void(check)(CudaError status, detail::site where = detail::site::here()) {
  detail::throw_if_failed(status, faults(), where);
}

#ifdef __CUDACC__
// Goes after a launch, and throws fl::error if that failed. A checked build also waits for the
// stream, unless it is being captured, and adds this line to the report of any new fault. It is
// hidden so that it asks its own library's CUDA runtime.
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
