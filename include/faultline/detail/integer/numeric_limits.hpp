// numeric_limits of the checked integers, in std and cuda::std. Without these, max() would be 0.
#pragma once

#include <faultline/detail/integer/checked_integer.hpp>

// The user may have macros named min and max.
#ifndef __CUDACC_RTC__
#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max
#include <limits>
#pragma pop_macro("max")
#pragma pop_macro("min")
#endif

// Decide whether to specialise cuda::std::numeric_limits. libcu++ may be included after this
// header, so the specialisation is normally made in advance, which declares the namespace `cuda`.
// That is skipped where a program may mean cv::cuda or at::cuda by that name. ATen is no problem in
// a CUDA file, where it includes libcu++ itself.
#if defined(CCCL_VERSION) || defined(_LIBCUDACXX_CUDA_API_VERSION)
#define FAULTLINE_DETAIL_LIBCUDACXX_LIMITS 1
#elif __has_include(<opencv2/core/cuda.hpp>) || (__has_include(<ATen/ATen.h>) && !defined(__CUDACC__))
#define FAULTLINE_DETAIL_LIBCUDACXX_LIMITS 0
#elif __has_include(<cuda/std/limits>)
#define FAULTLINE_DETAIL_LIBCUDACXX_LIMITS 1
#else
#define FAULTLINE_DETAIL_LIBCUDACXX_LIMITS 0
#endif

// Avoid including <cuda/std/limits>: it takes a second to compile, and declares `half` and similar
// names, as every libcu++ header does in CUDA 12. It is enough to declare the template, in
// libcu++'s inline namespace.
#if FAULTLINE_DETAIL_LIBCUDACXX_LIMITS
#if defined(__CUDACC__) && __CUDACC_VER_MAJOR__ == 12 && !defined(_LIBCUDACXX_CUDA_ABI_VERSION)
#define FAULTLINE_DETAIL_LIBCUDACXX_ABI __4
#else
#include <cuda/std/version>
#ifdef _LIBCUDACXX_ABI_NAMESPACE
#define FAULTLINE_DETAIL_LIBCUDACXX_ABI _LIBCUDACXX_ABI_NAMESPACE
#else
#include <cuda/std/limits>
#endif
#endif
#endif

#ifdef FAULTLINE_DETAIL_LIBCUDACXX_ABI
namespace cuda::std {
inline namespace FAULTLINE_DETAIL_LIBCUDACXX_ABI {
template <class T>
class numeric_limits;
}  // namespace FAULTLINE_DETAIL_LIBCUDACXX_ABI
}  // namespace cuda::std
#undef FAULTLINE_DETAIL_LIBCUDACXX_ABI
#endif

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

// The limits of a built-in T, as checked integers.
template <class T, class Limits>
class checked_limits : public Limits {
  // NOLINTBEGIN(readability-redundant-parentheses): they protect the names from macros.
  static constexpr T lowest_value = (Limits::min)();
  static constexpr T highest_value = (Limits::max)();
  // NOLINTEND(readability-redundant-parentheses)

 public:
  static FAULTLINE_INLINE constexpr integer<T>(min)() noexcept { return lowest_value; }
  static FAULTLINE_INLINE constexpr integer<T> lowest() noexcept { return lowest_value; }
  static FAULTLINE_INLINE constexpr integer<T>(max)() noexcept { return highest_value; }
  static FAULTLINE_INLINE constexpr integer<T> epsilon() noexcept { return T{}; }
  static FAULTLINE_INLINE constexpr integer<T> round_error() noexcept { return T{}; }
  static FAULTLINE_INLINE constexpr integer<T> infinity() noexcept { return T{}; }
  static FAULTLINE_INLINE constexpr integer<T> quiet_NaN() noexcept { return T{}; }
  static FAULTLINE_INLINE constexpr integer<T> signaling_NaN() noexcept { return T{}; }
  static FAULTLINE_INLINE constexpr integer<T> denorm_min() noexcept { return T{}; }
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail

// Both libraries forward const and volatile types to these, so those need no specialisation.
#ifndef __CUDACC_RTC__
template <class T>
// NOLINTNEXTLINE(bugprone-std-namespace-modification): the standard allows it for our own type.
struct std::numeric_limits<faultline::detail::integer<T>>
    : faultline::detail::checked_limits<T, std::numeric_limits<T>> {};
#endif

#if FAULTLINE_DETAIL_LIBCUDACXX_LIMITS
template <class T>
class cuda::std::numeric_limits<faultline::detail::integer<T>>
    : public faultline::detail::checked_limits<T, ::cuda::std::numeric_limits<T>> {};
#endif
