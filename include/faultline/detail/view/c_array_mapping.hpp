// The mapping of an fl::array, and the shape of a C array.
#pragma once

#include <faultline/detail/core/mapping.hpp>

namespace faultline::detail {

// T[First][Rest]...
template <class T, size_t... Extent>
struct c_array_type {
  using type = T;
};
template <class T, size_t First, size_t... Rest>
struct c_array_type<T, First, Rest...> {
  using type = typename c_array_type<T, Rest...>::type[First];
};

// A row-major mapping whose extents are template arguments. It uses built-in array subscripts, so
// that an fl::array compiles to the same code as a C array.
template <size_t First, size_t... Rest>
struct c_array_mapping {
  static constexpr int rank = 1 + sizeof...(Rest);
  static constexpr bool strided = false;

  FAULTLINE_INLINE constexpr row_major<rank> dynamic() const {
    return {{{static_cast<int64_t>(First), static_cast<int64_t>(Rest)...}}};
  }

  template <class T>
  FAULTLINE_INLINE T* locate(T* data, const coordinates<rank>& index) const {
    return descend<0>(reinterpret_cast<typename c_array_type<T, Rest...>::type*>(data), index);
  }

 private:
  template <int Dim, class Row>
  static FAULTLINE_INLINE auto descend(Row* rows, const coordinates<rank>& index) {
    if constexpr (Dim + 1 == rank) {
      return rows + index.at[Dim];
    } else {
      return descend<Dim + 1>(+rows[index.at[Dim]], index);
    }
  }
};

// The extents of an fl::array as run-time values. It is a type of its own so that a row can tell
// that its parent is an array.
template <int Rank>
struct array_shape : row_major<Rank> {};

template <class Row, size_t Extent>
FAULTLINE_INLINE constexpr auto first_element(Row (&rows)[Extent]) {
  if constexpr (stl::is_array_v<Row>) {
    return detail::first_element(rows[0]);
  } else {
    return +rows;
  }
}

// The mapping of a C array type.
template <class Array, size_t... Outer>
FAULTLINE_INLINE constexpr auto mapping_of() {
  if constexpr (stl::is_array_v<Array>) {
    return mapping_of<stl::remove_extent_t<Array>, Outer..., stl::extent_v<Array>>();
  } else {
    return c_array_mapping<Outer...>{}.dynamic();
  }
}

}  // namespace faultline::detail
