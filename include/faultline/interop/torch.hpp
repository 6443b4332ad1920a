// Views of PyTorch tensors: at::Tensor, or the stable ABI's torch::stable::Tensor.
//
//   auto x = fl::from_torch<fl::tensor<const float, 3>>(tensor, "x");
//
// at::Tensor needs PyTorch 2.4, and torch::stable::Tensor needs 2.10. Neither class's header is
// included here, so a stable ABI build, which must not include ATen, can use this one.
#pragma once

#include <optional>

#include <faultline/faultline.hpp>
#include <faultline/interop/detail/bind_foreign.hpp>
#include <faultline/interop/detail/torch_version.hpp>

#if FAULTLINE_DETAIL_TORCH_AT_LEAST(2, 4)
#include <faultline/interop/detail/torch_tensor.hpp>
#endif

namespace faultline {
inline namespace FAULTLINE_MODE {

// Makes a View, which is a view type or an fl::ptr, over a tensor that it does not keep alive. In
// every build it throws fl::error if the dtype, rank, layout or device does not suit View. An
// undefined tensor gives an absent view. The options are fl::on_cpu or fl::on_any_device, and
// fl::allow_strides, in either order, or else fl::like_data_ptr.
template <class View, class Tensor, class First = detail::no_option,
          class Second = detail::no_option>
typename detail::binding_target<View>::type from_torch([[maybe_unused]] const Tensor& tensor,
                                                       detail::name_argument name = {},
                                                       First /*option*/ = {},
                                                       Second /*option*/ = {},
                                                       detail::site where = detail::site::here()) {
#if FAULTLINE_DETAIL_TORCH_AT_LEAST(2, 4)
  if constexpr (detail::is_old_stable_tensor<Tensor>) {
    detail::refuse_old_stable_tensor<Tensor>();
  } else if (tensor.defined()) {
    constexpr bool writes = !std::is_const_v<typename detail::binding_target<View>::element_type>;
    using Options = detail::binding_options<First, Second>;
    return detail::bind_foreign<View, Options>(
        detail::describe_torch(tensor, writes, Options::is_like_data_ptr), name, where);
  }
#endif  // An older PyTorch has failed a static_assert, and needs no second error here.
  return detail::bind_absent<View, detail::binding_options<First, Second>>(name, where);
}

// Takes an optional tensor. An empty one gives an absent view, which faults if it is accessed.
template <class View, class Tensor, class First = detail::no_option,
          class Second = detail::no_option>
typename detail::binding_target<View>::type from_torch(const std::optional<Tensor>& tensor,
                                                       detail::name_argument name = {},
                                                       First first = {}, Second second = {},
                                                       detail::site where = detail::site::here()) {
  if (!tensor)
    return detail::bind_absent<View, detail::binding_options<First, Second>>(name, where);
  return faultline::from_torch<View>(*tensor, name, first, second, where);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline
