// The dtype that a PyTorch or DLPack tensor must have to be bound with a given element type.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <faultline/detail/core/compiler.hpp>

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's types, without the cost of their headers.
struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
// NOLINTEND(bugprone-reserved-identifier)

namespace faultline {

// The dtype that elements of the class T have, as PyTorch spells it in Python. Specialise it to
// bind tensors with a class of your own:
//
//   template <>
//   inline constexpr const char* fl::dtype_name<cutlass::half_t> = "float16";
template <class T>
inline constexpr const char* dtype_name = "";

template <>
inline constexpr const char* dtype_name<__half> = "float16";
template <>
inline constexpr const char* dtype_name<__nv_bfloat16> = "bfloat16";
template <>
inline constexpr const char* dtype_name<__nv_fp8_e4m3> = "float8_e4m3fn";
template <>
inline constexpr const char* dtype_name<__nv_fp8_e5m2> = "float8_e5m2";

namespace detail {

// The dtype of a vector of `lanes` scalars, such as "float32x4".
inline std::string vector_dtype(const std::string& scalar, std::size_t lanes) {
  return lanes == 1 ? scalar : scalar + 'x' + std::to_string(lanes);
}

template <class T, class = void>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<T, std::void_t<decltype(std::declval<T>().imag())>> = true;

// Whether T is a vector type such as float4 or __half2: it has members x and y of one type.
template <class T, class = void>
inline constexpr bool is_vector = false;
template <class T>
inline constexpr bool is_vector<T, std::void_t<decltype(T::x), decltype(T::y)>> =
    std::is_same_v<decltype(T::x), decltype(T::y)>;

template <class T>
std::string dtype_of() {
  [[maybe_unused]] const auto sized = [](const char* family) {
    return family + std::to_string(8 * sizeof(T));
  };
  if constexpr (!std::string_view(dtype_name<T>).empty()) {
    return dtype_name<T>;
  } else if constexpr (std::is_same_v<T, bool>) {
    return "bool";
  } else if constexpr (std::is_floating_point_v<T>) {
    return sized("float");
  } else if constexpr (std::is_integral_v<T>) {
    return sized(std::is_signed_v<T> ? "int" : "uint");
  } else if constexpr (is_complex<T>) {
    return sized("complex");
  } else if constexpr (is_vector<T>) {
    return vector_dtype(dtype_of<decltype(T::x)>(), sizeof(T) / sizeof(T::x));
  } else {
    static_assert(always_false<T>,
                  "faultline: this element type has no dtype. Specialise fl::dtype_name for it, or "
                  "bind an fl::ptr<void> and convert that with fl::cast.");
    return {};
  }
}

}  // namespace detail
}  // namespace faultline
