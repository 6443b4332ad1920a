// What the host does about faults. All of it compiles in a release build, where there are none.
#pragma once

#include <faultline/detail/deliver.hpp>
#include <faultline/detail/host/decode.hpp>
#include <faultline/fault.hpp>
#include <faultline/json.hpp>
#include <faultline/report.hpp>

namespace faultline {
namespace detail {
inline namespace FAULTLINE_MODE {

inline std::vector<fault> collect([[maybe_unused]] const std::string& launch = {}) {
#if FAULTLINE_ANY_CHECK
  return process().configured().reader.collect(launch);
#else
  return {};
#endif
}

// Status is cudaError_t. As a template parameter, it spares plain C++ files the CUDA headers.
template <class Status>
void throw_if_failed(Status status, std::vector<fault> faults, const site& where) {
  static_assert(std::is_enum_v<Status>, "faultline: fl::check takes the cudaError_t of a call.");
  if (status == Status{} && faults.empty()) return;
  std::string report;
  if (faults.empty()) {
    report = std::string("CUDA error: ") + cudaGetErrorString(status) + " (" +
             cudaGetErrorName(status) + ")\n  at    " +
             escape(place_text(view_of(where.file), where.line));
    if (any_check) report += "\n  No access that Faultline checks has faulted.";
  } else if constexpr (any_check) {
    report = join(faults, "\n", [](const fault& f) { return to_string(f); });
    if (faults.front().lost != 0) report += '\n' + loss_report(faults.front().lost);
  }
  throw error(report, std::move(faults), static_cast<int>(status));
}

// While one lives, the watcher holds a report back a little so that it can gain its launch site.
struct awaited_launch {
#if FAULTLINE_ANY_CHECK
  awaited_launch() { ++process().watcher.launches_awaited; }
  awaited_launch(const awaited_launch&) = delete;
  ~awaited_launch() { --process().watcher.launches_awaited; }
#endif
};

}  // namespace FAULTLINE_MODE
}  // namespace detail

inline namespace FAULTLINE_MODE {

// The device faults since the last clear_faults, first fault first. It makes no CUDA call and
// does not wait for kernels.
inline std::vector<fault> faults() { return detail::collect(); }

// Forgets those faults. Call it when no kernel that might fault is running.
inline void clear_faults() {
#if FAULTLINE_ANY_CHECK
  detail::process().configured().reader.clear();
#endif
}

// Overrides FAULTLINE_ON_FAULT, on every device.
inline void set_on_fault([[maybe_unused]] on_fault action) {
#if FAULTLINE_ANY_CHECK
  detail::process().configured().reader.set_action(action);
#endif
}

// Sets up the current device's fault channel, as the first binding on the host does. Call it in a
// program that binds nothing on the host, and after cudaDeviceReset.
inline void init() {
#if FAULTLINE_ANY_CHECK
  detail::process().connect(true);
#endif
}

// Throws fl::error if a kernel has faulted, or if the status is a CUDA error.
//
//   fl::check(cudaDeviceSynchronize());
template <class Status>
void check(Status status, detail::site where = detail::site::here()) {
  detail::throw_if_failed(status, faults(), where);
}

#ifdef __CUDACC__
// Goes after a launch, and throws fl::error if that failed. A checked build also waits for the
// stream, unless it is being captured, and adds this line to the report of any new fault.
inline void check_launch([[maybe_unused]] cudaStream_t stream = nullptr,
                         detail::site where = detail::site::here()) {
  cudaError_t status = cudaGetLastError();
  if constexpr (detail::any_check) {
    [[maybe_unused]] const detail::awaited_launch awaited;
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    if (status == cudaSuccess) status = cudaStreamIsCapturing(stream, &capture);
    const bool ran = capture == cudaStreamCaptureStatusNone;
    if (status == cudaSuccess && ran) status = cudaStreamSynchronize(stream);
    const std::string launch = ran ? detail::place_text(where.file, where.line) : "";
    detail::throw_if_failed(status, detail::collect(launch), where);
  } else {
    detail::throw_if_failed(status, {}, where);
  }
}
#endif

}  // namespace FAULTLINE_MODE
}  // namespace faultline
