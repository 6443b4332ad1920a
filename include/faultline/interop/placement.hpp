// Options that say where fl::from_torch and fl::from_dlpack expect a tensor to be. The default is
// the current CUDA device, where a launch would go.
//
//   fl::from_torch<fl::span<float>>(tensor, "x", fl::on_cpu)
#pragma once

#include <string>

#if __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>
#endif

#include <faultline/detail/core/compiler.hpp>

namespace faultline {
namespace detail {

// Where a tensor's memory is, and whether the host and a GPU can access it. Both can access pinned
// and managed memory.
struct memory_location {
  std::string name;  // Such as "cpu" or "cuda:1".
  bool host = false;
  bool gpu = false;
  int owning_device = -1;  // The CUDA device, where the memory belongs to one.

  static memory_location cpu() { return {"cpu", true, false, -1}; }
  static memory_location cuda(int device) {
    return {"cuda:" + std::to_string(device), false, true, device};
  }
  static memory_location other(const std::string& name) { return {name, false, false, -1}; }
};

// Each placement's why_unsuitable returns the error message for a tensor in the wrong place, or an
// empty string.

struct cpu_placement {
  static std::string why_unsuitable(const memory_location& found) {
    if (found.host) return {};
    return "It is on " + found.name +
           ", and fl::on_cpu needs host memory. Copy it to the host, or remove fl::on_cpu.";
  }
};

struct any_device_placement {
  static std::string why_unsuitable(const memory_location& found,
                                    const std::string& target = "a GPU") {
    if (found.gpu) return {};
    if (!found.host) return "It is on " + found.name + ", and must be on " + target + '.';
    return "It is in host memory, and a kernel needs it on " + target +
           ". Move it there, or pass fl::on_cpu to use it on the host.";
  }
};

struct like_data_ptr_placement {
  static std::string why_unsuitable(const memory_location& /*found*/) { return {}; }
};

struct current_device_placement {
  // A template, so that a program which binds only with fl::on_cpu needs nothing of CUDA.
  template <class Location>
  static std::string why_unsuitable(const Location& found) {
#if __has_include(<cuda_runtime_api.h>)
    int device = -1;
    const cudaError_t status = cudaGetDevice(&device);
    if (status != cudaSuccess) {
      if (!found.gpu) return any_device_placement::why_unsuitable(found);
      return "It is on " + found.name +
             ", but there is no current device: " + cudaGetErrorString(status) + '.';
    }
    if (found.gpu && (found.owning_device < 0 || found.owning_device == device)) return {};
    const std::string current = memory_location::cuda(device).name;
    if (!found.gpu) return any_device_placement::why_unsuitable(found, current);
    return "It is on " + found.name + ", but the current device is " + current +
           ". Switch device first, as with a CUDAGuard, or pass fl::on_any_device for peer access.";
#else
    static_assert(always_false<Location>,
                  "faultline: checking a tensor's device needs cuda_runtime_api.h. Put CUDA's "
                  "headers on the include path, or pass fl::on_cpu.");
    return found.name;
#endif
  }
};

}  // namespace detail

// An option of fl::from_torch and fl::from_dlpack: the tensor must be in host memory, for use in
// plain C++ code.
inline constexpr detail::cpu_placement on_cpu{};

// An option of fl::from_torch and fl::from_dlpack: the tensor may be on any CUDA device, for a
// kernel that accesses a peer's memory.
inline constexpr detail::any_device_placement on_any_device{};

// An option of fl::from_torch, for an fl::ptr that stands in for a call of data_ptr. It takes the
// tensor as that would: anywhere, with any strides, and with a conjugation or a negation pending.
inline constexpr detail::like_data_ptr_placement like_data_ptr{};

}  // namespace faultline
