// The mapping of a view with the option fl::offset32.
#pragma once

#include <faultline/detail/core/mapping.hpp>

namespace faultline::detail {

// It keeps a copy of the extents or the strides as ints. If they were narrowed at each use, nvcc
// would turn the whole sum back into 64-bit arithmetic.
template <class Mapping>
struct offset32_mapping : Mapping {
  int narrow_factors[Mapping::rank];

  offset32_mapping() = default;
  FAULTLINE_INLINE constexpr offset32_mapping(const Mapping& wide)
      : Mapping(wide), narrow_factors{} {
    each_dim<Mapping::rank>(
        [&](int d) { narrow_factors[d] = static_cast<int>(wide.factors().at[d]); });
  }

  template <class T>
  FAULTLINE_INLINE constexpr T* locate(T* data, const coordinates<Mapping::rank>& index) const {
    return data + Mapping::offset(index, narrow_factors);
  }
};

}  // namespace faultline::detail
