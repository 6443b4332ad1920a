// Faultline: checked pointers and tensor views for CUDA kernels. This is the one header to include.
#pragma once

#include <faultline/array.hpp>
#include <faultline/expect.hpp>
#include <faultline/integers.hpp>
#include <faultline/pointer.hpp>
#include <faultline/views.hpp>
#include <faultline/wide.hpp>

#ifdef __CUDACC__
#include <faultline/dynamic_shared.cuh>
#include <faultline/intrinsics.cuh>
#endif

#ifndef __CUDACC_RTC__
#include <faultline/host.hpp>
#endif
