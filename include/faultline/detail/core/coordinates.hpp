// One number for each dimension: an index, a shape or a set of strides.
#pragma once

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

inline constexpr int max_rank = 8;

// In the facts of a fault, the extent of a leading dimension that its record leaves out.
inline constexpr int64_t no_dimension = -0x7fffffffffffffff - 1;

template <int Rank>
struct coordinates {
  static constexpr int rank = Rank;

  int64_t at[Rank];
};

// Calls f(0), ..., f(Count - 1). A loop would be unrolled too, but only after nvcc has judged the
// kernel's own loops, whose unrolling and hoisting would then differ from the raw kernel's.
template <int Count, int Dim = 0, class Function>
FAULTLINE_INLINE constexpr void each_dim([[maybe_unused]] Function f) {
  if constexpr (Dim < Count) {
    f(Dim);
    each_dim<Count, Dim + 1>(f);
  }
}

template <int Count, int Rank>
FAULTLINE_INLINE constexpr coordinates<Count> last_dims(const coordinates<Rank>& all) {
  coordinates<Count> tail{};
  each_dim<Count>([&](int d) { tail.at[d] = all.at[Rank - Count + d]; });
  return tail;
}

}  // namespace faultline::detail
