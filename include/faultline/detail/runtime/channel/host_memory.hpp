// Asks whether the host can read an address.
#pragma once

#include <unistd.h>

#include <cerrno>

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

// A system call fails with EFAULT where a load would raise SIGSEGV. access() reads the bytes as a
// path, and has no side effect.
FAULTLINE_COLD bool is_readable(const void* address) {
  return access(static_cast<const char*>(address), F_OK) == 0 || errno != EFAULT;
}

}  // namespace faultline::detail
