// numeric_limits of the checked integers, in std and cuda::std. Without these, max() would be 0.
#pragma once

#include <faultline/detail/integer/checked_integer.hpp>

// The user may have macros with these names. NVRTC has neither the pragma nor <limits>.
#ifndef __CUDACC_RTC__
#pragma push_macro("min")
#pragma push_macro("max")
#pragma push_macro("swap")
#undef min
#undef max
#undef swap
#include <limits>
#endif

// cuda::std::numeric_limits must be specialised before any use, and libcu++ may be included after
// this header. So the template is declared here, and with it the namespace `cuda`. A plain C++ file
// is spared that where it may mean cv::cuda or at::cuda by the name.
#if defined(__CUDACC__) || defined(CCCL_VERSION) || defined(_LIBCUDACXX_CUDA_API_VERSION) || \
    !(__has_include(<opencv2/core/cuda.hpp>) || __has_include(<ATen/ATen.h>))
#if __has_include(<cuda/std/limits>)
#define FAULTLINE_DETAIL_LIBCUDACXX_LIMITS 1
#include <cuda/std/version>
// Its own header adds most of a second to each file. That is avoided only in those releases of
// libcu++ whose inline namespace we know how to name.
#if defined(_LIBCUDACXX_ABI_NAMESPACE) && defined(CCCL_MAJOR_VERSION) && CCCL_MAJOR_VERSION <= 3
namespace cuda::std {
inline namespace _LIBCUDACXX_ABI_NAMESPACE {
template <class>
class numeric_limits;
}  // namespace _LIBCUDACXX_ABI_NAMESPACE
}  // namespace cuda::std
#else
#include <cuda/std/limits>
#endif
#endif
#endif

#ifndef __CUDACC_RTC__
#pragma pop_macro("swap")
#pragma pop_macro("max")
#pragma pop_macro("min")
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

#ifdef FAULTLINE_DETAIL_LIBCUDACXX_LIMITS
template <class T>
class cuda::std::numeric_limits<faultline::detail::integer<T>>
    : public faultline::detail::checked_limits<T, ::cuda::std::numeric_limits<T>> {};
#endif
