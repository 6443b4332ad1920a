// What fl::launch returns in a checked build: a kernel and its geometry, ready to be called with
// the arguments.
//
// This folder is the part of a checked launch that each CUDA file compiles. It describes the
// arguments (arguments.hpp) and the outputs marked by fl::writes_all (output.cuh). It also has the
// CUDA calls (cuda_calls.cuh), and the two kernels that go around the user's: one writes the launch
// log (log_writer.cuh), and one fills and scans outputs (sweep.cuh). The checks and decisions are
// in host/, which needs no CUDA compiler.
#pragma once

#include <faultline/detail/launch/arguments.hpp>
#include <faultline/detail/launch/cuda_calls.cuh>
#include <faultline/detail/launch/waiting_outputs.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// The launcher's members are inlined, because a launch must go through the CUDA runtime and the
// default stream of the file that makes it.
template <class... Parameter>
class [[nodiscard]] launcher {
 public:
  __forceinline__ launcher(void (*kernel)(Parameter...), const launch_geometry& geometry,
                           const site& where, const launch_calls& calls)
      : kernel_(kernel),
        geometry_(geometry),
        where_(where),
        calls_(calls),
        earlier_conversions_(waiting_outputs::conversions()) {}

  __forceinline__ void operator()(Parameter... given) const& { launch(false, given...); }
  __forceinline__ void operator()(Parameter... given) && { launch(true, given...); }

 private:
  __forceinline__ void launch(bool is_temporary,
                              const stl::remove_reference_t<Parameter>&... given) const {
    launch_argument arguments[sizeof...(Parameter) + 1];
    void* parameters[sizeof...(Parameter) + 1] = {};
    [[maybe_unused]] size_t i = 0;
    ((parameters[i] = detail::describe_argument<Parameter>(arguments[i], given), ++i), ...);
    marked_output* const outputs =
        waiting_outputs::of_this_thread().take(earlier_conversions_, is_temporary);

    const auto* const kernel = reinterpret_cast<const void*>(kernel_);
    launch_request request{kernel,
                           geometry_,
                           where_,
                           arguments,
                           sizeof...(Parameter),
                           check_bounds,
                           outputs,
                           on_bad_launch::throw_error,
                           calls_};
    begun_launch begun;
    runtime::begin_launch(request, begun);
    if (!calls_.start_kernel(kernel, geometry_, parameters)) request.outputs = nullptr;
    runtime::end_launch(request, begun);
  }

  void (*kernel_)(Parameter...);
  launch_geometry geometry_;
  site where_;
  launch_calls calls_;
  uint64_t earlier_conversions_;
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
