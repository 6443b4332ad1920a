// How many bits of an element a kernel is sure to change when it writes one.
#pragma once

#include <cstring>

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__) && !defined(__CUDA_ARCH__)
#define FAULTLINE_DETAIL_SEES_MEMBERS 1

template <class T>
struct bytes_of_one {
  unsigned char bytes[sizeof(T)];
};

template <class T>
constexpr bool is_a_constant(const T& /*value*/) {
  return true;
}

// True if T holds no union and no pointer. Only then is a bit cast to T a constant expression.
template <class T, class = void>
inline constexpr bool has_only_numbers = false;
template <class T>
inline constexpr bool has_only_numbers<
    T, stl::enable_if_t<detail::is_a_constant(__builtin_bit_cast(T, bytes_of_one<T>{}))>> = true;

template <class T>
int bits_without_padding() {
  alignas(T) bytes_of_one<T> value;
  std::memset(&value, 0xff, sizeof value);
  __builtin_clear_padding(reinterpret_cast<T*>(&value));
  int bits = 0;
  for (const unsigned char byte : value.bytes) bits += __builtin_popcount(byte);
  return bits;
}
#endif

// A write need not change padding, and may change only one byte of a union, as for an empty
// std::optional. So a struct counts as 8 bits, unless the compiler can show that it holds only
// numbers.
template <class T>
int value_bits() {
  if constexpr (stl::is_array_v<T>) {
    return int{stl::extent_v<T>} * detail::value_bits<stl::remove_extent_t<T>>();
  } else if constexpr (stl::is_scalar_v<T>) {
    return 8 * int{sizeof(T)};
  } else {
#ifdef FAULTLINE_DETAIL_SEES_MEMBERS
    if constexpr (stl::is_trivially_copyable_v<T>) {
      if constexpr (has_only_numbers<T>) return detail::bits_without_padding<T>();
    }
#endif
    return 8;
  }
}

#undef FAULTLINE_DETAIL_SEES_MEMBERS

}  // namespace faultline::detail
