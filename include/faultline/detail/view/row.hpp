// The type of x[b], for a view or an array of rank 2 or more.
#pragma once

#include <faultline/detail/view/view_base.hpp>

namespace faultline::detail {

// The constraint on turning an array or a row of T into a pointer to U.
template <class T, class U, class Decays>
struct if_decays : stl::enable_if<Decays::value && stl::is_convertible_v<T*, U*>> {};

inline namespace FAULTLINE_MODE {

// x[b]: a view in its own right, whose reports also give b and the shape of x.
template <class T, class Mapping, class... Options, int Fixed>
class row<view_state<T, Mapping, Options...>, Fixed>
    : public view_type<T, Mapping::rank - Fixed, Mapping::strided, Options...> {
  static constexpr int remaining = Mapping::rank - Fixed;
  using decays = stl::bool_constant<remaining == 1 && !Mapping::strided>;
  using indexer_type = view_indexer<view_state<T, Mapping, Options...>, Fixed>;
  using origin_type = decltype(indexer_type::origin);

 public:
  FAULTLINE_INLINE row(const decltype(indexer_type::whole)& state, const origin_type& origin)
      : view_type<T, remaining, Mapping::strided, Options...>(state), origin_(origin) {}

  template <class... Index>
  FAULTLINE_INLINE T& operator()(index_at first, Index... rest) const {
    [[maybe_unused]] T& checked = indexer_of(*this).element(first, rest...);
    // Except in an array, an address from the row's own start takes less arithmetic.
    if constexpr (stl::is_empty_v<Mapping>) {
      return checked;
    } else {
      return *no_origin::locate(this->state_, detail::indices<remaining>(first.value, rest...));
    }
  }

  FAULTLINE_INLINE decltype(auto) operator[](index_at i) const {
    if constexpr (remaining == 1) {
      return (*this)(i);
    } else {
      return indexer_of(*this).subscript(i);
    }
  }

  // A last, contiguous row decays to a pointer, as that of a C array does.
  template <class = void>
  FAULTLINE_INLINE ptr<T> operator+(offset_at n) const {
    static_assert(decays::value,
                  "faultline: only a contiguous row of rank 1 is a pointer. Use data().");
    return detail::advanced(this->data(), n);
  }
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
