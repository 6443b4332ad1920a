// What fl::launch returns in a checked build: a kernel and its configuration, ready to be called
// with the arguments.
//
// This folder is the part of a checked launch that each CUDA file compiles. It describes the
// arguments (arguments.hpp), their members (members.hpp), and the outputs marked by fl::writes_all
// (output.cuh). It also has the CUDA calls (cuda_calls.cuh), and the two kernels that go around the
// user's: one writes the launch log (log_writer.cuh), and one fills and scans outputs (sweep.cuh).
// The checks and decisions are in host/, which needs no CUDA compiler.
#pragma once

#include <faultline/detail/launch/cuda_calls.cuh>
#include <faultline/detail/launch/members.hpp>
#include <faultline/detail/launch/waiting_outputs.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// The launcher's members are inlined, because a launch must go through the CUDA runtime and the
// default stream of the file that makes it.
template <class... Parameter>
class [[nodiscard]] launcher {
 public:
  __forceinline__ launcher(void (*kernel)(Parameter...), const cudaLaunchConfig_t& config,
                           const site& where, const launch_calls& calls)
      : kernel_(kernel),
        config_(config),
        where_(where),
        calls_(calls),
        earlier_conversions_(waiting_outputs::conversions()) {}

  __forceinline__ void operator()(Parameter... given) const& { launch(false, given...); }
  __forceinline__ void operator()(Parameter... given) && { launch(true, given...); }

 private:
  // `given` are the launcher's own copies, into which begin_launch writes the launch's number.
  __forceinline__ void launch(bool is_temporary,
                              const stl::remove_reference_t<Parameter>&... given) const {
    launch_argument arguments[sizeof...(Parameter) + 1] = {};
    void* parameters[sizeof...(Parameter) + 1] = {};
    [[maybe_unused]] size_t i = 0;
    ((parameters[i] = detail::describe_argument<Parameter>(arguments[i], given), ++i), ...);
    marked_output* const outputs =
        waiting_outputs::of_this_thread().take(earlier_conversions_, is_temporary);

    const auto* const kernel = reinterpret_cast<const void*>(kernel_);
    launch_request request{kernel,    geometry_of(config_),       where_,
                           arguments, sizeof...(Parameter),       check_bounds,
                           outputs,   on_bad_launch::throw_error, calls_};
    std::vector<launch_argument> pieces;
    if constexpr ((may_have_members<Parameter> || ...)) {
      i = 0;
      (add_pieces(pieces, arguments[i++], alignof(Parameter)), ...);
      request.arguments = pieces.data();
      request.argument_count = pieces.size();
    }
    begun_launch begun;
    runtime::begin_launch(request, begun);
    if (!calls_.start_kernel(kernel, request.geometry, parameters)) request.outputs = nullptr;
    runtime::end_launch(request, begun);
  }

  void (*kernel_)(Parameter...);
  cudaLaunchConfig_t config_;
  site where_;
  launch_calls calls_;
  uint64_t earlier_conversions_;
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
