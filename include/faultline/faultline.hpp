// Faultline: checked pointers and tensor views for CUDA kernels. This is the one header to include.
#pragma once

// GCC 12 gives a false -Wrestrict warning for `"text" + std::string` in optimised C++20:
// https://gcc.gnu.org/bugzilla/show_bug.cgi?id=105329
#if defined(__GNUC__) && __GNUC__ == 12
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wrestrict"
#endif

#include <faultline/array.hpp>
#include <faultline/copies.hpp>
#include <faultline/expect.hpp>
#include <faultline/integers.hpp>
#include <faultline/pointer.hpp>
#include <faultline/tile.hpp>
#include <faultline/vectors.hpp>
#include <faultline/version.hpp>
#include <faultline/views.hpp>
#include <faultline/wide.hpp>

#ifdef __CUDACC__
#include <faultline/async_copies.cuh>
#include <faultline/dynamic_shared.cuh>
#include <faultline/intrinsics.cuh>
#include <faultline/thread.cuh>
#endif

#ifndef __CUDACC_RTC__
#include <faultline/host.hpp>
#endif

#if defined(__CUDACC__) && !defined(__CUDACC_RTC__)
#include <faultline/launch.cuh>
#endif

#if defined(__GNUC__) && __GNUC__ == 12
#pragma GCC diagnostic pop
#endif
