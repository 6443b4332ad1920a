// Stands in for fl::launch in a file that was ported by hand, so that the kernel's raw pointers get
// their bounds too. It is still checked, and refused, as fl::launch is.
#pragma once

#include <faultline/detail/launch/launcher.cuh>

#include "kernel_pointers.cuh"

namespace faultline_run {
namespace {

struct route_to_twin {
  source_name site;
  bool takes_only_numbers;  // Such a kernel has no twin, and needs none.

  template <class Launch>
  void operator()(const void* kernel, void** parameters, Launch launch) const {
    const auto with_our_calls = [&](const void* chosen, void** all, const launch_table*) {
      launch(chosen, all, instrumented_launch_calls());
      return cudaSuccess;
    };
    if (takes_only_numbers) {
      bounds_for(site, {});
      with_our_calls(kernel, parameters, nullptr);
    } else {
      launch_twin_if_any(site, kernel, parameters, with_our_calls);
    }
  }
};

template <class... Parameter>
faultline::detail::launcher<route_to_twin, Parameter...> ported_launch(
    const source_name& site, void (*kernel)(Parameter...), dim3 grid, dim3 block,
    size_t shared_bytes = 0, cudaStream_t stream = nullptr,
    faultline::detail::site where = faultline::detail::site::here()) {
  return {{site, (std::is_arithmetic_v<Parameter> && ...)},
          kernel,
          faultline::detail::geometry_of(grid, block, shared_bytes, stream),
          where};
}

}  // namespace
}  // namespace faultline_run
