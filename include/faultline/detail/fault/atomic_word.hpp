// The integer in which a device and the host exchange data.
#pragma once

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

// The type that CUDA's 64-bit atomics take.
using word = unsigned long long;

}  // namespace faultline::detail
