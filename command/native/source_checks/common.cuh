// Names shared by all the checks that `faultline run` writes into device code.
#pragma once

#include "../runtime/source_notes.hpp"

#define FAULTLINE_RUN_INLINE __device__ __forceinline__
// For a function that may stand in a constant expression, or in one that the host shares.
#define FAULTLINE_RUN_WRAPPER __host__ __device__ __forceinline__ constexpr
