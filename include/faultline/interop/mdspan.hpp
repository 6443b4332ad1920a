// Conversions to and from cuda::std::mdspan, and an accessor that checks code written on it.
//
//   cuda::std::mdspan<float, Extents, Layout, fl::accessor<float>> m(p, rows, cols);
#pragma once

#include <cuda/std/array>
#include <cuda/std/mdspan>

#include <faultline/faultline.hpp>
#include <faultline/interop/detail/target.hpp>

namespace faultline {
namespace detail {

// The fl::shape of an mdspan's extents.
template <class Extents>
struct shape_of_extents;
template <class Index, size_t... Extent>
struct shape_of_extents<cuda::std::extents<Index, Extent...>> {
  using type =
      shape<(Extent == cuda::std::dynamic_extent ? dynamic : static_cast<int64_t>(Extent))...>;
};

// The mdspan's extents for an fl::shape.
template <class Shape>
struct extents_of_shape;
template <int64_t... Extent>
struct extents_of_shape<shape<Extent...>> {
  using type = cuda::std::extents<int64_t, (Extent == dynamic ? cuda::std::dynamic_extent
                                                              : static_cast<size_t>(Extent))...>;
};

template <int Rank, class... Options>
using mdspan_extents = typename extents_of_shape<typename find_shape<Rank, Options...>::type>::type;

template <int Rank>
FAULTLINE_INLINE cuda::std::array<int64_t, Rank> as_array(const coordinates<Rank>& numbers) {
  cuda::std::array<int64_t, Rank> result{};
  for (int d = 0; d < Rank; ++d) result[d] = numbers.at[d];
  return result;
}

}  // namespace detail

inline namespace FAULTLINE_MODE {

// An mdspan accessor policy whose data handle is an fl::ptr. mdspan passes it the offset and not
// the indices, so it catches an access that leaves the buffer, but not one that runs into the next
// row.
template <class T>
struct accessor {
  using element_type = T;           // The mdspan's element type.
  using reference = T&;             // What an access returns.
  using data_handle_type = ptr<T>;  // A pointer with its bounds and name.
  using offset_policy = accessor;   // A submdspan is checked in the same way.

  // The accessor has no state: the bounds are in the data handle.
  accessor() = default;

  // Converts from an accessor whose elements lack const or volatile.
  template <class U, class = typename detail::if_adds_qualifiers<U, T>::type>
  FAULTLINE_INLINE constexpr accessor(accessor<U> /*other*/) noexcept {}

  // Element i from p. Faults if it is outside p's bounds.
  FAULTLINE_INLINE reference access(const data_handle_type& p, detail::size_t i) const {
#if FAULTLINE_ANY_CHECK
    return p[detail::index_with_site(i, {})];  // mdspan does not pass on its caller's line.
#else
    return p[i];
#endif
  }

  // p + i, with p's bounds. Nothing is checked until it is accessed.
  FAULTLINE_INLINE data_handle_type offset(const data_handle_type& p, detail::size_t i) const {
    return detail::add_offset(p, detail::offset_with_site(i, {}));
  }
};

// Makes a view of an mdspan's elements: an fl::tensor for layout_right, and an fl::strided for any
// other strided layout. Static extents become its fl::shape, and other options go in angle
// brackets. If the mdspan uses fl::accessor, it faults unless the view fits in that pointer, and
// `name` defaults to the pointer's.
template <class... Options, class T, class Extents, class Layout, class Accessor>
FAULTLINE_INLINE auto from_mdspan(const cuda::std::mdspan<T, Extents, Layout, Accessor>& m,
                                  detail::name_argument name = {},
                                  detail::site where = detail::site::here()) {
  static_assert(Layout::template mapping<Extents>::is_always_strided(),
                "faultline: a view needs a strided layout. Use fl::accessor for this one.");
  static_assert(detail::stl::is_same_v<typename Accessor::reference, T&>,
                "faultline: a view would bypass this accessor, which returns no plain reference.");
  constexpr int rank = static_cast<int>(Extents::rank());
  constexpr bool row_major = detail::stl::is_same_v<Layout, cuda::std::layout_right>;
  detail::any_strides<rank> layout{};
  for (int d = 0; d < rank; ++d) {
    layout.extents.at[d] = detail::widen(m.extent(d));
    layout.strides.at[d] = detail::widen(m.stride(d));
  }
  using constants = typename detail::shape_of_extents<Extents>::type;
  constexpr bool adds_shape =
      detail::constants<constants>::any && !(detail::is_shape<Options> || ...);
  using view =
      detail::stl::conditional_t<adds_shape,
                                 detail::view_type<T, rank, !row_major, Options..., constants>,
                                 detail::view_type<T, rank, !row_major, Options...>>;
  return detail::binding_target<view>::make(m.data_handle(), layout, name, where);
}

// Converts a tensor to an mdspan with layout_right and fl::accessor, which keeps its bounds and
// name. The constants of an fl::shape become static extents.
template <class T, int Rank, class... Options>
FAULTLINE_INLINE auto to_mdspan(const tensor<T, Rank, Options...>& x) {
  using extents = detail::mdspan_extents<Rank, Options...>;
  return cuda::std::mdspan<T, extents, cuda::std::layout_right, accessor<T>>(
      x.data(), extents(detail::as_array(indexer_of(x).state.mapping().extents)));
}

// Converts a strided view to an mdspan with layout_stride and fl::accessor. Faults unless the
// strides are positive, as mdspan requires.
template <class T, int Rank, class... Options>
FAULTLINE_INLINE auto to_mdspan(const strided<T, Rank, Options...>& x,
                                [[maybe_unused]] detail::site where = detail::site::here()) {
  detail::any_strides<Rank> layout = indexer_of(x).state.mapping();
  for (int d = 0; d < Rank; ++d) {
    detail::int64_t& stride = layout.strides.at[d];
    // A stride that no access uses may be anything, so give it a legal value.
    if (stride <= 0 && (layout.extents.at[d] == 1 || x.empty())) stride = 1;
    if constexpr (detail::check_bounds) {
      if (stride <= 0) {
        detail::fail_assertion(where, "mdspan needs positive strides, dim, stride", nullptr, d,
                               stride);
      }
    }
  }
  using extents = detail::mdspan_extents<Rank, Options...>;
  const cuda::std::layout_stride::mapping<extents> mapping(
      extents(detail::as_array(layout.extents)), detail::as_array(layout.strides));
  return cuda::std::mdspan<T, extents, cuda::std::layout_stride, accessor<T>>(x.data(), mapping);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline
