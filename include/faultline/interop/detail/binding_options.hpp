// The last two arguments of an adapter: a placement and fl::allow_strides, in either order.
#pragma once

#include <faultline/interop/placement.hpp>
#include <faultline/options.hpp>

namespace faultline::detail {

struct no_option {};

template <class Option>
inline constexpr bool is_placement =
    !stl::is_same_v<Option, allow_strides_t> && !stl::is_same_v<Option, no_option>;

template <class First, class Second>
struct binding_options {
  static_assert(!is_placement<First> || !is_placement<Second>,
                "faultline: a tensor is in one place. Give fl::on_cpu or fl::on_any_device.");

  using placement = stl::conditional_t<
      is_placement<First>, First,
      stl::conditional_t<is_placement<Second>, Second, current_device_placement>>;

  static constexpr bool is_for_host = stl::is_same_v<placement, cpu_placement>;

  static constexpr bool is_like_data_ptr = stl::is_same_v<placement, like_data_ptr_placement>;

  static constexpr bool allow_strides = is_like_data_ptr ||
                                        stl::is_same_v<First, allow_strides_t> ||
                                        stl::is_same_v<Second, allow_strides_t>;
};

}  // namespace faultline::detail
