// The state behind every view and array. view_checks.hpp has their checks, and parts.hpp makes
// their parts.
#pragma once

#include <faultline/detail/pointer/binding_source.hpp>
#include <faultline/detail/view/c_array_mapping.hpp>
#include <faultline/detail/view/constant_mapping.hpp>
#include <faultline/detail/view/offset32_mapping.hpp>
#include <faultline/detail/view/read_only.hpp>
#include <faultline/detail/view/validate_constants.hpp>
#include <faultline/detail/view/view_fields.hpp>

namespace faultline::detail {

// The form in which a view with these options stores a Mapping.
template <class Mapping, class... Options>
struct stored_mapping {
  using shape_type = typename find_shape<Mapping::rank, Options...>::type;
  using plain = stl::conditional_t<has_option<offset32, Options...> &&
                                       (Mapping::rank > 1 || Mapping::strided),
                                   offset32_mapping<Mapping>, Mapping>;
  using with_constants = constant_mapping<
      Mapping, mapping_constants<Mapping, shape_type, first_dims<Mapping::rank>, Options...>>;
  static constexpr bool has_constants =
      constants<shape_type>::any || has_option<unit_stride, Options...>;

  static_assert(constants<shape_type>::rank == Mapping::rank,
                "faultline: give fl::shape one number for each dimension. Write fl::dynamic for an "
                "extent that is not a constant.");
  using type = stl::conditional_t<has_constants, with_constants, plain>;
};

inline namespace FAULTLINE_MODE {

// The origin of a view that is not a row. Each check takes an origin, and calls its resolve() for
// the view and the index to report. A row reports the view that it came from (see row_origin.hpp),
// and any other view reports itself.
struct no_origin {
  template <class State>
  struct resolved {
    const State& parent;

    template <int Rank>
    static FAULTLINE_INLINE coordinates<Rank> full_index(const coordinates<Rank>& index) {
      return index;
    }
  };

  template <class State>
  static FAULTLINE_INLINE resolved<State> resolve(const State& view) {
    return {view};
  }

  template <class State>
  static FAULTLINE_INLINE auto locate(State view, coordinates<State::rank> index) {
    return view.unchecked(index);
  }
};

template <class T, class Mapping, class... Options>
using fields_of_view = view_fields<T, typename stored_mapping<Mapping, Options...>::type>;

// A view's data pointer and mapping, and in a checked build its binding.
template <class T, class Mapping, class... Options>
struct view_state : fields_of_view<T, Mapping, Options...> {
  static_assert(Mapping::rank >= 1 && Mapping::rank <= max_rank,
                "faultline: the rank of a view is 1 to 8. Merge dimensions that are contiguous.");
  static_assert(((has_option<Options, offset32, read_only, required, overlapping, unit_stride> ||
                  is_shape<Options>) &&
                 ...),
                "faultline: the options are fl::shape, fl::unit_stride, fl::offset32, "
                "fl::read_only, fl::required and fl::overlapping.");
  static_assert((0 + ... + (is_shape<Options> ? 1 : 0)) <= 1,
                "faultline: a view has one fl::shape. Put all of its constants in that.");
  static_assert(Mapping::strided || !has_option<unit_stride, Options...>,
                "faultline: fl::unit_stride is for fl::strided. An fl::tensor has it already.");
  static_assert(stl::is_const_v<T> || !has_option<read_only, Options...>,
                "faultline: fl::read_only is for const elements. Add const, or remove the option.");

  using element_type = T;
  using mapping_type = Mapping;
  using shape_type = typename stored_mapping<Mapping, Options...>::shape_type;
  using index_type = coordinates<Mapping::rank>;
  static constexpr int rank = Mapping::rank;
  static constexpr bool has_unit_stride = has_option<unit_stride, Options...>;
  // An fl::required view with null data is always empty, so its bounds checks already refuse every
  // access. A view whose extents are all constants cannot be empty, even when it is made with {}.
  static constexpr bool needs_null_test =
      !has_option<required, Options...> || constants<shape_type>::dynamic_count == 0;
  static constexpr bool is_array =
      stl::is_empty_v<Mapping> || stl::is_same_v<Mapping, array_shape<rank>>;

  // The state of a part, which keeps every option but those that describe the mapping.
  template <class U, class PartMapping, class Shape = dynamic_shape<PartMapping::rank>,
            bool UnitStride = false>
  using part_type =
      typename with_options<view_state<U, PartMapping>, Shape, UnitStride, Options...>::type;

  view_state() = default;

  // `mapping` is a Mapping, or the form in which another such state stores one.
  template <class GivenMapping>
  FAULTLINE_INLINE view_state(const checked_fields& fields, T* first, const GivenMapping& mapping)
      : fields_of_view<T, Mapping, Options...>(fields, first, mapping) {}

  static FAULTLINE_INLINE constexpr binding_rules rules(bool contiguous = false) {
    return rules_for<T>(has_option<offset32, Options...>,
                        !stl::is_const_v<T> && !has_option<overlapping, Options...>, contiguous,
                        has_option<required, Options...>);
  }

  // The data pointer for a new view whose source is a pointer, or a view without fl::read_only.
  static FAULTLINE_INLINE T* data_for_new_view(T* source) {
    if constexpr (has_option<read_only, Options...>) {
      return detail::unrelated_to_arguments(source);
    } else {
      return source;
    }
  }

  static FAULTLINE_INLINE view_state bind(const binding_source<T>& source, const Mapping& mapping,
                                          name_argument name, const site& where) {
    const binding_info binding = source.binding_for(name, where);
    const view_state state{checked_fields::of(binding, mapping.extents, source.present),
                           data_for_new_view(source.data), mapping};
    detail::validate_binding(source.data, source.present, mapping, rules(), source.parent,
                             source.elements_to_end, binding, name, where);
    detail::validate_constants<shape_type, has_unit_stride>(source.present ? source.data : nullptr,
                                                            mapping, binding, name, where);
    return state;
  }

  // The mapping, with its constants as ordinary numbers.
  FAULTLINE_INLINE auto mapping() const { return this->stored().dynamic(); }

  // The same view, with const added to its elements or removed.
  template <class U>
  FAULTLINE_INLINE view_state<U, Mapping, Options...> as() const {
    return {*this, const_cast<U*>(this->data), this->stored()};
  }

  // The view as a fault's report needs it. An array's binding has no element type, so that is added
  // here.
  FAULTLINE_INLINE auto for_report() const {
    binding_info reported = this->binding();
    if constexpr (is_array) reported.type = type_signature<T>();
    return reported_view<decltype(mapping())>{
        reported, this->is_present() ? detail::as_bytes(this->data) : nullptr, mapping(),
        this->place()};
  }

  FAULTLINE_INLINE T* unchecked(const index_type& index) const {
    if constexpr (stl::is_empty_v<Mapping>) {
      return this->stored().locate(this->data, index);
    } else if constexpr (has_option<read_only, Options...>) {
      return detail::read_only_element(this->data, this->stored().offset_of(index));
    } else {
      return this->data + this->stored().offset_of(index);
    }
  }

  // A pointer to element [0, ..., 0], bounded by the lowest and the highest element. That of a part
  // counts as formed on the line that made the part.
  FAULTLINE_INLINE ptr<T> pointer() const {
#if FAULTLINE_ANY_CHECK
    const memory_span span = mapping().span();
    const auto below = static_cast<int64_t>(span.size != 0 ? span.below : 0);
    const auto count = static_cast<int64_t>(span.size != 0 ? span.below + span.above + 1 : 0);
    auto state =
        pointer_state::at_element(this->data, this->is_present(), below, count, this->binding());
    state.formed_line = this->place_.line;
    state.formed_file = this->place_.file;
    return ptr<T>(state);
#else
    return this->data;
#endif
  }
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
