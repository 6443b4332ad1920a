// The runtime, as a library that Python loads to check Triton's kernels. It needs no CUDA toolkit.
//
// Triton loads each kernel as usual. Python then has the pass make its checked copy, and adds both
// here (kernels.hpp). Triton's launcher is redirected (redirect.hpp) to a stand-in for the driver's
// launch (launches.hpp), which runs the copy as the runtime does for CUDA code. run/startup/ has
// the Python side.
#include "../runtime/runtime.cpp"  // NOLINT(bugprone-suspicious-include)
#include "redirect.hpp"

namespace triton = faultline_run::triton;

#define FAULTLINE_TRITON_API extern "C" __attribute__((visibility("default")))

// Python's threads take turns at this.
FAULTLINE_TRITON_API void faultline_add_kernel(void* function, const char* name,
                                               const char* configuration, const char* parameters,
                                               const char* folder, const char* why_unchecked) {
  triton::add_kernel(function, {name, configuration}, parameters, folder, why_unchecked);
  triton::redirect_new_launchers();
}

// Returns a copy that is never freed. Equal texts share it.
FAULTLINE_TRITON_API const char* faultline_keep_text(const char* text) {
  return faultline_run::locked_state()->kept(text);
}

FAULTLINE_TRITON_API const triton::packed_launch* faultline_exchange_launch(
    const triton::packed_launch* launch) {
  return std::exchange(triton::this_thread_launch(), launch);
}

FAULTLINE_TRITON_API void faultline_publish_at_exit() {
  faultline::detail::runtime::publish_at_exit();
}
