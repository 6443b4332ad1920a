// Fixed-size storage in shared or per-thread memory: a C array whose subscripts are checked.
//
//   __shared__ fl::array<float, 32, 33> tile;    tile[i][j], tile(i, j)
//   fl::array<float, 64> state{};                state[i], state + i
#pragma once

#include <faultline/detail/view/c_array_mapping.hpp>
#include <faultline/views.hpp>

namespace faultline {
inline namespace FAULTLINE_MODE {

// An aggregate with the size, alignment and initialisers of T[Extents]... Its members are those of
// a view. An index outside an extent faults, which on the host throws fl::error.
template <class T, detail::size_t... Extents>
struct array {
 private:
  using decays = detail::stl::bool_constant<sizeof...(Extents) == 1>;

 public:
  static_assert(sizeof...(Extents) >= 1, "faultline: give the array's extents: fl::array<T, 64>.");

  using element_type = T;
  using value_type = detail::stl::remove_cv_t<T>;
  using storage_type = typename detail::c_array_type<T, Extents...>::type;

  storage_type storage_;  // Public only because an aggregate's members must be.

  static FAULTLINE_INLINE constexpr int rank() { return sizeof...(Extents); }
  static FAULTLINE_INLINE constexpr detail::int64_t size() { return (Extents * ...); }
  FAULTLINE_INLINE detail::int64_t extent(detail::index_at dim) const {
    return mapping{}.dynamic().extents.at[detail::checked_dim(indexer_of(*this).whole, dim)];
  }
  FAULTLINE_INLINE detail::int64_t size(detail::index_at dim) const { return extent(dim); }

  FAULTLINE_INLINE decltype(auto) operator[](detail::index_at i) {
    return indexer_of(*this).subscript(i);
  }
  FAULTLINE_INLINE decltype(auto) operator[](detail::index_at i) const {
    return indexer_of(*this).subscript(i);
  }

  template <class... Index>
  FAULTLINE_INLINE T& operator()(detail::index_at first, Index... rest) {
    return indexer_of(*this).element(first, rest...);
  }
  template <class... Index>
  FAULTLINE_INLINE const T& operator()(detail::index_at first, Index... rest) const {
    return indexer_of(*this).element(first, rest...);
  }

  // All the elements, flat.
  FAULTLINE_INLINE ptr<T> data() { return indexer_of(*this).whole.pointer(); }
  FAULTLINE_INLINE ptr<const T> data() const { return indexer_of(*this).whole.pointer(); }

  FAULTLINE_INLINE ptr<T> begin() { return *this + detail::offset_at(0, {}); }
  FAULTLINE_INLINE ptr<T> end() { return *this + detail::offset_at(size(), {}); }
  FAULTLINE_INLINE ptr<const T> begin() const { return *this + detail::offset_at(0, {}); }
  FAULTLINE_INLINE ptr<const T> end() const { return *this + detail::offset_at(size(), {}); }

  // The C array itself, unchecked, for CUB.
  FAULTLINE_INLINE constexpr storage_type& elements() { return storage_; }
  FAULTLINE_INLINE constexpr const storage_type& elements() const { return storage_; }

  // An array of rank 1 decays to a pointer.
  template <class = void>
  FAULTLINE_INLINE ptr<T> operator+(detail::offset_at n) {
    static_assert(rank() == 1, "faultline: write tile[i] + j, or tile.data() + n.");
    return detail::advanced(data(), n);
  }
  template <class = void>
  FAULTLINE_INLINE ptr<const T> operator+(detail::offset_at n) const {
    static_assert(rank() == 1, "faultline: write tile[i] + j, or tile.data() + n.");
    return detail::advanced(data(), n);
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
  using mapping = detail::c_array_mapping<Extents...>;

  template <class Element>
  using indexer = detail::view_indexer<detail::view_state<Element, mapping>, 0>;

  friend FAULTLINE_INLINE indexer<T> indexer_of(array& a) {
    return {{detail::checked_fields::of(detail::array_binding<T>()),
             detail::first_element(a.storage_),
             {}},
            {}};
  }
  friend FAULTLINE_INLINE indexer<const T> indexer_of(const array& a) {
    return {{detail::checked_fields::of(detail::array_binding<T>()),
             detail::first_element(a.storage_),
             {}},
            {}};
  }
};

// An fl::tensor over a C array or an fl::array, which gives it a name in reports.
template <class Row, detail::size_t Rows>
FAULTLINE_INLINE auto view(Row (&storage)[Rows], detail::name_argument name = {},
                           detail::site where = detail::site::here()) {
  using T = detail::stl::remove_all_extents_t<Row>;
  constexpr auto shape = detail::mapping_of<Row[Rows]>();
  return tensor<T, shape.rank>(detail::view_state<T, detail::row_major<shape.rank>>{
      detail::checked_fields::of(detail::named_binding<T>(name, where)),
      detail::first_element(storage), shape});
}

template <class T, detail::size_t... Extents>
FAULTLINE_INLINE auto view(array<T, Extents...>& storage, detail::name_argument name = {},
                           detail::site where = detail::site::here()) {
  return faultline::view(storage.elements(), name, where);
}

template <class T, detail::size_t... Extents>
FAULTLINE_INLINE auto view(const array<T, Extents...>& storage, detail::name_argument name = {},
                           detail::site where = detail::site::here()) {
  return faultline::view(storage.elements(), name, where);
}

template <class T, detail::size_t... Extents, class... Rest>
void view(const array<T, Extents...>&& storage, Rest...) = delete;  // It would dangle.

// fl::cast for all the elements of an array, flat.
template <class U, class T, detail::size_t... Extents>
FAULTLINE_INLINE auto cast(array<T, Extents...>& storage) {
  return faultline::cast<U>(storage.data());
}

template <class U, class T, detail::size_t... Extents>
FAULTLINE_INLINE auto cast(const array<T, Extents...>& storage) {
  return faultline::cast<U>(storage.data());
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline

#include <faultline/detail/runtime/unless_separate.hpp>
