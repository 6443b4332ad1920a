// The declarations of a checked launch's host side. definitions.hpp defines them.
//
// This folder checks a launch before it starts (limits.hpp, group_limits.hpp, memory.hpp), decides
// which outputs to fill (output_plan.hpp), and reads the launch log afterwards, to name the launch
// behind a fault (fault_origin.hpp) or a crash (reporter.hpp). It builds on detail/runtime/, and
// like it includes no CUDA header and does not depend on the switches, so runtime.cpp can compile
// it once. The file that launches passes its CUDA calls in as function pointers: see launch_calls
// in request.hpp.
#pragma once

#include <faultline/detail/fault/runtime_api.hpp>
#include <faultline/detail/launch/host/request.hpp>

namespace faultline::detail::runtime {

// Checks a launch, which may throw, and enqueues the kernels that go before it. Returns false if
// CUDA is going to refuse the launch.
FAULTLINE_RUNTIME_API bool begin_launch(launch_request& request, begun_launch& begun);

// Enqueues the kernels that go after a launch.
FAULTLINE_RUNTIME_API void end_launch(const launch_request& request, begun_launch& begun);

// What to fill an output with. `type` is the type_signature of its elements.
FAULTLINE_RUNTIME_API fill_pattern pattern_for(const char* type, size_t alignment, int value_bits);

// Keeps a mark for a launch that is given it inside a struct, and returns its number.
FAULTLINE_RUNTIME_API unsigned short keep_output(const marked_output& output, const site& where);

// Warns, once for each line, that an fl::writes_all was passed to something other than fl::launch.
FAULTLINE_RUNTIME_API void warn_of_unlaunched_output(const marked_output& output,
                                                     const site& where);

}  // namespace faultline::detail::runtime
