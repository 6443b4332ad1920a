// Sets up fault reporting through the driver, as the library's connect.cuh does through CUDA's
// runtime.
#pragma once

#include <faultline/detail/runtime/process/state.hpp>

#include "functions.hpp"

namespace faultline_run {

namespace fl = faultline::detail;

inline int open_pinned_channel(fl::channel_ends& ends) {
  device_address mapped = 0;
  device_address allocated = 0;
  int status = driver().mapped_address(&mapped, ends.on_host, 0);
  if (status == 0) status = driver().allocate(&allocated, sizeof(fl::channel_with_launches));
  if (status != 0) return status;
  fl::slot* const slots = reinterpret_cast<fl::mailbox*>(mapped)->slots;
  status = write_to_device(allocated, fl::channel_with_launches{{slots, ~fl::word{0}, {}}, {}});
  if (status == 0)
    status = driver().create_stream(&ends.idle_stream, driver_functions::non_blocking_stream);
  if (status == 0) ends.on_device = reinterpret_cast<fl::channel*>(allocated);
  return status;
}

// The library may make its calls for a CUDA file too, on a thread that has no context yet. CUDA's
// runtime would give that thread device 0's.
inline int use_a_context() {
  void* context = nullptr;
  int status = driver().current_context(&context);
  if (status != 0 || context != nullptr) return status;
  status = driver().retain_primary_context(&context, 0);
  return status != 0 ? status : driver().set_context(context);
}

template <class Calls>
const char* failure_in_a_context(Calls calls) {
  return failure_of([&] {
    const int status = use_a_context();
    return status != 0 ? status : calls();
  });
}

// To the library, the caller is one more CUDA file.
inline fl::cuda_file_calls channel_calls(const char* (*set_channel)(fl::channel*)) {
  fl::cuda_file_calls calls{};
  calls.create_context = [] { return failure_of(use_a_context); };
  calls.current_device = [](int& device) {
    return failure_in_a_context([&] { return driver().current_device(&device); });
  };
  calls.is_pinned = [](const fl::mailbox* box, bool& answer) -> const char* {
    answer = fl::process().driver.is_cuda_memory(box);
    return nullptr;
  };
  calls.open_channel = [](fl::channel_ends& ends) {
    return failure_in_a_context([&] {
      int status =
          driver().pin(ends.on_host, sizeof(fl::mailbox), driver_functions::mapped_to_device);
      if (status != 0) return status;
      status = open_pinned_channel(ends);
      if (status != 0) driver().unpin(ends.on_host);
      return status;
    });
  };
  calls.set_channel = set_channel;
  calls.wait_for_device = [] {
    int status = 0;
    failure_in_a_context([&] { return status = driver().wait_for_device(); });
    return status;
  };
  return calls;
}

}  // namespace faultline_run
