// Fixed-size storage in shared or per-thread memory: a C array whose subscripts are checked.
//
//   __shared__ fl::array<float, 32, 33> tile;    tile[i][j], tile(i, j)
//   fl::array<float, 64> state{};                state[i], state + i
#pragma once

#include <faultline/views.hpp>

namespace faultline {
inline namespace FAULTLINE_MODE {

// An aggregate with the size, alignment and initialisers of T[N]...
template <class T, detail::size_t... N>
struct array {
 private:
  using decays = detail::stl::bool_constant<sizeof...(N) == 1>;

 public:
  static_assert(sizeof...(N) >= 1, "faultline: give the array's extents: fl::array<T, 64>.");

  using element_type = T;
  using value_type = detail::stl::remove_cv_t<T>;
  using storage_type = typename detail::nested<T, N...>::type;

  storage_type storage_;  // Public only because an aggregate's members must be.

  static FAULTLINE_INLINE constexpr int rank() { return sizeof...(N); }
  static FAULTLINE_INLINE constexpr detail::int64_t size() { return (N * ...); }
  FAULTLINE_INLINE detail::int64_t extent(detail::index_at dim) const {
    return layout{}.dynamic().extents.at[window_of(*this).whole.dimension(dim)];
  }
  FAULTLINE_INLINE detail::int64_t size(detail::index_at dim) const { return extent(dim); }

  FAULTLINE_INLINE decltype(auto) operator[](detail::index_at i) {
    return window_of(*this).subscript(i);
  }
  FAULTLINE_INLINE decltype(auto) operator[](detail::index_at i) const {
    return window_of(*this).subscript(i);
  }

  template <class... I>
  FAULTLINE_INLINE T& operator()(detail::index_at first, I... rest) {
    return window_of(*this).element(first, rest...);
  }
  template <class... I>
  FAULTLINE_INLINE const T& operator()(detail::index_at first, I... rest) const {
    return window_of(*this).element(first, rest...);
  }

  // All the elements, flat.
  FAULTLINE_INLINE ptr<T> data() { return window_of(*this).whole.pointer(); }
  FAULTLINE_INLINE ptr<const T> data() const { return window_of(*this).whole.pointer(); }

  FAULTLINE_INLINE ptr<T> begin() { return *this + 0; }
  FAULTLINE_INLINE ptr<T> end() { return *this + size(); }
  FAULTLINE_INLINE ptr<const T> begin() const { return *this + 0; }
  FAULTLINE_INLINE ptr<const T> end() const { return *this + size(); }

  // The C array itself, unchecked, for CUB.
  FAULTLINE_INLINE constexpr storage_type& elements() { return storage_; }
  FAULTLINE_INLINE constexpr const storage_type& elements() const { return storage_; }

  // An array of rank 1 decays to a pointer.
  template <class I>
  FAULTLINE_INLINE ptr<T> operator+(I n) {
    static_assert(rank() == 1, "faultline: write tile[i] + j, or tile.data() + n.");
    return data() + n;
  }
  template <class I>
  FAULTLINE_INLINE ptr<const T> operator+(I n) const {
    static_assert(rank() == 1, "faultline: write tile[i] + j, or tile.data() + n.");
    return data() + n;
  }
  template <class U, class = typename detail::if_decays<T, U, decays>::type>
  FAULTLINE_INLINE operator ptr<U>() {
    return data();
  }
  template <class U, class = typename detail::if_decays<const T, U, decays>::type>
  FAULTLINE_INLINE operator ptr<U>() const {
    return data();
  }

 private:
  using layout = detail::c_array<N...>;

  template <class Element>
  using window = detail::window<detail::region<Element, layout>, 0>;

  friend FAULTLINE_INLINE window<T> window_of(array& a) {
    return {{detail::label::of(detail::array_origin<T>()), detail::first_of(a.storage_), {}}, {}};
  }
  friend FAULTLINE_INLINE window<const T> window_of(const array& a) {
    return {{detail::label::of(detail::array_origin<T>()), detail::first_of(a.storage_), {}}, {}};
  }
};

// A named view of a C array or an fl::array, which has no name of its own.
template <class Row, detail::size_t N>
FAULTLINE_INLINE auto view(Row (&storage)[N], detail::name_text name = {},
                           detail::site where = detail::site::here()) {
  using T = detail::stl::remove_all_extents_t<Row>;
  constexpr auto shape = detail::shape_of<Row[N]>();
  return tensor<T, shape.rank>(detail::region<T, detail::row_major<shape.rank>>{
      detail::label::of(detail::bound_origin<T>(name, where)), detail::first_of(storage), shape});
}

template <class T, detail::size_t... N>
FAULTLINE_INLINE auto view(array<T, N...>& storage, detail::name_text name = {},
                           detail::site where = detail::site::here()) {
  return faultline::view(storage.elements(), name, where);
}

template <class T, detail::size_t... N>
FAULTLINE_INLINE auto view(const array<T, N...>& storage, detail::name_text name = {},
                           detail::site where = detail::site::here()) {
  return faultline::view(storage.elements(), name, where);
}

template <class T, detail::size_t... N, class... Rest>
void view(const array<T, N...>&& storage, Rest...) = delete;  // It would dangle.

template <class U, class T, detail::size_t... N>
FAULTLINE_INLINE auto cast(array<T, N...>& storage) {
  return faultline::cast<U>(storage.data());
}

template <class U, class T, detail::size_t... N>
FAULTLINE_INLINE auto cast(const array<T, N...>& storage) {
  return faultline::cast<U>(storage.data());
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline
