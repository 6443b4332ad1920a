// Where an adapter expects another library's tensor to be. By default that is the current CUDA
// device, where a launch would go.
//
//   fl::from_torch<fl::span<float>>(tensor, "x", fl::on_cpu)
#pragma once

#include <string>

#if __has_include(<cuda_runtime_api.h>)
#include <cuda_runtime_api.h>
#endif

#include <faultline/detail/config.hpp>

namespace faultline {
namespace detail {

// Who can reach a tensor's memory. Pinned and managed memory are open to both sides.
struct residence {
  std::string name;  // Such as "cpu" or "cuda:1".
  bool host = false;
  bool gpu = false;
  int owner = -1;  // The CUDA device, where the memory belongs to one.

  static residence cpu() { return {"cpu", true, false, -1}; }
  static residence cuda(int device) {
    return {"cuda:" + std::to_string(device), false, true, device};
  }
  static residence other(const std::string& name) { return {name, false, false, -1}; }
};

// Each of these three gives its objection to a residence, or nothing.

struct cpu_placement {
  static std::string objection(const residence& found) {
    if (found.host) return {};
    return "It is on " + found.name +
           ", and fl::on_cpu needs host memory. Copy it to the host, or remove fl::on_cpu.";
  }
};

struct any_device_placement {
  static std::string objection(const residence& found, const std::string& target = "a GPU") {
    if (found.gpu) return {};
    if (!found.host) return "It is on " + found.name + ", and must be on " + target + '.';
    return "It is in host memory, and a kernel needs it on " + target +
           ". Move it there, or pass fl::on_cpu to use it on the host.";
  }
};

struct current_device_placement {
  // A template, so that a program which binds only with fl::on_cpu needs nothing of CUDA.
  template <class Residence>
  static std::string objection(const Residence& found) {
#if __has_include(<cuda_runtime_api.h>)
    int device = -1;
    const cudaError_t status = cudaGetDevice(&device);
    if (status != cudaSuccess) {
      if (!found.gpu) return any_device_placement::objection(found);
      return "It is on " + found.name +
             ", but there is no current device: " + cudaGetErrorString(status) + '.';
    }
    if (found.gpu && (found.owner < 0 || found.owner == device)) return {};
    const std::string current = residence::cuda(device).name;
    if (!found.gpu) return any_device_placement::objection(found, current);
    return "It is on " + found.name + ", but the current device is " + current +
           ". Switch device first, as with a CUDAGuard, or pass fl::on_any_device for peer access.";
#else
    static_assert(never<Residence>,
                  "faultline: checking a tensor's device needs cuda_runtime_api.h. Put CUDA's "
                  "headers on the include path, or pass fl::on_cpu.");
    return found.name;
#endif
  }
};

}  // namespace detail

// In host memory, for plain C++ code.
inline constexpr detail::cpu_placement on_cpu{};

// On any CUDA device, for a kernel that reads a peer's memory.
inline constexpr detail::any_device_placement on_any_device{};

}  // namespace faultline
