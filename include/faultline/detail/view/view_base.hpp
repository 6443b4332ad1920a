// The members that fl::tensor and fl::strided share.
#pragma once

#include <faultline/detail/view/indexer.hpp>
#include <faultline/detail/view/view_holder.hpp>

namespace faultline {
inline namespace FAULTLINE_MODE {

template <class T, int Rank, class... Options>
class tensor;

template <class T, int Rank, class... Options>
class strided;

}  // namespace FAULTLINE_MODE

namespace detail {

template <class From, class To>
struct if_adds_qualifiers : stl::enable_if<stl::is_convertible_v<From (*)[1], To (*)[1]>> {};

inline namespace FAULTLINE_MODE {

template <class T, int Rank, bool Strided, class... Options>
using view_type =
    stl::conditional_t<Strided, strided<T, Rank, Options...>, tensor<T, Rank, Options...>>;

// The view that has this state.
template <class State>
struct view_for;
template <class T, class Mapping, class... Options>
struct view_for<view_state<T, Mapping, Options...>> {
  using type = view_type<T, Mapping::rank, Mapping::strided, Options...>;
};

template <class State>
FAULTLINE_INLINE auto view_of_state(const State& state) {
  return typename view_for<State>::type(state);
}

// A view of T derives from the view of const T, so that a template which takes fl::span<const T>
// can deduce T.
template <class T, class Mapping, class... Options>
using base_of_view =
    stl::conditional_t<stl::is_const_v<T>, view_holder<view_state<T, Mapping, Options...>>,
                       view_type<const T, Mapping::rank, Mapping::strided, Options...>>;

// The error for `x[0] = x[1]`, which would only change a temporary view.
template <class Other>
FAULTLINE_INLINE void explain_assignment_to_temporary() {
  static_assert(always_false<Other>,
                "faultline: assigning to a row or a part would copy no element. Assign each "
                "element, or call memcpy(to, from, bytes).");
}

// The members of every view. One that takes an index or a dimension faults if it is out of range.
// On the host, a fault throws fl::error.
template <class T, class Mapping, class... Options>
class view_base : public base_of_view<T, Mapping, Options...> {
 protected:
  using state_type = view_state<T, Mapping, Options...>;

 public:
  using element_type = T;                  // T, with its const and volatile.
  using value_type = stl::remove_cv_t<T>;  // T, without them.
  using faultline_view = void;             // For Faultline's own use: marks a class as a view.

  // Uninitialised, as a pointer is. With `{}` it is absent and empty.
  view_base() = default;

  // For Faultline's own use: wraps a state that has already been validated.
  FAULTLINE_INLINE explicit view_base(const state_type& given)
      : base_of_view<T, Mapping, Options...>(given.template as<const T>()) {}

  // The number of dimensions.
  static FAULTLINE_INLINE constexpr int rank() { return Mapping::rank; }

  // The element at one index for each dimension. Faults if any index is out of bounds, or if the
  // view is absent.
  template <class... Index>
  FAULTLINE_INLINE T& operator()(index_with_site first, Index... rest) const {
    return indexer_of(*this).element(first, rest...);
  }

  // Element i of a view of rank 1, and otherwise row i, a view of one rank less. Faults if i is out
  // of bounds.
  FAULTLINE_INLINE decltype(auto) operator[](index_with_site i) const {
    return indexer_of(*this).subscript(i);
  }

  // The length of dimension `dim`. Faults if the view has no such dimension.
  FAULTLINE_INLINE int64_t extent(index_with_site dim) const {
    return detail::at_dim(state().mapping().extents, detail::checked_dim(state(), dim));
  }

  // extent(dim), under PyTorch's name for it.
  FAULTLINE_INLINE int64_t size(index_with_site dim) const { return extent(dim); }

  // The distance, in elements, between neighbours along `dim`. Faults if the view has no such
  // dimension.
  FAULTLINE_INLINE int64_t stride(index_with_site dim) const {
    return state().mapping().stride(detail::checked_dim(state(), dim));
  }

  // The number of elements in all dimensions together.
  FAULTLINE_INLINE int64_t size() const {
    return static_cast<int64_t>(detail::wrapping_size(state().mapping().extents));
  }

  // Whether it has no element.
  FAULTLINE_INLINE bool empty() const { return size() == 0; }

  // A pointer to element [0, ..., 0], whose bounds are the view's lowest and highest elements.
  FAULTLINE_INLINE ptr<T> data() const { return state().pointer(); }

  // A view of indices [first, first + count) along `dim`, renumbered from 0. Faults unless they are
  // all inside this view.
  FAULTLINE_INLINE auto subview(index_with_site dim, any_integer first, any_integer count) const {
    return detail::view_of_state(detail::subview_of(state(), dim, first.value, count.value));
  }

  // A view of indices [begin, end) along dimension 0, renumbered from 0. That of a tensor is a
  // tensor. Faults unless they are all inside this view.
  FAULTLINE_INLINE auto slice(index_with_site begin, any_integer end) const {
    return detail::view_of_state(
        detail::slice_of(state(), begin.value, wrapping_sub(end.value, begin.value), begin.where));
  }

  // Never usable: it is here for its static_assert message.
  template <class End>
  FAULTLINE_INLINE view_base slice(any_integer /*dim*/, any_integer /*begin*/, End /*end*/) const {
    static_assert(always_false<End>,
                  "faultline: slice(begin, end) is along dimension 0. For another, write "
                  "subview(dim, first, count).");
    return *this;
  }

  // An fl::tensor of the same elements with other extents, given in braces. Faults unless it has as
  // many elements as this view, and this view is contiguous.
  template <size_t Rank>
  FAULTLINE_INLINE auto reshape(const any_integer (&extents)[Rank],
                                site where = site::here()) const {
    return detail::view_of_state(detail::reshape_of(state(), extents, where, first_dims<Rank>{}));
  }

  // Never usable: it is here for its static_assert message.
  template <class... Extent>
  FAULTLINE_INLINE view_base reshape(Extent... /*extents*/) const {
    static_assert(always_false<void(Extent...)>,
                  "faultline: put the extents in braces, as in reshape({rows, columns}).");
    return *this;
  }

  // An fl::strided of the same elements, with dimensions `a` and `b` exchanged.
  FAULTLINE_INLINE auto transpose(index_with_site a, any_integer b) const {
    return detail::view_of_state(detail::transpose_of(state(), a, b.value));
  }

  friend FAULTLINE_INLINE view_indexer<state_type, 0> indexer_of(const view_base& v) {
    return {v.state(), {}};
  }

 protected:
  FAULTLINE_INLINE state_type state() const { return this->state_.template as<T>(); }

  // The state of another view's elements under this view's options. It validates the binding again
  // if this view has a rule that the other did not.
  template <class U, class OtherMapping, class... Others>
  static FAULTLINE_INLINE state_type convert(const view_state<U, OtherMapping, Others...>& other,
                                             const Mapping& mapping, const site& where) {
    constexpr bool needs_contiguous = OtherMapping::strided && !Mapping::strided;
    constexpr bool needs_offset32 =
        has_option<offset32, Options...> && !has_option<offset32, Others...>;
    constexpr bool needs_data =
        has_option<required, Options...> && !has_option<required, Others...>;
    if constexpr (needs_contiguous || needs_offset32 || needs_data ||
                  has_option<overlapping, Others...>) {
      detail::validate_binding(other.data, other.is_present(), other.mapping(),
                               state_type::rules(needs_contiguous), {}, 0, other.binding(), {},
                               where);
    }
    detail::validate_constants<typename state_type::shape_type, state_type::has_unit_stride>(
        other.is_present() ? other.data : nullptr, mapping, other.binding(), {}, where);
    if constexpr (has_option<read_only, Others...>) {
      return {other, other.data, mapping};
    } else {
      return {other, state_type::data_for_new_view(other.data), mapping};
    }
  }
};

}  // namespace FAULTLINE_MODE
}  // namespace detail

}  // namespace faultline
