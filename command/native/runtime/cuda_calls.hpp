// The calls of the CUDA runtime that the command's runtime makes of its own accord.
//
// The runtime is merged into C++ files too, which may have no CUDA headers and link to no CUDA
// library. So it reaches CUDA only through this table, which a CUDA file gives with its kernels.
// That is also the runtime which has those kernels, where each library has a static one.
#pragma once

#include <faultline/detail/launch/host/api.hpp>

#include "source_notes.hpp"

namespace faultline_run {

struct copy_request {
  const void* kernel;
  const void* copy;
  faultline::detail::launch_geometry geometry;
  bool is_cooperative;
  bool sets_registers;
};

// Two reasons why a copy cannot run.
inline constexpr const char* too_few_blocks =
    "with checks, its cooperative grid would not fit on the device";
inline constexpr const char* other_registers =
    "with checks, it would start with other registers than its setmaxnreg expects";

struct cuda_calls {
  faultline::detail::cuda_file_calls file;
  faultline::detail::launch_calls launch;
  // `handle` is any address, by which CUDA's functions then know the kernel or the variable.
  void (*register_kernel)(void** fatbin, const void* handle, const char* symbol);
  void (*register_variable)(void** fatbin, void* handle, const char* symbol, size_t bytes);
  // Returns null, or what went wrong.
  const char* (*set_variable)(const void* handle, const void* value, size_t bytes);
  // Gives a checked copy its kernel's attributes. Returns null, or why it cannot run in its place.
  const char* (*prepare_copy)(const copy_request& request);
  bool (*is_capturing)(void* stream);
  // False if the kernel that writes the launch log was not built for the present device.
  bool (*can_log)();
};

}  // namespace faultline_run
