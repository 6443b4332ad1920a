// Turns a CUDA status and the faults that came with it into an fl::error.
#pragma once

#include <faultline/detail/fault/report_fault.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

inline std::vector<fault> device_faults(
    [[maybe_unused]] const site& launch,
    [[maybe_unused]] which_faults which = which_faults::to_throw) {
#if FAULTLINE_ANY_CHECK
  return runtime::collect_faults(launch, which);
#else
  return {};
#endif
}

// CudaError is cudaError_t. As a template parameter, it spares plain C++ files the CUDA headers.
template <class CudaError>
void throw_if_failed(CudaError status, [[maybe_unused]] const std::vector<fault>& faults,
                     const site& where) {
  static_assert(std::is_enum_v<CudaError>, "faultline: fl::check takes the cudaError_t of a call.");
  const auto code = static_cast<int>(status);
  std::string advice;
#if FAULTLINE_ANY_CHECK
  if (!faults.empty()) runtime::throw_device_faults(faults, code);
  if (code != 0) advice = runtime::advice_on_cuda_error(code);
#endif
  if (code != 0) {
    runtime::throw_cuda_error(code, cudaGetErrorName(status), cudaGetErrorString(status), where,
                              advice);
  }
}

#if FAULTLINE_ANY_CHECK
// Marks a call of fl::check_launch as in progress: see runtime::begin_launch_check.
struct launch_check_scope {
  launch_check_scope() { runtime::begin_launch_check(); }
  launch_check_scope(const launch_check_scope&) = delete;
  ~launch_check_scope() { runtime::end_launch_check(); }
};
#endif

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
