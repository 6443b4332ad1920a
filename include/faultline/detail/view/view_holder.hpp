// The base class of every view. It holds the state, and on the host of a checked build writes the
// tag by which a launch finds the view inside a struct.
#pragma once

#include <faultline/detail/fault/member_tag.hpp>
#include <faultline/detail/view/view_state.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

template <class State>
FAULTLINE_INLINE void set_view_layout(element_layout& layout, const State& view) {
  const auto mapping = view.mapping();
  layout.data = view.is_present() ? detail::as_bytes(view.data) : nullptr;
  layout.element_size = size_of<typename State::element_type>;
  layout.rank = State::rank;
  for (int d = 0; d < State::rank; ++d) {
    layout.extents[d] = mapping.extents.at[d];
    layout.strides[d] = mapping.stride(d);
  }
}

template <class State>
class view_holder {
#if FAULTLINE_ANY_CHECK
  friend FAULTLINE_INLINE binding_info& binding_in(const view_holder& view) {
    return const_cast<binding_info&>(view.state_.binding_);
  }
#endif

 protected:
  view_holder() = default;
  FAULTLINE_INLINE explicit view_holder(const State& state) : state_(state) {
#if FAULTLINE_ANY_CHECK && !defined(__CUDA_ARCH__)
    static constexpr view_type_facts type{sizeof(State), read_layout};
    set_view_type(state_.binding_, &type);
    set_tag(state_.binding_, member_tag::of(member_tag::kind::view, checksum_of(state)));
#endif
  }

  State state_;  // In a checked build, it starts with the binding.

#if FAULTLINE_ANY_CHECK && !defined(__CUDA_ARCH__)
 private:
  static uint64_t checksum_of(const State& state) {
    const auto mapping = state.mapping();
    uint64_t sum = add_to_checksum(static_cast<uint32_t>(state.binding_.table_number),
                                   state.is_present() ? detail::address_of(state.data) : 0);
    for (int d = 0; d < State::rank; ++d) {
      sum = add_to_checksum(sum, static_cast<uint64_t>(mapping.extents.at[d]));
      sum = add_to_checksum(sum, static_cast<uint64_t>(mapping.factors().at[d]));
    }
    return sum;
  }

  static bool read_layout(const void* bytes, element_layout& layout) {
    State state;
    __builtin_memcpy(static_cast<void*>(&state), bytes, sizeof state);
    detail::set_view_layout(layout, state);
    return tag_of(state.binding_).has_checksum(checksum_of(state));
  }
#endif
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
