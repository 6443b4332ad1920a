// Parameter types that accept an integer of any type, and keep all of its value.
#pragma once

#include <faultline/detail/core/arithmetic.hpp>
#include <faultline/detail/core/coordinates.hpp>
#include <faultline/detail/core/site.hpp>

namespace faultline::detail {

// Never defined. Overload resolution among these finds the built-in number that a class, such as
// fl::i32 or an integral_constant, converts to.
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
struct promoted<T, stl::void_t<decltype(detail::promote(stl::declval<T>()))>> {
  using type =
      stl::conditional_t<stl::is_arithmetic_v<T>, T, decltype(detail::promote(stl::declval<T>()))>;
};

// builtin_t<T> is the built-in number that T converts to, or T itself if it is one or converts to
// none.
template <class T>
struct builtin : promoted<T> {};
template <class T>
using builtin_t = typename builtin<T>::type;

// stored_t<T> is T as it is laid out in a buffer. That is T itself, except that a checked fl::i32
// or fl::u32, which is a larger class, becomes its int or unsigned.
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

// Converts any integer to int64_t. A valid index keeps its value, and an invalid one stays invalid.
template <class Integer>
FAULTLINE_INLINE constexpr int64_t widen(const Integer& i) {
  static_assert(is_integer<Integer>,
                "faultline: indices, extents and strides are integers. Convert this one yourself, "
                "with the rounding that you mean.");
  if constexpr (!is_integer<Integer>) {
    return 0;
  } else if constexpr (sizeof(builtin_t<Integer>) > sizeof(int64_t)) {
    if (i == static_cast<Integer>(static_cast<int64_t>(i))) return static_cast<int64_t>(i);
    return i > 0 ? int64_max : -int64_max - 1;
  } else {
    return static_cast<int64_t>(static_cast<builtin_t<Integer>>(i));
  }
}

// Whether an index's type fits in an int, in an unsigned, or in neither. A bounds check compares in
// that width, since 32-bit compares are cheaper.
enum class index_width : unsigned char { narrow_signed, narrow_unsigned, wide };

template <class Integer>
inline constexpr index_width narrow_width_of =
    sizeof(Integer) == sizeof(int) && stl::is_unsigned_v<Integer> ? index_width::narrow_unsigned
                                                                  : index_width::narrow_signed;

template <class Integer>
inline constexpr index_width width_of = sizeof(builtin_t<Integer>) > sizeof(int)
                                            ? index_width::wide
                                            : narrow_width_of<builtin_t<Integer>>;

// A parameter that takes an integer of any type, where no source location is needed.
struct any_integer {
  int64_t value;

  template <class Integer>
  FAULTLINE_INLINE constexpr any_integer(Integer i) : value(detail::widen(i)) {}
};

// A parameter that takes an index of any integer type, and captures the caller's source location as
// it converts. operator[] and variadic functions have no other way to get that location.
struct index_with_site {
  int64_t value;
  index_width width;
  site where;

  template <class Integer>
  FAULTLINE_INLINE constexpr index_with_site(Integer i, site caller = site::here())
      : value(detail::widen(i)), width(width_of<Integer>), where(caller) {}
};

// One integer for each dimension as coordinates, with a clear error for the wrong number of them.
template <int Rank, class... Integer>
FAULTLINE_INLINE constexpr coordinates<Rank> indices(const Integer&... i) {
  static_assert(sizeof...(Integer) == Rank,
                "faultline: give one index for each dimension. To fix only the leading ones, "
                "write x[b].");
  if constexpr (sizeof...(Integer) == Rank) {
    return {{detail::widen(i)...}};
  } else {
    return {};
  }
}

// An index for each dimension, and the width that each was given in.
template <int Rank>
struct subscripts {
  coordinates<Rank> values;
  index_width widths[Rank];
};

template <int Rank, class... Integer>
FAULTLINE_INLINE constexpr subscripts<Rank> subscripts_of(const index_with_site& first,
                                                          const Integer&... rest) {
  [[maybe_unused]] const coordinates<Rank> values = detail::indices<Rank>(first.value, rest...);
  if constexpr (1 + sizeof...(Integer) == Rank) {
    return {values, {first.width, width_of<Integer>...}};
  } else {
    return {};
  }
}

// A braced list of integers of any types: {B, T, C}.
template <int Rank>
struct integer_list {
  coordinates<Rank> values{};

  template <class... Integer>
  FAULTLINE_INLINE constexpr integer_list(Integer... i) {
    static_assert(sizeof...(Integer) == Rank,
                  "faultline: give one number in braces for each dimension of the view.");
    if constexpr (sizeof...(Integer) == Rank) values = {{detail::widen(i)...}};
  }
};

}  // namespace faultline::detail
