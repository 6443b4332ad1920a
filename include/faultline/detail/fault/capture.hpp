// Implements fl::capture_faults in a checked build.
#pragma once

#include <faultline/detail/fault/runtime_api.hpp>

namespace faultline::detail {

// Ends the capture however its callable leaves.
class fault_capture {
 public:
  fault_capture() { runtime::begin_capture(); }
  fault_capture(const fault_capture&) = delete;
  fault_capture& operator=(const fault_capture&) = delete;
  ~fault_capture() {
    if (!has_ended_) runtime::end_capture(/*may_throw=*/false);
  }

  std::vector<fault> end() {
    has_ended_ = true;
    return runtime::end_capture(/*may_throw=*/true);
  }

 private:
  bool has_ended_ = false;
};

template <class Callable>
std::vector<fault> capture_faults_of(Callable& callable) {
  fault_capture capture;
#ifdef __cpp_exceptions
  try {
    callable();
  } catch (const error& e) {
    // The capture already has the faults of this error, which only ends the callable early.
    if (e.faults().empty() || e.cuda_status() != 0) throw;
  }
#else
  callable();
#endif
  return capture.end();
}

}  // namespace faultline::detail
