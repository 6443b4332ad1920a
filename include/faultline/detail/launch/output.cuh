// What fl::writes_all returns in a checked build.
#pragma once

#include <faultline/detail/launch/arguments.hpp>
#include <faultline/detail/launch/sweep.cuh>
#include <faultline/detail/launch/value_bits.hpp>
#include <faultline/detail/launch/waiting_outputs.hpp>

namespace faultline::detail {
inline namespace FAULTLINE_MODE {

template <class Element>
void describe_elements(output_sweep& sweep, int binding_number) {
  static_assert(!stl::is_const_v<Element>,
                "faultline: fl::writes_all is for an output, and these elements are const.");
  static_assert(!stl::is_polymorphic_v<Element>,
                "faultline: fl::writes_all would overwrite these elements' virtual tables.");
  using Stored = stl::remove_cv_t<char_if_void<Element>>;
  static const fill_pattern pattern =
      runtime::pattern_for(type_signature<Stored>(), alignof(Stored), detail::value_bits<Stored>());
  sweep.pattern = pattern;
  if (stl::is_empty_v<Stored>) sweep.layout.data = nullptr;  // There is nothing to write.
  sweep.binding_number = runtime::retype_binding(binding_number, type_signature<Element>());
}

// A pointer's output runs from where it points to the end of its bounds. If it points before its
// bounds, the output starts at their first element.
template <class T>
void describe_output(marked_output& output, const ptr<T>& p) {
  const pointer_state& state = detail::state_of(p);
  const int64_t first = state.position > 0 ? state.position : 0;
  char* const data = add_elements<T>(state.address, wrapping_sub(first, state.position));
  output.address = state.address;
  output.sweep.first_index = first;
  output.sweep.place = {};
  output.sweep.place.line = state.formed_line;
  output.sweep.place.file = state.formed_file;
  set_flat_layout(output.sweep.layout, state.buffer != nullptr ? data : nullptr, size_of<T>,
                  static_cast<int64_t>(saturating_sub(state.limit, first)));
  detail::describe_elements<T>(output.sweep, state.binding.table_number);
}

template <class View, class = typename View::faultline_view>
void describe_output(marked_output& output, const View& view) {
  using T = typename View::element_type;
  const auto state = indexer_of(view).state;
  output.address = detail::as_bytes(state.data);
  output.sweep.first_index = 0;
  output.sweep.place = state.place();
  detail::set_view_layout(output.sweep.layout, state);
  detail::describe_elements<T>(output.sweep, state.binding().table_number);
}

// Whether a To can carry a mark into a struct.
template <class To, bool = is_checked_pointer<To> || is_view<To>>
inline constexpr bool carries_mark = false;
template <class To>
inline constexpr bool carries_mark<To, true> = !stl::is_const_v<typename To::element_type>;

template <class T, class = void>
inline constexpr bool can_be_output = false;
template <class T>
inline constexpr bool can_be_output<T, decltype(detail::describe_output(
                                           stl::declval<marked_output&>(), stl::declval<T&>()))> =
    true;

// A marked pointer also converts to a raw one, as it does in a release build. So a kernel that has
// not been ported can have its output checked.
template <class Bound, class To>
inline constexpr bool unwraps_to = false;
template <class T, class U>
inline constexpr bool unwraps_to<ptr<T>, U*> = stl::is_convertible_v<T*, U*>;

template <class Bound, class To>
struct if_passes_as
    : stl::enable_if<stl::is_convertible_v<const Bound&, To> || unwraps_to<Bound, To>> {};

// Converts to the kernel's parameter, and adds itself to waiting_outputs as it does. The members
// that use that list are inlined, so that they see the list of their caller's library.
//
// The result may also go into a struct that outlives this object. So the runtime keeps a copy of
// the mark (host/kept_outputs.hpp), whose number the result has in its tag.
template <class Bound>
class output {
 public:
  output(const Bound& bound, const void* sweep_kernel, const site& where)
      : bound_(bound), sweep_kernel_(sweep_kernel), where_(where) {}
  // For `wanted ? fl::writes_all(y) : nullptr`.
  output(decltype(nullptr) null) : output(Bound(null), nullptr, {}) {}
  output(const output& other) : output(other.bound_, other.sweep_kernel_, other.where_) {}
  output& operator=(const output&) = delete;
  __forceinline__ ~output() { stop_waiting(); }

  template <class To, class = typename if_passes_as<Bound, To>::type>
  __forceinline__ operator To() const& {
    return convert<To>(/*is_temporary=*/false);
  }
  template <class To, class = typename if_passes_as<Bound, To>::type>
  __forceinline__ operator To() && {
    return convert<To>(/*is_temporary=*/true);
  }

 private:
  template <class To>
  __forceinline__ To convert(bool is_temporary) const {
    if (check_values && sweep_kernel_ != nullptr) {
      stop_waiting();
      detail::describe_output(mark_, bound_);
      mark_.sweep_kernel = sweep_kernel_;
      mark_.is_temporary = is_temporary;
      mark_.kept_number = carries_mark<To> ? runtime::keep_output(mark_, where_) : 0;
#ifndef __clang_analyzer__  // It cannot see the mark leave the list, and would warn the user.
      waiting_outputs::of_this_thread().add(mark_);
#endif
    }
    if constexpr (unwraps_to<Bound, To>) {
      return detail::state_of(bound_).template unchecked<typename Bound::element_type>();
    } else if constexpr (carries_mark<To>) {
      To result = bound_;
      binding_info& binding = binding_in(result);
      set_tag(binding, tag_of(binding).with_output_number(mark_.kept_number));
      return result;
    } else {
      return bound_;
    }
  }

  __forceinline__ void stop_waiting() const {
    if (mark_.number == 0) return;
    waiting_outputs::of_this_thread().remove(mark_);
    if (mark_.kept_number == 0) runtime::warn_of_unlaunched_output(mark_, where_);
  }

  Bound bound_;
  const void* sweep_kernel_;
  site where_;
  mutable waiting_output mark_{};
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
