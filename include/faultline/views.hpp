// Views, which check each dimension and so see an overrun into the next row.
//
//   fl::tensor<const float, 3> x(data, {B, T, C}, "x");
//   float value = x(b, t, c);
//
// `data` is a raw pointer or an fl::ptr. From an fl::ptr the view checks that it fits, and takes
// the pointer's name if given none. Null data makes an absent view, legal until it is accessed.
//
// A checked build faults on a negative or huge extent, a misaligned base, or a view that does not
// fit in its pointer. On the host a fault throws fl::error, and there even a release build refuses
// an fl::offset32 view whose offsets do not fit in an int, and one that differs from the constants
// of its options. detail/view/view_base.hpp has the members that all views share.
#pragma once

#include <faultline/detail/view/row.hpp>
#include <faultline/options.hpp>
#include <faultline/pointer.hpp>

namespace faultline {
inline namespace FAULTLINE_MODE {

// A view of contiguous, row-major data with `Rank` dimensions. It does not own the data, and checks
// each index against its extent. options.hpp has the Options.
template <class T, int Rank, class... Options>
class tensor : public detail::view_base<T, detail::row_major<Rank>, Options...> {
  using base = detail::view_base<T, detail::row_major<Rank>, Options...>;
  using state_type = detail::view_state<T, detail::row_major<Rank>, Options...>;

 public:
  // Uninitialised, as a pointer is. `tensor<T, Rank> x{}` is absent and empty.
  tensor() = default;

  // For Faultline's own use: wraps a state that has already been validated.
  FAULTLINE_INLINE explicit tensor(const state_type& given) : base(given) {}

  // Binds `data`, a raw pointer or an fl::ptr, with one extent for each dimension, in braces.
  // Reports call the view `name`. Faults on a bad extent, misaligned data, or a view that does not
  // fit in its fl::ptr.
  FAULTLINE_INLINE tensor(detail::binding_source<T> data, detail::integer_list<Rank> extents,
                          detail::name_argument name = {},
                          detail::site where = detail::site::here())
      : base(state_type::bind(data, {extents.values}, name, where)) {}

  // Binds the elements of a cuda::std::span or a std::span, as a view of rank 1.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
  template <template <class, detail::size_t> class Span, class U, detail::size_t Extent>
  FAULTLINE_INLINE tensor(const Span<U, Extent>& other, detail::name_argument name = {},
                          detail::site where = detail::site::here())
      : tensor(other.data(), other.size(), name, where) {}

  // Converts from a tensor that lacks const or has other options. Faults if it does not meet the
  // new options.
  template <class U, class... Others, class = typename detail::if_adds_qualifiers<U, T>::type>
  FAULTLINE_INLINE tensor(const tensor<U, Rank, Others...>& other,
                          detail::site where = detail::site::here())
      : base(base::convert(indexer_of(other).state, indexer_of(other).state.mapping(), where)) {}

  // Converts from a strided view. Faults unless its strides are contiguous and row-major.
  template <class U, class... Others>
  FAULTLINE_INLINE explicit tensor(const strided<U, Rank, Others...>& other,
                                   detail::site where = detail::site::here())
      : base(base::convert(indexer_of(other).state, {indexer_of(other).state.mapping().extents},
                           where)) {}

  // Copies the view, and none of its elements.
  tensor(const tensor&) = default;

  // Makes this variable a view of the other's elements.
  tensor& operator=(const tensor&) & = default;

  // Never usable: it is here for its static_assert message.
  template <class Other>  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  FAULTLINE_INLINE void operator=(const Other& /*other*/) const&& {
    detail::explain_assignment_to_temporary<Other>();
  }

  // Elements [first, first + count) of a span. Faults unless they are all inside it.
  FAULTLINE_INLINE auto subspan(detail::index_with_site first, detail::any_integer count) const {
    static_assert(Rank == 1, "faultline: subspan is for spans. Use subview(dim, first, count).");
    return detail::view_of_state(
        detail::slice_of(this->state(), first.value, count.value, first.where));
  }

  // An iterator to the first element of a span, with the span's bounds.
  FAULTLINE_INLINE ptr<T> begin() const {
    static_assert(Rank == 1, "faultline: only a span is a range. Loop over x[i], or reshape it.");
    return this->data();
  }

  // An iterator just past the last element of a span.
  FAULTLINE_INLINE ptr<T> end() const { return detail::add_offset(begin(), {this->size(), {}}); }

  // A pointer to element n of a span, with the span's bounds. Nothing is checked until it is
  // accessed.
  FAULTLINE_INLINE ptr<T> operator+(detail::offset_with_site n) const {
    static_assert(Rank == 1, "faultline: write x[i] + j, or x.data() + n.");
    return detail::add_offset(this->data(), n);
  }
};

// A view with a stride for each of its `Rank` dimensions. Strides count elements, and may be zero
// or negative. It does not own the data, and checks each index against its extent. options.hpp has
// the Options.
template <class T, int Rank, class... Options>
class strided : public detail::view_base<T, detail::any_strides<Rank>, Options...> {
  using mapping_type = detail::any_strides<Rank>;
  using base = detail::view_base<T, mapping_type, Options...>;
  using state_type = detail::view_state<T, mapping_type, Options...>;

 public:
  // Uninitialised, as a pointer is. `strided<T, Rank> x{}` is absent and empty.
  strided() = default;

  // For Faultline's own use: wraps a state that has already been validated.
  FAULTLINE_INLINE explicit strided(const state_type& given) : base(given) {}

  // Binds `data`, which points to element [0, ..., 0], with one extent and one stride for each
  // dimension, in braces. It faults where fl::tensor does, and also if a stride of 0 makes writable
  // elements share an address, unless fl::overlapping is given.
  FAULTLINE_INLINE strided(detail::binding_source<T> data, detail::integer_list<Rank> extents,
                           detail::integer_list<Rank> strides, detail::name_argument name = {},
                           detail::site where = detail::site::here())
      : base(state_type::bind(data, {extents.values, strides.values}, name, where)) {}

  // Converts from a strided view or a tensor, and may add const or change the options. Faults if
  // the view does not meet the new options.
  template <class U, class... Others, class = typename detail::if_adds_qualifiers<U, T>::type>
  FAULTLINE_INLINE strided(const strided<U, Rank, Others...>& other,
                           detail::site where = detail::site::here())
      : base(base::convert(indexer_of(other).state, indexer_of(other).state.mapping(), where)) {}

  template <class U, class... Others, class = typename detail::if_adds_qualifiers<U, T>::type>
  FAULTLINE_INLINE strided(const tensor<U, Rank, Others...>& other,
                           detail::site where = detail::site::here())
      : base(base::convert(indexer_of(other).state,
                           mapping_type::from(indexer_of(other).state.mapping()), where)) {}

  // Copies the view, and none of its elements.
  strided(const strided&) = default;

  // Makes this variable a view of the other's elements.
  strided& operator=(const strided&) & = default;

  // Never usable: it is here for its static_assert message.
  template <class Other>  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  FAULTLINE_INLINE void operator=(const Other& /*other*/) const&& {
    detail::explain_assignment_to_temporary<Other>();
  }

  // Never usable: it is here for its static_assert message.
  FAULTLINE_INLINE ptr<T> begin() const {
    static_assert(detail::always_false<T>,
                  "faultline: an fl::strided may have gaps, so it is no range. Loop over x[i], or "
                  "take a row of a view that has fl::unit_stride.");
    return this->data();
  }

  // Never usable, as begin() is not.
  FAULTLINE_INLINE ptr<T> end() const { return begin(); }

  // Never usable: it is here for its static_assert message.
  template <class U, class... Others>
  FAULTLINE_INLINE operator tensor<U, Rank, Others...>() const {
    static_assert(detail::always_false<U>,
                  "faultline: an fl::strided is not an fl::tensor, which is contiguous. Take an "
                  "fl::strided here, or convert it explicitly: fl::tensor<T, Rank>(view).");
    return {};
  }
};

// A contiguous view of rank 1: fl::span<float>(data, count, "name").
template <class T, class... Options>
using span = tensor<T, 1, Options...>;

// A pointer to U at the start of a contiguous view, whose bounds are the whole view. See fl::cast
// of a pointer.
template <class U, class T, int Rank, class... Options>
FAULTLINE_INLINE auto cast(const tensor<T, Rank, Options...>& view) {
  return faultline::cast<U>(view.data());
}

// A pointer to U at the start of a contiguous row of rank 1, such as x[i], whose bounds are that
// row.
template <class U, class State, int Fixed>
FAULTLINE_INLINE auto cast(const detail::row<State, Fixed>& row) {
  return faultline::cast<U>(row.data_with_place());
}

// Never usable: it is here for its static_assert message.
template <class U, class T, int Rank, class... Options>
FAULTLINE_INLINE auto cast(const strided<T, Rank, Options...>& view) {
  static_assert(detail::always_false<U>,
                "faultline: an fl::strided may have gaps. Use fl::vectors, or cast its data().");
  return faultline::cast<U>(view.data());
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline

#include <faultline/detail/runtime/unless_separate.hpp>
