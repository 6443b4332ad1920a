// The members that fl::tensor and fl::strided share.
#pragma once

#include <faultline/detail/view/indexer.hpp>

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

// The base class of every view. A member that takes an index or a dimension faults if it is out of
// range. On the host, a fault throws fl::error.
template <class T, class Mapping, class... Options>
class view_base {
 protected:
  using state_type = view_state<T, Mapping, Options...>;

 public:
  using element_type = T;                  // T, with its const and volatile.
  using value_type = stl::remove_cv_t<T>;  // T, without them.

  // Uninitialised, as a pointer is. With `{}` it is absent and empty.
  view_base() = default;

  // For Faultline's own use: wraps a state that has already been validated.
  FAULTLINE_INLINE explicit view_base(const state_type& state) : state_(state) {}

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
    return detail::at_dim(state_.mapping.extents, detail::checked_dim(state_, dim));
  }

  // extent(dim), under PyTorch's name for it.
  FAULTLINE_INLINE int64_t size(index_with_site dim) const { return extent(dim); }

  // The distance, in elements, between neighbours along `dim`. Faults if the view has no such
  // dimension.
  FAULTLINE_INLINE int64_t stride(index_with_site dim) const {
    return Mapping(state_.mapping).stride(detail::checked_dim(state_, dim));
  }

  // The number of elements in all dimensions together.
  FAULTLINE_INLINE int64_t size() const {
    return static_cast<int64_t>(detail::wrapping_size(state_.mapping.extents));
  }

  // A pointer to element [0, ..., 0], whose bounds are the view's lowest and highest elements.
  FAULTLINE_INLINE ptr<T> data() const { return state_type(state_).pointer(); }

  // A view of indices [first, first + count) along `dim`, renumbered from 0. Faults unless they are
  // all inside this view.
  FAULTLINE_INLINE strided<T, Mapping::rank, Options...> subview(index_with_site dim,
                                                                 any_integer first,
                                                                 any_integer count) const {
    const int chosen = detail::checked_dim(state_, dim);
    T* const corner = detail::start_of_range(state_, chosen, first.value, count.value, dim.where);
    return strided<T, Mapping::rank, Options...>(
        state_.part_at(corner, detail::with_dim(state_.mapping.extents, chosen, count.value)));
  }

  friend FAULTLINE_INLINE view_indexer<state_type, 0> indexer_of(const view_base& v) {
    return {v.state_, {}};
  }

 protected:
  // The state of another view's elements under this view's options. It validates the binding again
  // if this view has a rule that the other did not.
  template <class U, class OtherMapping, class... Others>
  static FAULTLINE_INLINE state_type convert(const view_state<U, OtherMapping, Others...>& other,
                                             const Mapping& mapping, const site& where) {
    constexpr bool needs_contiguous = OtherMapping::strided && !Mapping::strided;
    constexpr bool needs_offset32 =
        has_option<offset32, Options...> && !has_option<offset32, Others...>;
    constexpr bool needs_data = state_type::is_required && !has_option<required, Others...>;
    if constexpr (needs_contiguous || needs_offset32 || needs_data ||
                  has_option<overlapping, Others...>) {
      detail::validate_binding(other.data, other.present, other.mapping.dynamic(),
                               state_type::rules(needs_contiguous), {}, 0, other.binding(), {},
                               where);
    }
    if constexpr (has_option<read_only, Others...>) {
      return {other, other.data, mapping};
    } else {
      return {other, state_type::data_for_new_view(other.data), mapping};
    }
  }

  state_type state_;
};

template <class T, int Rank, bool Strided, class... Options>
using view_type =
    stl::conditional_t<Strided, strided<T, Rank, Options...>, tensor<T, Rank, Options...>>;

template <class T, class Mapping, class... Options>
FAULTLINE_INLINE auto view_of_state(const view_state<T, Mapping, Options...>& state) {
  return view_type<T, Mapping::rank, Mapping::strided, Options...>(state);
}

}  // namespace FAULTLINE_MODE
}  // namespace detail

}  // namespace faultline
