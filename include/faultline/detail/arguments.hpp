// Parameter types that accept what users write, and remember where they wrote it.
//
// A defaulted `site` is evaluated at the call, so a parameter that converts implicitly learns the
// caller's line even in an operator or a variadic function. nvcc gives the library's line instead
// if the call makes it substitute into an expression, as enable_if_t<condition> does on any
// candidate, even a losing one. So these types accept everything and then static_assert, and
// constraints elsewhere are spelled `typename trait<T>::type`, which is safe.
#pragma once

#include <faultline/detail/arithmetic.hpp>
#include <faultline/detail/mode_guard.hpp>

#ifndef __CUDACC_RTC__
#include <string>
#include <string_view>
#endif

namespace faultline::detail {

struct site {
  const char* file;
  const char* function;
  int line;

  static FAULTLINE_INLINE constexpr site here(const char* file = __builtin_FILE(),
                                              const char* function = __builtin_FUNCTION(),
                                              int line = __builtin_LINE()) {
    return {file, function, line};
  }
};

// The built-in number that a class, such as fl::i32 or an integral_constant, converts to.
FAULTLINE_HOST_DEVICE int promote(int);
FAULTLINE_HOST_DEVICE unsigned promote(unsigned);
FAULTLINE_HOST_DEVICE long promote(long);
FAULTLINE_HOST_DEVICE unsigned long promote(unsigned long);
FAULTLINE_HOST_DEVICE long long promote(long long);
FAULTLINE_HOST_DEVICE unsigned long long promote(unsigned long long);
FAULTLINE_HOST_DEVICE double promote(double);

template <class T, class = void>
struct promoted {
  using type = T;
};
template <class T>
struct promoted<T, stl::void_t<decltype(promote(stl::declval<T>()))>> {
  using type = stl::conditional_t<stl::is_arithmetic_v<T>, T, decltype(promote(stl::declval<T>()))>;
};
template <class T>
struct builtin : promoted<T> {};
template <class T>
using builtin_t = typename builtin<T>::type;

// What a T is in memory. A checked fl::i32 is larger than the int that it stands for.
template <class T>
struct stored {
  using type = T;
};
template <class T>
using stored_t = typename stored<T>::type;

template <class T>
inline constexpr bool is_integer = stl::is_integral_v<builtin_t<T>>;
#if defined(__SIZEOF_INT128__) && !defined(__CUDACC_RTC__)
template <>
inline constexpr bool is_integer<__int128_t> = true;
template <>
inline constexpr bool is_integer<__uint128_t> = true;
#endif

// Any integer as a signed 64-bit one. No valid index is lost and no bad one becomes valid.
template <class I>
FAULTLINE_INLINE constexpr int64_t widen(const I& i) {
  static_assert(is_integer<I>,
                "faultline: indices, extents and strides are integers. Convert this one yourself, "
                "with the rounding that you mean.");
  if constexpr (!is_integer<I>) {
    return 0;
  } else if constexpr (sizeof(builtin_t<I>) > sizeof(int64_t)) {
    if (i == static_cast<I>(static_cast<int64_t>(i))) return static_cast<int64_t>(i);
    return i > 0 ? int64_max : -int64_max - 1;
  } else {
    return static_cast<int64_t>(static_cast<builtin_t<I>>(i));
  }
}

struct any_integer {
  int64_t value;

  template <class I>
  FAULTLINE_INLINE constexpr any_integer(I i) : value(widen(i)) {}
};

struct index_at {
  int64_t value;
  site where;

  template <class I>
  FAULTLINE_INLINE constexpr index_at(I i, site caller = site::here())
      : value(widen(i)), where(caller) {}
};

// One number for each dimension.
template <int Rank>
struct coordinates {
  int64_t at[Rank];
};

template <int Rank, class... I>
FAULTLINE_INLINE constexpr coordinates<Rank> indices(const I&... i) {
  static_assert(sizeof...(I) == Rank,
                "faultline: give one index for each dimension. To fix only the leading ones, "
                "write x[b].");
  if constexpr (sizeof...(I) == Rank) {
    return {{widen(i)...}};
  } else {
    return {};
  }
}

// A braced list of integers of any types: {B, T, C}.
template <int Rank>
struct integer_list {
  coordinates<Rank> values{};

  template <class... I>
  FAULTLINE_INLINE constexpr integer_list(I... i) {
    static_assert(sizeof...(I) == Rank,
                  "faultline: give one number in braces for each dimension of the view.");
    if constexpr (sizeof...(I) == Rank) values = {{widen(i)...}};
  }
};

// A name for a report. In a kernel it must outlive the launch, as a literal does.
struct name_text {
  const char* text = nullptr;
  size_t most = ~size_t{0};  // The name ends here, or at a null character before.

  name_text() = default;
  FAULTLINE_INLINE constexpr name_text(const char* name) : text(name) {}
#ifndef __CUDACC_RTC__
  name_text(std::string_view name) : text(name.data()), most(name.size()) {}
  name_text(const std::string& name) : text(name.data()), most(name.size()) {}
#endif
};

}  // namespace faultline::detail
