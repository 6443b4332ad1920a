// Asks whether the host can read an address.
#pragma once

#include <unistd.h>

#include <cerrno>

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

// A system call tells that without a signal. It takes the bytes for a path, and only looks that up.
FAULTLINE_COLD bool is_readable(const void* address) {
  return access(static_cast<const char*>(address), F_OK) == 0 || errno != EFAULT;
}

}  // namespace faultline::detail
