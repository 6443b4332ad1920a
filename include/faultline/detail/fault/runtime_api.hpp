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

// A file compiles the runtime unless that is done elsewhere. The pass that compiles its kernels
// never needs it.
#if FAULTLINE_SEPARATE_RUNTIME || defined(__CUDA_ARCH__)
#define FAULTLINE_DETAIL_INLINE_RUNTIME 0
#define FAULTLINE_RUNTIME_API FAULTLINE_HIDDEN
#else
#define FAULTLINE_DETAIL_INLINE_RUNTIME 1
#define FAULTLINE_RUNTIME_API FAULTLINE_HIDDEN inline
#endif

namespace faultline::detail {

// One context's channel, by its two addresses.
struct channel_ends {
  mailbox* on_host = nullptr;
  channel* on_device = nullptr;  // Null until it is open.
};

// The CUDA calls that the runtime needs. Each CUDA file supplies its own, so the runtime includes
// no CUDA header. Each returns null, or what went wrong.
struct cuda_unit {
  const char* (*create_context)();
  const char* (*current_device)(int& device);
  const char* (*is_pinned)(const mailbox* box, bool& answer);
  const char* (*open_channel)(channel_ends& ends);  // For the mailbox that `ends` has.
  const char* (*set_channel)(channel* address);     // Tells this file's kernels.
};

// A binding that is refused before it has a binding_info, as in a release build.
struct unregistered_binding {
  name_argument name;
  site where;
  const char* type;
};

// libstdc++ has two layouts of std::string, and so of fl::fault. With another name for the old one,
// a file cannot link to a runtime that was compiled for the other.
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
                                                         std::string_view note);

// The rest use the process's state, which only a checked build has.

// Returns the binding's number in the table, and connects this thread's context if it has one.
FAULTLINE_RUNTIME_API int register_binding(name_argument name, const site& where, const char* type);
// The same for data that no kernel will use, so it connects nothing.
FAULTLINE_RUNTIME_API int register_host_binding(name_argument name, const site& where,
                                                const char* type);
// Returns the number of the same binding with another element type.
FAULTLINE_RUNTIME_API int retype_binding(int number, const char* type);
FAULTLINE_RUNTIME_API void register_cuda_unit(const cuda_unit& unit);

// Both write a host fault to the report folder, and then throw it.
[[noreturn]] FAULTLINE_RUNTIME_API void report_host_fault(const raw_fault& raw,
                                                          const fault_context& context);
[[noreturn]] FAULTLINE_RUNTIME_API void report_host_fault(fault f);

// Those that are new gain `launch` as their launch site, if it has a file.
FAULTLINE_RUNTIME_API std::vector<fault> collect_faults(const site& launch);
[[noreturn]] FAULTLINE_RUNTIME_API void throw_device_faults(const std::vector<fault>& faults,
                                                            int status);
// What can be said of a CUDA error that came with no fault.
FAULTLINE_RUNTIME_API std::string note_on_cuda_error(int status);
FAULTLINE_RUNTIME_API void clear_faults();
FAULTLINE_RUNTIME_API void set_on_fault(on_fault action);
FAULTLINE_RUNTIME_API void reconnect();
FAULTLINE_RUNTIME_API void publish_at_exit();

// Between these two, the watcher holds a report back a little so that it can gain its launch site.
FAULTLINE_RUNTIME_API void begin_launch_check();
FAULTLINE_RUNTIME_API void end_launch_check();

}  // namespace runtime
}  // namespace faultline::detail
