// The type of x[b], for a view or an array of rank 2 or more.
#pragma once

#include <faultline/detail/view/view_base.hpp>

namespace faultline::detail {

// Enables the conversion of an array or a row of T to a pointer to U, if `Decays` is true.
template <class T, class U, class Decays>
struct if_decays : stl::enable_if<Decays::value && stl::is_convertible_v<T*, U*>> {};

inline namespace FAULTLINE_MODE {

// The result of x[b]: a view of one rank less, whose reports also give b and the shape of x.
template <class T, class Mapping, class... Options, int Fixed>
class row<view_state<T, Mapping, Options...>, Fixed>
    : public view_type<T, Mapping::rank - Fixed, Mapping::strided, Options...> {
  static constexpr int remaining = Mapping::rank - Fixed;
  using decays = stl::bool_constant<remaining == 1 && !Mapping::strided>;
  using indexer_type = view_indexer<view_state<T, Mapping, Options...>, Fixed>;
  using origin_type = decltype(indexer_type::origin);

 public:
  // For Faultline's own use: x[b] makes a row.
  FAULTLINE_INLINE row(const decltype(indexer_type::state)& state, const origin_type& origin)
      : view_type<T, remaining, Mapping::strided, Options...>(state), origin_(origin) {}

  // The element at one index for each remaining dimension. Faults if any index is out of bounds.
  template <class... Index>
  FAULTLINE_INLINE T& operator()(index_with_site first, Index... rest) const {
    [[maybe_unused]] T& checked = indexer_of(*this).element(first, rest...);
    // For an array, use the address that the check computed. For a view, an address computed from
    // the row's start takes less arithmetic.
    if constexpr (stl::is_empty_v<Mapping>) {
      return checked;
    } else {
      return *no_origin::locate(this->state_, detail::indices<remaining>(first.value, rest...));
    }
  }

  // Element i of a row of rank 1, and otherwise the next row down. Faults if i is out of bounds.
  FAULTLINE_INLINE decltype(auto) operator[](index_with_site i) const {
    if constexpr (remaining == 1) {
      return (*this)(i);
    } else {
      return indexer_of(*this).subscript(i);
    }
  }

  // A pointer to element n of a contiguous row of rank 1, with the row's bounds.
  template <class = void>
  FAULTLINE_INLINE ptr<T> operator+(offset_with_site n) const {
    static_assert(decays::value,
                  "faultline: only a contiguous row of rank 1 is a pointer. Use data().");
    return detail::add_offset(this->data(), n);
  }

  // A contiguous row of rank 1 converts to a pointer to its first element, as that of a C array
  // does.
  template <class U, class = typename if_decays<T, U, decays>::type>
  FAULTLINE_INLINE operator ptr<U>() const {
    return this->data();
  }

  friend FAULTLINE_INLINE indexer_type indexer_of(const row& r) { return {r.state_, r.origin_}; }

 private:
  origin_type origin_;
};

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
