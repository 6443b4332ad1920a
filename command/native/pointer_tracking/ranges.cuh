// Checks for a pointer that is handed to one of CUDA's functions, over all that the function will
// touch. Each takes the argument and gives it back.
#pragma once

#include "access.cuh"

namespace nvcuda::wmma {
struct row_major;
struct matrix_a;
struct matrix_b;
}  // namespace nvcuda::wmma

namespace faultline_run {

// For memcpy and its kin: `count` bytes, or elements.
template <int Site, bool CountsElements = false, class X>
FAULTLINE_RUN_INLINE X&& range(X&& x, [[maybe_unused]] const bounds& known,
                               [[maybe_unused]] std::uint64_t count,
                               [[maybe_unused]] const access_site& site) {
  if constexpr (is_pointer_or_array<X>) {
    count_site<Site, census_pointer>();
    const std::uint64_t unit = CountsElements ? fl::size_of<pointee_t<X>> : 1;
    faultline_run::check_bytes<pointee_t<X>>(x, count * unit, 1, known, site);
  } else {
    count_site<Site, plain<X>>();
  }
  return static_cast<X&&>(x);
}

// For the atomics and the loads and stores with a cache hint: one element.
template <int Site, class X>
FAULTLINE_RUN_INLINE X&& pointee(X&& x, [[maybe_unused]] const bounds& known,
                                 [[maybe_unused]] std::int64_t index,
                                 [[maybe_unused]] const access_site& site) {
  if constexpr (is_pointer_or_array<X>) {
    count_site<Site, census_pointer>();
    using T = pointee_t<X>;
    // NOLINTNEXTLINE(modernize-avoid-c-style-cast): it may have to drop const or volatile.
    auto* const element = (T*)(fl::as_bytes(x) + index * std::int64_t{fl::size_of<T>});
    faultline_run::check_bytes<T>(element, fl::size_of<T>, fl::align_of<T>, known, site);
  } else {
    count_site<Site, plain<X>>();
  }
  return static_cast<X&&>(x);
}

// The elements from the first of a fragment's tile in memory to its last.
template <template <class, int, int, int, class, class> class Fragment, class Use, int M, int N,
          int K, class T, class Layout>
FAULTLINE_RUN_INLINE std::uint64_t tile_reach(const Fragment<Use, M, N, K, T, Layout>*,
                                              std::uint64_t leading_dimension,
                                              int memory_layout = 0) {
  constexpr int rows = std::is_same_v<Use, nvcuda::wmma::matrix_b> ? K : M;
  constexpr int columns = std::is_same_v<Use, nvcuda::wmma::matrix_a> ? K : N;
  constexpr int mem_row_major = 0;
  const bool by_rows = std::is_void_v<Layout> ? memory_layout == mem_row_major
                                              : std::is_same_v<Layout, nvcuda::wmma::row_major>;
  // Elements of less than a byte have a K of 32 or more. Their tiles are not checked.
  if (K >= 32) return 0;
  return by_rows ? (rows - 1) * leading_dimension + columns
                 : (columns - 1) * leading_dimension + rows;
}

}  // namespace faultline_run
