// The host's runtime, for a project that compiles it once instead of in each file. Build this into
// each program or shared library, and build the other files with FAULTLINE_SEPARATE_RUNTIME=1. The
// CMake target faultline::runtime does both. One object serves release and checked builds.
#undef FAULTLINE_SEPARATE_RUNTIME
#define FAULTLINE_SEPARATE_RUNTIME 1

#ifndef __CUDA_ARCH__  // A project that has no C++ compiler gives this file to nvcc.
#include <faultline/detail/runtime/stateless_api.hpp>

#ifdef __linux__
#include <faultline/detail/launch/host/definitions.hpp>
#include <faultline/detail/runtime/process_api.hpp>
#endif
#endif
