// The layer in double precision, with nothing rounded. Rounding to int8 is discontinuous, so the
// two steps are checked separately, and the product's reference uses the device's activations.
#pragma once

#include <vector>

#include "scale_cache/scale_cache.hpp"

namespace scale_cache {

// Row-major and dense, with the shapes of scale_cache.hpp.
struct host_activations {
  std::vector<double> xn, xo, xq, x_scale;
};

struct host_weights {
  std::vector<double> wq, w_scale, wo;
};

host_activations reference_quantise(const shape& s, const std::vector<double>& x,
                                    const std::vector<double>& gamma, const std::vector<int>& ind);

std::vector<double> reference_multiply(const shape& s, const host_activations& a,
                                       const host_weights& w);

}  // namespace scale_cache
