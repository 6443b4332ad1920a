// What every instrumented CUDA file sees first.
#pragma once

#pragma GCC system_header

#include "../runtime/annotations.hpp"

#ifdef __CUDA_ARCH__
#include "indices.cuh"
#endif

// The host's pass needs it too, to connect the file to the library's channel.
#if defined(FAULTLINE_RUN_OFFSETS) && (!defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700)
#include "offsets.cuh"
#endif
