// Queries that torch::stable::Tensor has no member for, and the error for a version of it that is
// too old.
#pragma once

#include <torch/csrc/inductor/aoti_torch/c/shim.h>

#include <cstdint>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include <faultline/detail/core/compiler.hpp>
#include <faultline/interop/detail/torch_version.hpp>

namespace faultline::detail {

template <class Tensor, class = void>
inline constexpr bool has_const_data_ptr = false;
template <class Tensor>
inline constexpr bool
    has_const_data_ptr<Tensor, std::void_t<decltype(std::declval<Tensor>().const_data_ptr())>> =
        true;

// Whether Tensor is the torch::stable::Tensor of PyTorch 2.8 and 2.9, which has too few members.
// Later headers define that version too, if TORCH_TARGET_VERSION asks for it.
template <class Tensor, class = void>
inline constexpr bool is_old_stable_tensor = false;
template <class Tensor>
inline constexpr bool is_old_stable_tensor<
    Tensor,
    std::enable_if_t<std::is_same_v<decltype(std::declval<Tensor>().get()), AtenTensorHandle>>> =
    !has_const_data_ptr<Tensor>;

// Fails to compile. It depends only on the tensor's type, so a file gets one error however many
// views it binds.
template <class Tensor>
void refuse_old_stable_tensor() {
#if FAULTLINE_DETAIL_TORCH_AT_LEAST(2, 10)
  static_assert(always_false<Tensor>,
                "faultline: a torch::stable::Tensor needs PyTorch 2.10 or later, and "
                "TORCH_TARGET_VERSION asks for an older one. Raise it to 0x020a000000000000.");
#else
  static_assert(always_false<Tensor>,
                "faultline: a torch::stable::Tensor needs PyTorch 2.10 or later, and these headers "
                "are from " FAULTLINE_DETAIL_TORCH_VERSION
                ". Upgrade PyTorch, or pass an at::Tensor.");
#endif
}

template <class Tensor>
struct stable_abi;

#if FAULTLINE_DETAIL_TORCH_AT_LEAST(2, 10)
// Calls one of the stable ABI's C getters and returns its result. Throws if it fails.
template <class Result>
Result stable_abi_query(AOTITorchError (*getter)(AtenTensorHandle, Result*),
                        AtenTensorHandle tensor) {
  Result result{};
  if (getter(tensor, &result) != AOTI_TORCH_SUCCESS) {
    throw std::runtime_error("faultline: PyTorch could not describe a tensor.");
  }
  return result;
}

template <class Tensor>
struct stable_abi {
  static bool is_strided(const Tensor& tensor) {
    return stable_abi_query(aoti_torch_get_layout, tensor.get()) == aoti_torch_layout_strided();
  }
  static std::int32_t device_type(const Tensor& tensor) {
    return stable_abi_query(aoti_torch_get_device_type, tensor.get());
  }
  static std::int64_t storage_bytes(const Tensor& tensor) {
    return stable_abi_query(aoti_torch_get_storage_size, tensor.get());
  }
};
#endif

}  // namespace faultline::detail
