// What every ported CUDA file sees first. The pass that compiles the host's code needs no checks.
#pragma once

#include "kernel_pointers.cuh"

#ifdef FAULTLINE_RUN_PORTED_BY_HAND
#include "library_launch.cuh"
#endif

#ifdef __CUDA_ARCH__
#include "../source_checks/offsets.cuh"
#include "functors.cuh"
#include "ranges.cuh"
#endif
