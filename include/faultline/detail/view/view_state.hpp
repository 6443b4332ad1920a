// The state behind every view and array. view_checks.hpp has their checks.
#pragma once

#include <faultline/detail/pointer/binding_source.hpp>
#include <faultline/detail/view/c_array_mapping.hpp>
#include <faultline/detail/view/offset32_mapping.hpp>
#include <faultline/detail/view/view_faults.hpp>
#include <faultline/options.hpp>

namespace faultline::detail {

template <class Option, class... Options>
inline constexpr bool has_option = (stl::is_same_v<Option, Options> || ...);

// data + offset, marked __restrict__ so that nvcc makes read-only loads through it. It needs a
// function of its own: nvcc ignores __restrict__ on a member, inside `if constexpr`, and on a local
// pointer to which the same function adds no offset.
//
// Use it only for const elements. nvcc would assume that two such references to one writable
// element do not alias.
template <class T, class Offset>
FAULTLINE_INLINE T* read_only_element(T* data, Offset offset) {
  T* __restrict restricted = data;
  return restricted + offset;
}

// Returns `data` in a way that nvcc cannot trace to its source. ptxas removes the extra
// instructions.
//
// nvcc applies the __restrict__ of read_only_element to the whole kernel argument that a pointer
// came from. That is right if the read-only view is that argument. It is wrong if the kernel makes
// the view from part of an argument, and writes another part.
template <class T>
FAULTLINE_INLINE T* hide_provenance(T* data) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 1000
  // The optimiser for these targets sees through the #elif branch. This asm has the cost of hiding
  // the memory space too, so loads through the result are generic.
  asm("mov.b64 %0, %0;" : "+l"(data));
#elif defined(__CUDA_ARCH__)
  int never = 0;
  asm("mov.u32 %0, 0;" : "=r"(never));
  if (never != 0) return nullptr;
#endif
  return data;
}

inline namespace FAULTLINE_MODE {

// The fields that a view has only in a checked build. It is a base class so that it takes no space
// in a release build.
struct checked_fields {
#if FAULTLINE_ANY_CHECK
  binding_info binding_;
  // False for null data. A part of an absent view is absent too, though its address is not null.
  bool present;

  static FAULTLINE_INLINE checked_fields of(const binding_info& binding, bool present = true) {
    return {binding, present};
  }
  FAULTLINE_INLINE binding_info binding() const { return binding_; }
#else
  static constexpr bool present = true;

  static FAULTLINE_INLINE checked_fields of(const binding_info&, bool = true) { return {}; }
  static FAULTLINE_INLINE binding_info binding() { return {}; }
#endif
};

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

// A view's data pointer and mapping, and in a checked build its binding.
template <class T, class Mapping, class... Options>
struct view_state : checked_fields {
  static_assert(Mapping::rank >= 1 && Mapping::rank <= max_rank,
                "faultline: the rank of a view is 1 to 8. Merge dimensions that are contiguous.");
  static_assert((has_option<Options, offset32, read_only, required, overlapping> && ...),
                "faultline: the options are fl::offset32, fl::read_only, fl::required and "
                "fl::overlapping.");
  static_assert(stl::is_const_v<T> || !has_option<read_only, Options...>,
                "faultline: fl::read_only is for const elements. Add const, or remove the option.");

  using element_type = T;
  using index_type = coordinates<Mapping::rank>;
  static constexpr int rank = Mapping::rank;
  static constexpr bool is_read_only = has_option<read_only, Options...>;
  // An fl::required view with null data is always empty, so its bounds checks already refuse every
  // access, and it needs no test for null.
  static constexpr bool is_required = has_option<required, Options...>;
  static constexpr bool is_array =
      stl::is_empty_v<Mapping> || stl::is_same_v<Mapping, array_shape<rank>>;

  T* data;
  stl::conditional_t<has_option<offset32, Options...> && (rank > 1 || Mapping::strided),
                     offset32_mapping<Mapping>, Mapping>
      mapping;

  static FAULTLINE_INLINE constexpr binding_rules rules(bool contiguous = false) {
    return rules_for<T>(has_option<offset32, Options...>,
                        !stl::is_const_v<T> && !has_option<overlapping, Options...>, contiguous,
                        is_required);
  }

  // The data pointer for a new view whose source is a pointer, or a view without fl::read_only.
  static FAULTLINE_INLINE T* data_for_new_view(T* source) {
    if constexpr (is_read_only) {
      return detail::hide_provenance(source);
    } else {
      return source;
    }
  }

  static FAULTLINE_INLINE view_state bind(const binding_source<T>& source, const Mapping& mapping,
                                          name_argument name, const site& where) {
    const binding_info binding = source.binding_for(name, where);
    const view_state state{checked_fields::of(binding, source.present),
                           data_for_new_view(source.data), mapping};
    detail::validate_binding(source.data, source.present, mapping, rules(), source.parent,
                             source.elements_to_end, binding, name, where);
    return state;
  }

  // The view as a fault's report needs it. An array's binding has no element type, so that is added
  // here.
  FAULTLINE_INLINE auto for_report() const {
    binding_info reported = binding();
    if constexpr (is_array) reported.type = type_signature<T>();
    return reported_view<stl::decay_t<decltype(mapping.dynamic())>>{
        reported, present ? detail::as_bytes(data) : nullptr, mapping.dynamic()};
  }

  FAULTLINE_INLINE T* unchecked(const index_type& index) const {
    if constexpr (stl::is_empty_v<Mapping>) {
      return mapping.locate(data, index);
    } else if constexpr (is_read_only) {
      return detail::read_only_element(data, mapping.offset_of(index));
    } else {
      return data + mapping.offset_of(index);
    }
  }

  // The state of the row, of one rank less, that begins at `start`.
  FAULTLINE_INLINE auto row_at(T* start) const {
    const auto inner = mapping.dynamic().template inner<rank - 1>();
    return view_state<T, stl::remove_const_t<decltype(inner)>, Options...>{*this, start, inner};
  }

  // The state of a span of `count` contiguous elements that begins at `first`.
  FAULTLINE_INLINE auto span_at(T* first, int64_t count) const {
    return view_state<T, row_major<1>, Options...>{*this, first, row_major<1>{{{count}}}};
  }

  // The state of a strided part that begins at `corner`, with these extents along the last
  // dimensions.
  template <int Rank>
  FAULTLINE_INLINE auto part_at(T* corner, const coordinates<Rank>& extents) const {
    const auto strides = last_dims<Rank>(any_strides<rank>::from(mapping.dynamic()).strides);
    return view_state<T, any_strides<Rank>, Options...>{*this, corner,
                                                        any_strides<Rank>{extents, strides}};
  }

  // A pointer to element [0, ..., 0], bounded by the lowest and the highest element.
  FAULTLINE_INLINE ptr<T> pointer() const {
    if constexpr (any_check) {
      const memory_span span = mapping.dynamic().span();
      const auto below = static_cast<int64_t>(span.size != 0 ? span.below : 0);
      const auto count = static_cast<int64_t>(span.size != 0 ? span.below + span.above + 1 : 0);
      return detail::make_pointer(data, present, below, count, binding());
    } else {
      return data;
    }
  }
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
