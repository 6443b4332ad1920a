// The three ways in which an index becomes an address. None of them checks anything.
#pragma once

#include <faultline/detail/arguments.hpp>

namespace faultline::detail {

// Calls f(0), ..., f(Count - 1). A loop would be unrolled too, but only after nvcc has judged the
// kernel's own loops, whose unrolling and hoisting would then differ from the raw kernel's.
template <int Count, int Dim = 0, class F>
FAULTLINE_INLINE constexpr void each_dim([[maybe_unused]] F f) {
  if constexpr (Dim < Count) {
    f(Dim);
    each_dim<Count, Dim + 1>(f);
  }
}

// How far a view's elements lie below and above element [0, ..., 0]. It saturates.
struct reach {
  uint64_t size;
  uint64_t below;
  uint64_t above;
};

template <int Rank>
FAULTLINE_INLINE constexpr uint64_t wrapping_size(const coordinates<Rank>& extents) {
  uint64_t size = 1;
  each_dim<Rank>([&](int d) { size *= static_cast<uint64_t>(extents.at[d]); });
  return size;
}

// Whether the product of the extents is above `limit`, give or take a part in a million. Floats
// tell a GPU that for a fraction of the cost of 128-bit products. Where one meets infinity and then
// an extent of 0, the NaN is above nothing; the host's doubles never get that far.
template <int Rank>
FAULTLINE_INLINE constexpr bool roughly_exceeds(const coordinates<Rank>& extents, float limit) {
  stl::conditional_t<on_device, float, double> size = 1;
  each_dim<Rank>([&](int d) { size *= static_cast<decltype(size)>(extents.at[d]); });
  return size > limit;
}

// True for every product of 2^64 or more, and false for every one up to 2^63.
template <int Rank>
FAULTLINE_INLINE constexpr bool may_wrap(const coordinates<Rank>& extents) {
  return Rank > 1 && roughly_exceeds(extents, 0x1.8p63F);
}

template <int Rank>
FAULTLINE_INLINE constexpr uint64_t saturated_size(const coordinates<Rank>& extents) {
  return may_wrap(extents) ? uint64_max : wrapping_size(extents);
}

template <int Count, int Rank>
FAULTLINE_INLINE constexpr coordinates<Count> last(const coordinates<Rank>& all) {
  coordinates<Count> tail{};
  each_dim<Count>([&](int d) { tail.at[d] = all.at[Rank - Count + d]; });
  return tail;
}

template <int Rank>
struct row_major {
  static constexpr int rank = Rank;
  static constexpr bool strided = false;

  coordinates<Rank> extents;

  FAULTLINE_INLINE constexpr const row_major& dynamic() const { return *this; }

  FAULTLINE_INLINE constexpr int64_t stride(int dim) const {
    int64_t product = 1;
    each_dim<Rank>(
        [&](int d) { product = d > dim ? wrapping_mul(product, extents.at[d]) : product; });
    return product;
  }

  FAULTLINE_INLINE constexpr reach reached() const {
    const uint64_t size = saturated_size(extents);
    return {size, 0, size - 1};
  }

  FAULTLINE_INLINE constexpr const coordinates<Rank>& factors() const { return extents; }

  // c + b * T * C + t * C, and not Horner's rule. Kernels mostly loop over a middle index, and
  // this way the compiler hoists the rest, as the hand-written `first + t * C` does. These are
  // real loops because nvcc, given the sum any earlier, factors it back into Horner's form.
  template <class Offset>
  static FAULTLINE_INLINE constexpr Offset offset(const coordinates<Rank>& index,
                                                  const Offset (&factors)[Rank]) {
    auto sum = static_cast<Offset>(index.at[Rank - 1]);
    for (int d = 0; d < Rank - 1; ++d) {
      auto term = static_cast<Offset>(index.at[d]);
      for (int inner = d + 1; inner < Rank; ++inner) term *= factors[inner];
      sum += term;
    }
    return sum;
  }

  template <class T>
  FAULTLINE_INLINE constexpr T* locate(T* data, const coordinates<Rank>& index) const {
    return data + offset(index, extents.at);
  }

  template <int Count>
  FAULTLINE_INLINE constexpr row_major<Count> inner() const {
    return {last<Count>(extents)};
  }
};

template <int Rank>
struct any_strides {
  static constexpr int rank = Rank;
  static constexpr bool strided = true;

  coordinates<Rank> extents;
  coordinates<Rank> strides;

