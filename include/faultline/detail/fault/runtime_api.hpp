// The declarations of the host runtime, which is all that the checks and the public functions see
// of it. runtime/stateless_api.hpp and runtime/process_api.hpp define them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <faultline/detail/core/name_argument.hpp>
#include <faultline/detail/core/switches.hpp>
#include <faultline/detail/fault/channel.hpp>
#include <faultline/fault.hpp>

#ifndef FAULTLINE_SEPARATE_RUNTIME
#define FAULTLINE_SEPARATE_RUNTIME 0
#endif
#if !FAULTLINE_DETAIL_IS_BIT(FAULTLINE_SEPARATE_RUNTIME)
#error "Define FAULTLINE_SEPARATE_RUNTIME as 0 or 1."
#endif

// Each file compiles the runtime inline, unless runtime.cpp provides it. nvcc's device pass never
// needs it.
#if FAULTLINE_SEPARATE_RUNTIME || defined(__CUDA_ARCH__)
#define FAULTLINE_DETAIL_INLINE_RUNTIME 0
#define FAULTLINE_RUNTIME_API FAULTLINE_HIDDEN
#else
#define FAULTLINE_DETAIL_INLINE_RUNTIME 1
#define FAULTLINE_RUNTIME_API FAULTLINE_HIDDEN inline
#endif

namespace faultline::detail {

// The host and device addresses of one context's channel.
struct channel_ends {
  mailbox* on_host = nullptr;
  channel* on_device = nullptr;  // Null until it is open.
  // A stream that is never given work, so that a query of it tells only whether the context is
  // dead. Creating one later, beside a kernel that is stuck, could deadlock.
  void* idle_stream = nullptr;
};

// The CUDA calls that the runtime needs. Each CUDA file supplies its own, so the runtime includes
// no CUDA header. Each returns null, or what went wrong.
struct cuda_file_calls {
  const char* (*create_context)();
  const char* (*current_device)(int& device);
  const char* (*is_pinned)(const mailbox* box, bool& answer);
  const char* (*open_channel)(channel_ends& ends);  // The caller has set ends.on_host.
  const char* (*set_channel)(channel* address);     // Points this file's kernels at it.
  int (*wait_for_device)();                         // This one returns a cudaError_t.
};

// These differ only during fl::capture_faults, whose faults are thrown but not published.
enum class which_faults : unsigned char { published, to_throw };

// A binding that is refused before it has a binding_info, as in a release build.
struct unregistered_binding {
  name_argument name;
  site where;
  const char* type;
};

// libstdc++ has two layouts of std::string, and so of fl::fault. Under the old one these functions
// get other symbols, so that a file fails to link to a runtime that was compiled for the other.
#if defined(_GLIBCXX_USE_CXX11_ABI) && !_GLIBCXX_USE_CXX11_ABI
inline namespace old_string_abi {
namespace runtime {}
}  // namespace old_string_abi
#endif

// These are hidden so that each library calls its own copy, which keeps that library loaded.
namespace runtime {

// These work in every build, and keep no state.
FAULTLINE_RUNTIME_API std::string report_text(const fault& f);
FAULTLINE_RUNTIME_API std::string json_text(const fault& f);
FAULTLINE_RUNTIME_API fault describe_refusal(const raw_fault& raw,
                                             const unregistered_binding& binding);
[[noreturn]] FAULTLINE_RUNTIME_API void throw_fault(const fault& f);
[[noreturn]] FAULTLINE_RUNTIME_API void throw_cuda_error(int status, const char* name,
                                                         const char* meaning, const site& where,
                                                         std::string_view advice);

// The functions below use the process's state, which only a checked build has.

// Adds a binding to the table, and connects this thread's context if it has one.
FAULTLINE_RUNTIME_API binding_info register_binding(const void* data, name_argument name,
                                                    const site& where, const char* type);
// Returns the number in the table, for data that no kernel will use. It connects nothing.
FAULTLINE_RUNTIME_API int register_host_binding(name_argument name, const site& where,
                                                const char* type);
// Returns the number of the same binding with another element type.
FAULTLINE_RUNTIME_API int retype_binding(int number, const char* type);
FAULTLINE_RUNTIME_API void register_cuda_file(const cuda_file_calls& file);

// Both write a host fault to the report folder, and then throw it.
[[noreturn]] FAULTLINE_RUNTIME_API void report_host_fault(const raw_fault& raw,
                                                          const fault_context& context);
[[noreturn]] FAULTLINE_RUNTIME_API void report_host_fault(fault&& f);

// Every device fault since the last clear. If `launch` has a file, it becomes the launch site of
// each fault that has none and has not been collected before.
FAULTLINE_RUNTIME_API std::vector<fault> collect_faults(const site& launch, which_faults which);
// Throws an fl::error with the reports of `faults`, which is not empty. `status` is a cudaError_t.
[[noreturn]] FAULTLINE_RUNTIME_API void throw_device_faults(const std::vector<fault>& faults,
                                                            int status);
// The advice to add to a CUDA error that came with no fault.
FAULTLINE_RUNTIME_API std::string advice_on_cuda_error(int status);

// These three are fl::clear_faults, fl::set_on_fault and fl::init.
FAULTLINE_RUNTIME_API void clear_faults();
FAULTLINE_RUNTIME_API void set_on_fault(on_fault action);
FAULTLINE_RUNTIME_API void reconnect();

// The two halves of fl::capture_faults. Both wait for the current device. If its context has died,
// end_capture throws, or else publishes the faults.
FAULTLINE_RUNTIME_API void begin_capture();
FAULTLINE_RUNTIME_API std::vector<fault> end_capture(bool may_throw);

// Does what the atexit hook does, if the hooks are installed.
FAULTLINE_RUNTIME_API void publish_at_exit();

// fl::check_launch calls these around its wait. Between them the watcher delays a new report for up
// to a second, so that the report can include that call's line.
FAULTLINE_RUNTIME_API void begin_launch_check();
FAULTLINE_RUNTIME_API void end_launch_check();

}  // namespace runtime
}  // namespace faultline::detail
