// The state behind every view and array, and their checks.
#pragma once

#include <faultline/detail/pointer/binding_source.hpp>
#include <faultline/detail/view/c_array_mapping.hpp>
#include <faultline/detail/view/offset32_mapping.hpp>
#include <faultline/detail/view/view_faults.hpp>
#include <faultline/options.hpp>

namespace faultline::detail {

template <class Option, class... Options>
inline constexpr bool has_option = (stl::is_same_v<Option, Options> || ...);

// nvcc ignores __restrict__ on a member and inside `if constexpr`, but honours it on this local.
// It is for const elements alone: nvcc would take two such references to one writable element for
// references to two.
template <class T, class Mapping>
FAULTLINE_INLINE T* locate(T* data, const Mapping& mapping, const coordinates<Mapping::rank>& index,
                           stl::true_type /*read_only*/) {
  T* __restrict restricted = data;
  return mapping.locate(restricted, index);
}

template <class T, class Mapping>
FAULTLINE_INLINE T* locate(T* data, const Mapping& mapping, const coordinates<Mapping::rank>& index,
                           stl::false_type /*read_only*/) {
  return mapping.locate(data, index);
}

inline namespace FAULTLINE_MODE {

// What only a checked view stores. As a base class, it takes no space in a release build.
struct checked_fields {
#if FAULTLINE_ANY_CHECK
  binding_info binding_;
  bool present;  // A part of an absent view is absent too, though its address is not null.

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

// Each check takes an origin, whose place_of gives the view and the index that a report is about.
// This is that of a view which is no row, and so is reported as itself. See row_origin.hpp.
struct no_origin {
  template <class State>
  struct place {
    const State& parent;

    template <int Rank>
    static FAULTLINE_INLINE coordinates<Rank> full_index(const coordinates<Rank>& index) {
      return index;
    }
  };

  template <class State>
  static FAULTLINE_INLINE place<State> place_of(const State& view) {
    return {view};
  }

  template <class State>
  static FAULTLINE_INLINE auto locate(const State& view, const coordinates<State::rank>& index) {
    return view.unchecked(index);
  }
};

template <class T, class Mapping, class... Options>
struct view_state : checked_fields {
  static_assert(Mapping::rank >= 1 && Mapping::rank <= max_rank,
                "faultline: the rank of a view is 1 to 8. Merge dimensions that are contiguous.");
  static_assert((has_option<Options, offset32, read_only, overlapping> && ...),
                "faultline: the options are fl::offset32, fl::read_only and fl::overlapping.");
  static_assert(stl::is_const_v<T> || !has_option<read_only, Options...>,
                "faultline: fl::read_only is for const elements. Add const, or remove the option.");

  using element_type = T;
  using index_type = coordinates<Mapping::rank>;
  static constexpr int rank = Mapping::rank;
  static constexpr bool is_array =
      stl::is_empty_v<Mapping> || stl::is_same_v<Mapping, array_shape<rank>>;

  T* data;
  stl::conditional_t<has_option<offset32, Options...> && (rank > 1 || Mapping::strided),
                     offset32_mapping<Mapping>, Mapping>
      mapping;

  static FAULTLINE_INLINE constexpr binding_rules rules(bool contiguous = false) {
    return rules_for<T>(has_option<offset32, Options...>,
                        !stl::is_const_v<T> && !has_option<overlapping, Options...>, contiguous);
  }

  static FAULTLINE_INLINE view_state bind(const binding_source<T>& source, const Mapping& mapping,
                                          name_argument name, const site& where) {
    const binding_info binding = source.binding_for(name, where);
    const view_state state{checked_fields::of(binding, source.present), source.data, mapping};
    detail::validate_binding(source.data, source.present, mapping, rules(), source.parent, binding,
                             name, where);
    return state;
  }

  FAULTLINE_INLINE auto for_report() const {
    binding_info reported = binding();
    if constexpr (is_array) reported.type = type_signature<T>();
    return reported_view<stl::decay_t<decltype(mapping.dynamic())>>{
        reported, present ? detail::as_bytes(data) : nullptr, mapping.dynamic()};
  }

  FAULTLINE_INLINE T* unchecked(const index_type& index) const {
    using is_read_only = stl::bool_constant<has_option<read_only, Options...>>;
    return detail::locate(data, mapping, index, is_read_only{});
  }

  // The view of one rank less that begins at `start`.
  FAULTLINE_INLINE auto row_at(T* start) const {
    const auto inner = mapping.dynamic().template inner<rank - 1>();
    return view_state<T, stl::remove_const_t<decltype(inner)>, Options...>{*this, start, inner};
  }

  FAULTLINE_INLINE bool is_aligned_at(const index_type& index, uint32_t alignment) const {
    const auto& shape = mapping.dynamic();
    uint32_t offset = 0;
    each_dim<rank>([&](int d) {
      offset += static_cast<uint32_t>(index.at[d]) * static_cast<uint32_t>(shape.stride(d));
    });
    auto base = static_cast<uint32_t>(detail::address_of(data));
#ifdef __CUDA_ARCH__
    // nvcc knows the alignment of a shared array only from its address within shared memory.
    if (is_array && __isShared(detail::as_bytes(data))) {
      base = static_cast<uint32_t>(__cvta_generic_to_shared(detail::as_bytes(data)));
    }
#endif
    return is_element_aligned<T>(base, offset, alignment);
  }

  // Checks an access to a Vector at `index`: all of it is inside the row, and it is aligned.
  template <class Vector, access_kind Access, class Origin>
  FAULTLINE_INLINE T* access(const index_type& index, const Origin& origin,
                             const site& where) const {
    if constexpr (check_bounds || check_alignment) {
      constexpr int64_t count = size_of<Vector> / size_of<T>;
      const auto& shape = mapping.dynamic();
      bool in_bounds = true;
      if constexpr (check_bounds) {
        in_bounds = present;
        each_dim<rank - 1>([&](int d) { in_bounds &= inside(index.at[d], shape.extents.at[d]); });
        in_bounds &= covers(shape.extents.at[rank - 1], index.at[rank - 1], count);
        in_bounds &= count == 1 || shape.stride(rank - 1) == 1;
      }
      bool good = in_bounds;
      // The base was aligned for T when it was bound.
      if constexpr (check_alignment && alignof(Vector) > alignof(T)) {
        const auto place = origin.place_of(*this);
        good &= place.parent.is_aligned_at(place.full_index(index), alignof(Vector));
      }
      if (!good) {
        const auto place = origin.place_of(*this);
        const auto view = place.parent.for_report();
        const fault_kind kind = view.kind_of_access_fault(in_bounds);
        if constexpr (count == 1) {
          fail_view<T, check_type::view_access, Access, alignof(Vector)>(where, view, kind,
                                                                         place.full_index(index));
        } else {
          fail_view<T, check_type::view_access, Access, alignof(Vector)>(
              where, view, kind, place.full_index(index), coordinates<1>{{count}});
        }
      }
    }
    return origin.locate(*this, index);
  }

  // Checks `counts` elements along each dimension from `first`. An empty tile may be anywhere.
  template <size_t Alignment, class Origin>
  FAULTLINE_INLINE void check_tile(const index_type& first, const index_type& counts,
                                   [[maybe_unused]] const Origin& origin, const site& where) const {
    [[maybe_unused]] constexpr uint32_t alignment = required_alignment<T, Alignment>();
    if constexpr (check_bounds || check_alignment) {
      const auto& shape = mapping.dynamic();
      bool empty = false;
      bool within = present;
      each_dim<rank>([&](int d) {
        empty |= counts.at[d] == 0;
        within &= covers(shape.extents.at[d], first.at[d], counts.at[d]);
      });
      const bool in_bounds = !check_bounds || within;
      bool good = in_bounds;
      const auto place = origin.place_of(*this);
      good &= !check_alignment || place.parent.is_aligned_at(place.full_index(first), alignment);
      if (!good && !empty) {
        const auto view = place.parent.for_report();
        fail_view<T, check_type::view_access, access_through<T>, alignment>(
            where, view, view.kind_of_access_fault(in_bounds), place.full_index(first), counts);
      }
    }
  }

  // Checks the index of x[i]. Any row of an absent view is absent, and legal until it is accessed.
  template <class Origin>
  FAULTLINE_INLINE void check_row([[maybe_unused]] int64_t i, [[maybe_unused]] const Origin& origin,
                                  [[maybe_unused]] const site& where) const {
    if constexpr (check_bounds) {
      if (inside(i, mapping.dynamic().extents.at[0]) || !present) return;
      const auto place = origin.place_of(*this);
      fail_view<T, check_type::view_range, access_through<T>, 1>(
          where, place.parent.for_report(), fault_kind::out_of_bounds,
          place.full_index(coordinates<1>{{i}}));
    }
  }

  // Checks that the view has dimension `dim`, and returns it.
  FAULTLINE_INLINE int checked_dim([[maybe_unused]] const index_at& dim) const {
    if constexpr (check_bounds) {
      if (!inside(dim.value, rank)) fail_dimension(dim.where, for_report(), dim.value);
    }
    return static_cast<int>(dim.value);
  }

  // Checks [first, first + count) along one dimension, and returns the address of its first
  // element. An absent view has every range, as an absent pointer does.
  FAULTLINE_INLINE T* start_of_range(int dim, int64_t first, [[maybe_unused]] int64_t count,
                                     [[maybe_unused]] const site& where) const {
    index_type index{};
    for (int d = 0; d < rank; ++d) index.at[d] = d == dim ? first : 0;
    if constexpr (check_bounds) {
      if (count != 0 && !covers(mapping.extents.at[dim], first, count) && (present || count < 0)) {
        index_type counts = mapping.extents;
        for (int d = 0; d < rank; ++d) counts.at[d] = d == dim ? count : counts.at[d];
        fail_view<T, check_type::view_range, access_kind::unknown, 1>(
            where, for_report(), fault_kind::out_of_bounds, index, counts);
      }
    }
    return unchecked(index);
  }

  // A pointer to element [0, ..., 0], bounded by the lowest and the highest element.
  FAULTLINE_INLINE ptr<T> pointer() const {
    if constexpr (any_check) {
      const reach span = mapping.dynamic().get_reach();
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
