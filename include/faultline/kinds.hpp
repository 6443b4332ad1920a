// The enumerations of the fault record, and what a thread does after a fault.
#pragma once

#include <faultline/detail/core/compiler.hpp>

namespace faultline {

// What went wrong in a fault.
enum class fault_kind : unsigned char {
  out_of_bounds,    // An access or a range leaves its extent.
  misaligned,       // An address is not a multiple of the alignment that the access needs.
  offset_overflow,  // Arithmetic on fl::i32 or fl::u32, or fl::narrow, lost the true value.
  absent,           // An access through a null pointer or view.
  bad_value,        // fl::expect_range or fl::expect_finite failed.
  bad_binding,      // A pointer or a view was refused, when it was made or at a launch.
  assertion,        // FAULTLINE_ASSERT or the bound of fl::thread_x failed.
  bad_launch,       // A launch's grid, block or shared memory breaks a limit.
  unwritten,        // A kernel did not write all of an output marked with fl::writes_all.
  crash,            // The context died of an error that no check saw.
  wrong_space,      // An instruction for shared memory was given global memory, or the reverse.
};

// Where the data of a fault is.
enum class memory_space : unsigned char {
  global,  // Device memory.
  shared,  // A block's shared memory.
  local,   // A thread's local memory. A kernel's overflow or assertion has this too.
  host,    // Host memory.
};

// Whether the faulting access was a read or a write.
enum class access_kind : unsigned char {
  unknown,  // Through a mutable reference, which may be read or written, or no access at all.
  read,     // A load, or an access to const elements.
  write,    // A store or an atomic.
};

// What a thread does once it has recorded a fault. See fl::set_on_fault.
enum class on_fault : unsigned char {
  trap,         // The kernel stops and the context is lost, so no later kernel runs.
  exit_thread,  // Only the faulting thread ends, and the context stays usable.
};

// The name of an enumerator, such as "out_of_bounds". A record's JSON uses the same text.
FAULTLINE_INLINE constexpr const char* to_string(fault_kind kind) {
  switch (kind) {
    case fault_kind::out_of_bounds: return "out_of_bounds";
    case fault_kind::misaligned: return "misaligned";
    case fault_kind::offset_overflow: return "offset_overflow";
    case fault_kind::absent: return "absent";
    case fault_kind::bad_value: return "bad_value";
    case fault_kind::bad_binding: return "bad_binding";
    case fault_kind::bad_launch: return "bad_launch";
    case fault_kind::unwritten: return "unwritten";
    case fault_kind::crash: return "crash";
    case fault_kind::wrong_space: return "wrong_space";
    default: return "assertion";
  }
}

FAULTLINE_INLINE constexpr const char* to_string(memory_space space) {
  switch (space) {
    case memory_space::global: return "global";
    case memory_space::shared: return "shared";
    case memory_space::local: return "local";
    default: return "host";
  }
}

FAULTLINE_INLINE constexpr const char* to_string(access_kind access) {
  switch (access) {
    case access_kind::read: return "read";
    case access_kind::write: return "write";
    default: return "unknown";
  }
}

FAULTLINE_INLINE constexpr const char* to_string(on_fault action) {
  return action == on_fault::trap ? "trap" : "exit_thread";
}

}  // namespace faultline
