// Views, which check each dimension and so see an overrun into the next row.
//
//   fl::tensor<const float, 3> x(data, {B, T, C}, "x");
//   float value = x(b, t, c);
//
// `data` is a raw pointer or an fl::ptr. From an fl::ptr the view checks that it fits, and takes
// the pointer's name if given none. Null data makes an absent view, legal until it is accessed.
//
// A checked build faults on a negative or huge extent, a misaligned base, or a view that does not
// fit in its pointer. A fault on the host throws fl::error, as an fl::offset32 view that reaches
// too far does there in every build. detail/view/view_base.hpp has the members that all views
// share.
#pragma once

#include <faultline/detail/view/row.hpp>
#include <faultline/options.hpp>
#include <faultline/pointer.hpp>

namespace faultline {
inline namespace FAULTLINE_MODE {

// A row-major view.
template <class T, int Rank, class... Options>
class tensor : public detail::view_base<T, detail::row_major<Rank>, Options...> {
  using base = detail::view_base<T, detail::row_major<Rank>, Options...>;
  using state_type = detail::view_state<T, detail::row_major<Rank>, Options...>;

 public:
  // Uninitialised, as a pointer is. `tensor<T, Rank> x{}` is absent and empty.
  tensor() = default;
  FAULTLINE_INLINE explicit tensor(const state_type& state) : base(state) {}

  // Takes one extent for each dimension, in braces, and a name for reports.
  FAULTLINE_INLINE tensor(detail::binding_source<T> data, detail::integer_list<Rank> extents,
                          detail::name_argument name = {},
                          detail::site where = detail::site::here())
      : base(state_type::bind(data, {extents.values}, name, where)) {}

  // From a cuda::std::span or a std::span.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
  template <template <class, detail::size_t> class Span, class U, detail::size_t Extent>
  FAULTLINE_INLINE tensor(const Span<U, Extent>& other, detail::name_argument name = {},
                          detail::site where = detail::site::here())
      : tensor(other.data(), other.size(), name, where) {}

  // Adds const or changes the options. Faults if the view does not meet the new ones.
  template <class U, class... Others, class = typename detail::if_adds_qualifiers<U, T>::type>
  FAULTLINE_INLINE tensor(const tensor<U, Rank, Others...>& other,
                          detail::site where = detail::site::here())
      : base(base::convert(indexer_of(other).whole, indexer_of(other).whole.mapping, where)) {}

  // Faults unless the strides are row-major.
  template <class U, class... Others>
  FAULTLINE_INLINE explicit tensor(const strided<U, Rank, Others...>& other,
                                   detail::site where = detail::site::here())
      : base(base::convert(indexer_of(other).whole, {indexer_of(other).whole.mapping.extents},
                           where)) {}

  // Elements [first, first + count) of a span. Faults unless they are all inside it.
  FAULTLINE_INLINE tensor subspan(detail::index_at first, detail::any_integer count) const {
    static_assert(Rank == 1, "faultline: subspan is for spans. Use subview(dim, first, count).");
    T* const corner =
        detail::start_of_range(this->state_, 0, first.value, count.value, first.where);
    return tensor(state_type{this->state_, corner, detail::row_major<1>{{{count.value}}}});
  }

  // A pointer to element n of a span, bounded by the span.
  FAULTLINE_INLINE ptr<T> operator+(detail::offset_at n) const {
    static_assert(Rank == 1, "faultline: write x[i] + j, or x.data() + n.");
    return detail::advanced(this->data(), n);
  }
};

// A view with any strides, in elements. They may be zero or negative; `data` points to element
// [0, ..., 0].
template <class T, int Rank, class... Options>
class strided : public detail::view_base<T, detail::any_strides<Rank>, Options...> {
  using mapping_type = detail::any_strides<Rank>;
  using base = detail::view_base<T, mapping_type, Options...>;
  using state_type = detail::view_state<T, mapping_type, Options...>;

 public:
  strided() = default;
  FAULTLINE_INLINE explicit strided(const state_type& state) : base(state) {}

  // Takes one extent and one stride for each dimension, in braces, and a name for reports. Unless
  // the elements are const or fl::overlapping is given, it faults if two would share an address
  // through a stride of 0.
  FAULTLINE_INLINE strided(detail::binding_source<T> data, detail::integer_list<Rank> extents,
                           detail::integer_list<Rank> strides, detail::name_argument name = {},
                           detail::site where = detail::site::here())
      : base(state_type::bind(data, {extents.values, strides.values}, name, where)) {}

  // Both add const or change the options, and fault if the view does not meet the new ones.
  template <class U, class... Others, class = typename detail::if_adds_qualifiers<U, T>::type>
  FAULTLINE_INLINE strided(const strided<U, Rank, Others...>& other,
                           detail::site where = detail::site::here())
      : base(base::convert(indexer_of(other).whole, indexer_of(other).whole.mapping, where)) {}

  template <class U, class... Others, class = typename detail::if_adds_qualifiers<U, T>::type>
  FAULTLINE_INLINE strided(const tensor<U, Rank, Others...>& other,
                           detail::site where = detail::site::here())
      : base(base::convert(indexer_of(other).whole,
                           mapping_type::from(indexer_of(other).whole.mapping), where)) {}

  // This exists only to explain itself.
  template <class U, class... Others>
  FAULTLINE_INLINE operator tensor<U, Rank, Others...>() const {
    static_assert(detail::always_false<U>,
                  "faultline: an fl::strided is not an fl::tensor, which is contiguous. Take an "
                  "fl::strided here, or convert it explicitly: fl::tensor<T, Rank>(view).");
    return {};
  }
};

// A view of rank 1: fl::span<float>(data, count, "name").
template <class T, class... Options>
using span = tensor<T, 1, Options...>;

// fl::cast for all the elements of a contiguous view, flat.
template <class U, class T, int Rank, class... Options>
FAULTLINE_INLINE auto cast(const tensor<T, Rank, Options...>& view) {
  return faultline::cast<U>(view.data());
}

// fl::cast for a row that decays to a pointer.
template <class U, class State, int Fixed>
FAULTLINE_INLINE auto cast(const detail::row<State, Fixed>& row) {
  return faultline::cast<U>(row + 0);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline

#include <faultline/detail/runtime/unless_separate.hpp>