  template <class Layout>
  static FAULTLINE_INLINE constexpr any_strides like(const Layout& other) {
    any_strides result{other.extents, {}};
    each_dim<Rank>([&](int d) { result.strides.at[d] = other.stride(d); });
    return result;
  }

  FAULTLINE_INLINE constexpr const any_strides& dynamic() const { return *this; }
  FAULTLINE_INLINE constexpr int64_t stride(int dim) const { return strides.at[dim]; }

  FAULTLINE_INLINE constexpr reach reached() const {
    reach r{saturated_size(extents), 0, 0};
    for (int d = 0; d < Rank; ++d) {
      const uint64_t length =
          saturating_mul(static_cast<uint64_t>(extents.at[d]) - 1, magnitude(strides.at[d]));
      r.below = saturating_add(r.below, strides.at[d] < 0 ? length : 0);
      r.above = saturating_add(r.above, strides.at[d] < 0 ? 0 : length);
    }
    return r;
  }

  // The stride of a dimension of extent 1 is never used, and an empty view uses none.
  FAULTLINE_INLINE constexpr bool contiguous() const {
    bool same = true;
    for (int d = 0; d < Rank; ++d) {
      same = same && (extents.at[d] == 1 || strides.at[d] == row_major<Rank>{extents}.stride(d));
    }
    return same || saturated_size(extents) == 0;
  }

  FAULTLINE_INLINE constexpr const coordinates<Rank>& factors() const { return strides; }

  template <class Offset>
  static FAULTLINE_INLINE constexpr Offset offset(const coordinates<Rank>& index,
                                                  const Offset (&factors)[Rank]) {
    Offset sum = 0;
    each_dim<Rank>([&](int d) { sum += static_cast<Offset>(index.at[d]) * factors[d]; });
    return sum;
  }

  template <class T>
  FAULTLINE_INLINE constexpr T* locate(T* data, const coordinates<Rank>& index) const {
    return data + offset(index, strides.at);
  }

  template <int Count>
  FAULTLINE_INLINE constexpr any_strides<Count> inner() const {
    return {last<Count>(extents), last<Count>(strides)};
  }
};

// A layout with 32-bit offsets. It keeps what it multiplies by as ints too: were those narrowed at
// each use, nvcc would turn the whole sum back into 64-bit arithmetic.
template <class Layout>
struct narrow_layout : Layout {
  int narrow_factors[Layout::rank];

  narrow_layout() = default;
  FAULTLINE_INLINE constexpr narrow_layout(const Layout& wide) : Layout(wide), narrow_factors{} {
    each_dim<Layout::rank>(
        [&](int d) { narrow_factors[d] = static_cast<int>(wide.factors().at[d]); });
  }

  template <class T>
  FAULTLINE_INLINE constexpr T* locate(T* data, const coordinates<Layout::rank>& index) const {
    return data + Layout::offset(index, narrow_factors);
  }
};

// T[N0][N1]...
template <class T, size_t... N>
struct nested {
  using type = T;
};
template <class T, size_t First, size_t... Rest>
struct nested<T, First, Rest...> {
  using type = typename nested<T, Rest...>::type[First];
};

// Row-major too, but with the language's own subscripts, so that it compiles as a C array does.
template <size_t First, size_t... Rest>
struct c_array {
  static constexpr int rank = 1 + sizeof...(Rest);
  static constexpr bool strided = false;

  FAULTLINE_INLINE constexpr row_major<rank> dynamic() const {
    return {{{static_cast<int64_t>(First), static_cast<int64_t>(Rest)...}}};
  }

  template <class T>
  FAULTLINE_INLINE T* locate(T* data, const coordinates<rank>& index) const {
    return descend<0>(reinterpret_cast<typename nested<T, Rest...>::type*>(data), index);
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

template <class Row, size_t N>
FAULTLINE_INLINE constexpr auto first_of(Row (&rows)[N]) {
  if constexpr (stl::is_array_v<Row>) {
    return first_of(rows[0]);
  } else {
    return +rows;
  }
}

// The layout of a C array type.
template <class Array, size_t... Outer>
FAULTLINE_INLINE constexpr auto shape_of() {
  if constexpr (stl::is_array_v<Array>) {
    return shape_of<stl::remove_extent_t<Array>, Outer..., stl::extent_v<Array>>();
  } else {
    return c_array<Outer...>{}.dynamic();
  }
}

}  // namespace faultline::detail
