// Views of PyTorch tensors: at::Tensor, or the stable ABI's torch::stable::Tensor.
//
//   auto x = fl::from_torch<fl::tensor<const float, 3>>(tensor, "x");
//
// It includes neither class's header, so it serves builds that may not see ATen.
#pragma once

#include <torch/csrc/inductor/aoti_torch/c/shim.h>
#include <torch/headeronly/core/ScalarType.h>

#include <optional>
#include <stdexcept>

#include <faultline/faultline.hpp>
#include <faultline/interop/detail/bind_foreign.hpp>

namespace faultline {

template <>
inline constexpr const char* dtype_name<c10::Half> = "float16";
template <>
inline constexpr const char* dtype_name<c10::BFloat16> = "bfloat16";
template <>
inline constexpr const char* dtype_name<c10::Float8_e4m3fn> = "float8_e4m3fn";
template <>
inline constexpr const char* dtype_name<c10::Float8_e5m2> = "float8_e5m2";

namespace detail {

inline std::string torch_dtype(c10::ScalarType type) {
  switch (type) {
    case c10::ScalarType::Byte: return "uint8";
    case c10::ScalarType::Char: return "int8";
    case c10::ScalarType::Short: return "int16";
    case c10::ScalarType::Int: return "int32";
    case c10::ScalarType::Long: return "int64";
    case c10::ScalarType::Half: return "float16";
    case c10::ScalarType::Float: return "float32";
    case c10::ScalarType::Double: return "float64";
    case c10::ScalarType::ComplexHalf: return "complex32";
    case c10::ScalarType::ComplexFloat: return "complex64";
    case c10::ScalarType::ComplexDouble: return "complex128";
    default: break;
  }
  std::string name = c10::toString(type);  // Python's name for the others, but for its capitals.
  for (char& c : name) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return name;
}

template <class Tensor, class = void>
inline constexpr bool is_aten = false;
template <class Tensor>
inline constexpr bool is_aten<Tensor, std::void_t<decltype(&Tensor::is_conj)>> = true;

// The answer of one of the stable ABI's C functions.
template <class Result>
Result stable_abi_query(AOTITorchError (*getter)(AtenTensorHandle, Result*),
                        AtenTensorHandle tensor) {
  Result result{};
  if (getter(tensor, &result) != AOTI_TORCH_SUCCESS) {
    throw std::runtime_error("faultline: PyTorch could not describe a tensor.");
  }
  return result;
}

// Why the bytes in a tensor's storage are not its values, or null.
template <class Tensor>
const char* why_torch_unbindable(const Tensor& tensor) {
  constexpr const char* not_dense =
      "It is sparse, nested or opaque, and a view needs strides. Bind its parts, or a dense copy.";
  if constexpr (is_aten<Tensor>) {
    const bool strided = tensor.layout() == decltype(tensor.layout())::Strided;
    if (!strided || tensor.is_nested() || !tensor.has_storage()) return not_dense;
    if (tensor.is_conj()) return "Its conjugation is not in memory yet. Call .resolve_conj().";
    if (tensor.is_neg()) return "Its negation is not in memory yet. Call .resolve_neg().";
    return nullptr;
  } else {
    const bool strided =
        stable_abi_query(aoti_torch_get_layout, tensor.get()) == aoti_torch_layout_strided();
    return strided ? nullptr : not_dense;
  }
}

template <class Tensor>
memory_location torch_location(const Tensor& tensor) {
  if (tensor.is_cuda()) return memory_location::cuda(static_cast<int>(tensor.get_device()));
  if (tensor.is_cpu()) return memory_location::cpu();
  if constexpr (is_aten<Tensor>) {
    return memory_location::other(tensor.device().str());
  } else {
    return memory_location::other(
        "PyTorch device type " +
        std::to_string(stable_abi_query(aoti_torch_get_device_type, tensor.get())));
  }
}

template <class Tensor>
foreign_tensor describe_torch(const Tensor& tensor, bool for_writing) {
  foreign_tensor t;
  t.memory = torch_location(tensor);
  if (const char* reason = why_torch_unbindable(tensor)) {
    t.why_unbindable = reason;
    return t;
  }
  // Asking for a mutable pointer gives a copy-on-write tensor its own memory.
  t.data = for_writing ? tensor.mutable_data_ptr() : tensor.const_data_ptr();
  t.rank = static_cast<int>(tensor.dim());
  t.extents = tensor.sizes().data();
  t.strides = tensor.strides().data();
  t.dtype = torch_dtype(tensor.scalar_type());
  t.element_bits = 8 * static_cast<int64_t>(tensor.element_size());
  if constexpr (is_aten<Tensor>) {
    t.storage = {tensor.storage_offset(), static_cast<int64_t>(tensor.storage().nbytes())};
  } else {
    t.storage = {tensor.storage_offset(),
                 stable_abi_query(aoti_torch_get_storage_size, tensor.get())};
  }
  return t;
}

}  // namespace detail

inline namespace FAULTLINE_MODE {

// A view or a pointer over a tensor, which it does not keep alive. In every build it throws
// fl::error if the tensor does not suit View. An undefined tensor gives an absent view. The
// options are a placement and fl::allow_strides, in either order.
template <class View, class Tensor, class First = detail::no_option,
          class Second = detail::no_option>
typename detail::binding_target<View>::type from_torch(const Tensor& tensor,
                                                       detail::name_argument name = {},
                                                       First /*option*/ = {},
                                                       Second /*option*/ = {},
                                                       detail::site where = detail::site::here()) {
  if (!tensor.defined()) return detail::bind_absent<View>(name, where);
  constexpr bool writes = !std::is_const_v<typename detail::binding_target<View>::element_type>;
  return detail::bind_foreign<View, detail::binding_options<First, Second>>(
      detail::describe_torch(tensor, writes), name, where);
}

// So does an optional that is empty.
template <class View, class Tensor, class First = detail::no_option,
          class Second = detail::no_option>
typename detail::binding_target<View>::type from_torch(const std::optional<Tensor>& tensor,
                                                       detail::name_argument name = {},
                                                       First first = {}, Second second = {},
                                                       detail::site where = detail::site::here()) {
  if (!tensor) return detail::bind_absent<View>(name, where);
  return faultline::from_torch<View>(*tensor, name, first, second, where);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline
