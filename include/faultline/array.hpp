// Fixed-size storage in shared or per-thread memory: a C array whose subscripts are checked.
//
//   __shared__ fl::array<float, 32, 33> tile;    tile[i][j], tile(i, j)
//   fl::array<float, 64> state{};                state[i], state + i
#pragma once

#include <faultline/detail/view/c_array_mapping.hpp>
#include <faultline/views.hpp>

namespace faultline {
inline namespace FAULTLINE_MODE {

// A replacement for the C array T[Extents]..., with the same size, alignment and initialisers. It
// is indexed as a view is. An index outside its extent faults, which on the host throws fl::error.
template <class T, detail::size_t... Extents>
struct array {
 private:
  using decays = detail::stl::bool_constant<sizeof...(Extents) == 1>;

 public:
  static_assert(sizeof...(Extents) >= 1, "faultline: give the array's extents: fl::array<T, 64>.");

  using element_type = T;                          // T, with its const and volatile.
  using value_type = detail::stl::remove_cv_t<T>;  // T, without them.

  // The C array type that holds the elements.
  using storage_type = typename detail::c_array_type<T, Extents...>::type;

  // The elements. This is public only because an aggregate's members must be: use elements().
  storage_type storage_;

  // The number of dimensions.
  static FAULTLINE_INLINE constexpr int rank() { return sizeof...(Extents); }

  // The number of elements in all dimensions together.
  static FAULTLINE_INLINE constexpr detail::int64_t size() { return (Extents * ...); }

  // The length of dimension `dim`. Faults if the array has no such dimension.
  FAULTLINE_INLINE detail::int64_t extent(detail::index_with_site dim) const {
    return mapping{}.dynamic().extents.at[detail::checked_dim(indexer_of(*this).state, dim)];
  }

  // extent(dim), under PyTorch's name for it.
  FAULTLINE_INLINE detail::int64_t size(detail::index_with_site dim) const { return extent(dim); }

  // Element i of an array of rank 1, and otherwise row i. Faults if i is out of bounds.
  FAULTLINE_INLINE decltype(auto) operator[](detail::index_with_site i) {
    return indexer_of(*this).subscript(i);
  }
  FAULTLINE_INLINE decltype(auto) operator[](detail::index_with_site i) const {
    return indexer_of(*this).subscript(i);
  }

  // The element at one index for each dimension. Faults if any index is out of bounds.
  template <class... Index>
  FAULTLINE_INLINE T& operator()(detail::index_with_site first, Index... rest) {
    return indexer_of(*this).element(first, rest...);
  }
  template <class... Index>
  FAULTLINE_INLINE const T& operator()(detail::index_with_site first, Index... rest) const {
    return indexer_of(*this).element(first, rest...);
  }

  // A pointer to the first element, whose bounds are the whole array.
  FAULTLINE_INLINE ptr<T> data() { return indexer_of(*this).state.pointer(); }
  FAULTLINE_INLINE ptr<const T> data() const { return indexer_of(*this).state.pointer(); }

  // An iterator to the first element of an array of rank 1.
  FAULTLINE_INLINE ptr<T> begin() { return *this + detail::offset_with_site(0, {}); }
  FAULTLINE_INLINE ptr<const T> begin() const { return *this + detail::offset_with_site(0, {}); }

  // An iterator just past the last element of an array of rank 1.
  FAULTLINE_INLINE ptr<T> end() { return *this + detail::offset_with_site(size(), {}); }
  FAULTLINE_INLINE ptr<const T> end() const { return *this + detail::offset_with_site(size(), {}); }

  // The C array itself, for libraries such as CUB that need one. Accesses through it are not
  // checked.
  FAULTLINE_INLINE constexpr storage_type& elements() { return storage_; }
  FAULTLINE_INLINE constexpr const storage_type& elements() const { return storage_; }

  // A pointer to element n of an array of rank 1. Nothing is checked until it is accessed.
  template <class = void>
  FAULTLINE_INLINE ptr<T> operator+(detail::offset_with_site n) {
    static_assert(rank() == 1, "faultline: write tile[i] + j, or tile.data() + n.");
    return detail::add_offset(data(), n);
  }
  template <class = void>
  FAULTLINE_INLINE ptr<const T> operator+(detail::offset_with_site n) const {
    static_assert(rank() == 1, "faultline: write tile[i] + j, or tile.data() + n.");
    return detail::add_offset(data(), n);
  }

  // An array of rank 1 converts to a pointer to its first element, as a C array does.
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

  static FAULTLINE_INLINE detail::checked_fields whole() {
    return detail::checked_fields::of(detail::array_binding<T>(), mapping{}.dynamic().extents);
  }

  friend FAULTLINE_INLINE indexer<T> indexer_of(array& a) {
    return {{whole(), detail::first_element(a.storage_), mapping{}}, {}};
  }
  friend FAULTLINE_INLINE indexer<const T> indexer_of(const array& a) {
    return {{whole(), detail::first_element(a.storage_), mapping{}}, {}};
  }
};

// An fl::tensor over a C array or an fl::array, with the same shape. Reports call it `name`.
template <class Row, detail::size_t Rows>
FAULTLINE_INLINE auto view(Row (&storage)[Rows], detail::name_argument name = {},
                           detail::site where = detail::site::here()) {
  using T = detail::stl::remove_all_extents_t<Row>;
  constexpr auto mapping = detail::mapping_of<Row[Rows]>();
  T* const first = detail::first_element(storage);
  const auto binding = detail::named_binding<T>(detail::as_bytes(first), name, where);
  return tensor<T, mapping.rank>(detail::view_state<T, detail::row_major<mapping.rank>>{
      detail::checked_fields::of(binding, mapping.extents), first, mapping});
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

// Deleted, because a view of a temporary array would dangle.
template <class T, detail::size_t... Extents, class... Rest>
void view(const array<T, Extents...>&& storage, Rest...) = delete;

// A pointer to U at the start of the array, whose bounds are the whole array. See fl::cast of a
// pointer.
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
