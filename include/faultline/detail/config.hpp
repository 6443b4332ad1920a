// The switches, and the few things that differ between compilers.
#pragma once

#ifndef FAULTLINE_CHECKED
#define FAULTLINE_CHECKED 0
#endif
#ifndef FAULTLINE_CHECK_BOUNDS
#define FAULTLINE_CHECK_BOUNDS FAULTLINE_CHECKED
#endif
#ifndef FAULTLINE_CHECK_ALIGNMENT
#define FAULTLINE_CHECK_ALIGNMENT FAULTLINE_CHECKED
#endif
#ifndef FAULTLINE_CHECK_OFFSETS
#define FAULTLINE_CHECK_OFFSETS FAULTLINE_CHECKED
#endif
#ifndef FAULTLINE_CHECK_VALUES
#define FAULTLINE_CHECK_VALUES FAULTLINE_CHECKED
#endif

// To the preprocessor ON is an unknown word and so 0: -DFAULTLINE_CHECKED=ON would check nothing.
#define FAULTLINE_DETAIL_BIT_0 1
#define FAULTLINE_DETAIL_BIT_1 1
#define FAULTLINE_DETAIL_PASTE_BIT(value) FAULTLINE_DETAIL_BIT_##value
#define FAULTLINE_DETAIL_IS_BIT(value) FAULTLINE_DETAIL_PASTE_BIT(value)
#if !FAULTLINE_DETAIL_IS_BIT(FAULTLINE_CHECKED) ||         \
    !FAULTLINE_DETAIL_IS_BIT(FAULTLINE_CHECK_BOUNDS) ||    \
    !FAULTLINE_DETAIL_IS_BIT(FAULTLINE_CHECK_ALIGNMENT) || \
    !FAULTLINE_DETAIL_IS_BIT(FAULTLINE_CHECK_OFFSETS) ||   \
    !FAULTLINE_DETAIL_IS_BIT(FAULTLINE_CHECK_VALUES)
#error "Define FAULTLINE_CHECKED and the FAULTLINE_CHECK_* switches as 0 or 1."
#endif

#define FAULTLINE_ANY_CHECK                                                          \
  (FAULTLINE_CHECK_BOUNDS || FAULTLINE_CHECK_ALIGNMENT || FAULTLINE_CHECK_OFFSETS || \
   FAULTLINE_CHECK_VALUES)

#if FAULTLINE_ANY_CHECK && !defined(__linux__) && !defined(__CUDACC_RTC__)
#error "Faultline's checked builds need Linux. Build with FAULTLINE_CHECKED=0 elsewhere."
#endif

// The inline namespace of everything that depends on the switches, such as checks_1111.
#define FAULTLINE_DETAIL_PASTE_MODE(b, a, o, v) checks_##b##a##o##v
#define FAULTLINE_DETAIL_MODE(b, a, o, v) FAULTLINE_DETAIL_PASTE_MODE(b, a, o, v)
#define FAULTLINE_MODE                                                     \
  FAULTLINE_DETAIL_MODE(FAULTLINE_CHECK_BOUNDS, FAULTLINE_CHECK_ALIGNMENT, \
                        FAULTLINE_CHECK_OFFSETS, FAULTLINE_CHECK_VALUES)

#ifdef __CUDACC__
#define FAULTLINE_HOST_DEVICE __host__ __device__
#else
#define FAULTLINE_HOST_DEVICE
#endif

// Cold functions are static because they reach the fault channel through a per-file variable.
#ifdef __CUDACC__
#define FAULTLINE_INLINE __host__ __device__ __forceinline__
#define FAULTLINE_COLD [[noreturn, maybe_unused]] static __host__ __device__ __noinline__
#define FAULTLINE_OUTLINED __host__ __device__ __noinline__
#elif defined(__GNUC__)
#define FAULTLINE_INLINE inline
#define FAULTLINE_COLD [[noreturn, maybe_unused, gnu::cold, gnu::noinline]] static
#define FAULTLINE_OUTLINED
#else
#define FAULTLINE_INLINE inline
#define FAULTLINE_COLD [[noreturn, maybe_unused]] static
#define FAULTLINE_OUTLINED
#endif

// Rare functions are the host's reporting code. Every checked file compiles them, and not
// optimising them for speed saves seconds.
#ifdef __GNUC__
#define FAULTLINE_VISIBLE __attribute__((visibility("default")))
#define FAULTLINE_RARE __attribute__((cold)) inline
#else
#define FAULTLINE_VISIBLE
#define FAULTLINE_RARE inline
#endif

#ifdef __CUDACC_RTC__
#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/iterator>
#include <cuda/std/type_traits>
#include <cuda/std/utility>
#else
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <utility>
#endif

namespace faultline::detail {

// NVRTC has no standard library but libcu++, which g++ does not find by default.
#ifdef __CUDACC_RTC__
namespace stl = ::cuda::std;
#else
namespace stl = ::std;
#endif

using stl::int64_t;
using stl::size_t;
using stl::uint32_t;
using stl::uint64_t;

inline constexpr int max_rank = 8;

#ifdef __CUDA_ARCH__
inline constexpr bool on_device = true;
#else
inline constexpr bool on_device = false;
#endif

template <class...>
inline constexpr bool never = false;

inline namespace FAULTLINE_MODE {

inline constexpr bool check_bounds = FAULTLINE_CHECK_BOUNDS;
inline constexpr bool check_alignment = FAULTLINE_CHECK_ALIGNMENT;
inline constexpr bool check_offsets = FAULTLINE_CHECK_OFFSETS;
inline constexpr bool check_values = FAULTLINE_CHECK_VALUES;
inline constexpr bool any_check = FAULTLINE_ANY_CHECK;

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
