// What an adapter needs to know about the view or pointer type that it is asked to make.
#pragma once

#include <faultline/views.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

template <class View>
struct binding_target {
  static_assert(always_false<View>,
                "faultline: bind a tensor as an fl::tensor, fl::strided, fl::span or fl::ptr.");
};

template <class View, class T, class Mapping, class... Options>
struct view_target {
  using type = View;
  using element_type = T;
  using state_type = view_state<T, Mapping, Options...>;
  static constexpr int rank = Mapping::rank;
  static constexpr bool flat = false;
  static constexpr bool contiguous = !Mapping::strided;
  static constexpr bool has_offset32 = has_option<offset32, Options...>;
  static constexpr bool is_required = has_option<required, Options...>;
  static constexpr bool no_broadcast = !stl::is_const_v<T> && !has_option<overlapping, Options...>;

  static FAULTLINE_INLINE View make(const binding_source<T>& data, const any_strides<rank>& mapping,
                                    name_argument name, const site& where) {
    return View(state_type::bind(data, to_view_mapping(mapping), name, where));
  }

  static broken_layout<any_strides<rank>> broken_constant(const any_strides<rank>& mapping) {
    return first_broken_constant<typename state_type::shape_type, state_type::has_unit_stride>(
        mapping);
  }

  // Makes the view with no checks, for data that the adapter has already validated.
  static View make_unchecked(T* data, const any_strides<rank>& mapping,
                             const binding_info& binding) {
    const checked_fields fields = checked_fields::of(binding, mapping.extents, data != nullptr);
    return View(state_type{fields, data, to_view_mapping(mapping)});
  }

 private:
  static FAULTLINE_INLINE Mapping to_view_mapping(const any_strides<rank>& mapping) {
    if constexpr (Mapping::strided) {
      return mapping;
    } else {
      return {mapping.extents};
    }
  }
};

template <class T, int Rank, class... Options>
struct binding_target<tensor<T, Rank, Options...>>
    : view_target<tensor<T, Rank, Options...>, T, row_major<Rank>, Options...> {};

template <class T, int Rank, class... Options>
struct binding_target<strided<T, Rank, Options...>>
    : view_target<strided<T, Rank, Options...>, T, any_strides<Rank>, Options...> {};

// An fl::ptr accepts a tensor of any rank, and treats it as one flat row.
template <class T>
struct binding_target<ptr<T>> {
  using type = ptr<T>;
  using element_type = T;
  static constexpr int rank = 1;
  static constexpr bool flat = true;
  static constexpr bool contiguous = true;
  static constexpr bool has_offset32 = false;
  static constexpr bool is_required = false;
  static constexpr bool no_broadcast = false;

  // `below` is the number of the row's elements that lie before `data`, as with negative strides.
  static type make_unchecked(T* data, const any_strides<1>& mapping, const binding_info& binding,
                             int64_t below = 0) {
    return detail::make_pointer(data, data != nullptr, below, mapping.extents.at[0], binding);
  }
};

#if !FAULTLINE_ANY_CHECK
template <class T>
struct binding_target<T* __restrict> : binding_target<T*> {};
#endif

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
