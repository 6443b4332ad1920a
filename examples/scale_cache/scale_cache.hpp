// MIXQ's linear layer: int8 weights and activations, with outlier columns kept in fp16.
// README.md has the formulas and the bugs.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <vector>

#include <faultline/faultline.hpp>

namespace fl = faultline;

namespace scale_cache {

inline constexpr float epsilon = 1e-6F;

// Normalised values are clamped to this, a little below fp16's largest.
inline constexpr float largest_value = 64504;

struct shape {
  int M;  // Rows: batch times tokens.
  int K;  // Input features, a multiple of 16.
  int N;  // Output features.
  int O;  // Outlier columns.
};

struct inputs {
  fl::ptr<const __half> x;      // [M, K]
  int pitch;                    // Elements from one row of x to the next, a multiple of 8.
  fl::ptr<const __half> gamma;  // [K]
  fl::ptr<const int> ind;       // [O], the outlier columns.
};

struct activations {
  fl::ptr<__half> xn;       // [M, K], normalised, and zero in the outlier columns.
  fl::ptr<__half> xo;       // [M, O], those columns.
  fl::ptr<std::int8_t> xq;  // [M, K], xn / x_scale.
  fl::ptr<__half> x_scale;  // [cache_rows], of which the first M are used.
  int cache_rows;
};

struct weights {
  fl::ptr<const std::int8_t> wq;  // [N, K]
  fl::ptr<const __half> w_scale;  // [N]
  fl::ptr<const __half> wo;       // [N, O]
};

// The kernels trust ind, so call this before uploading it. It throws std::invalid_argument unless
// the columns are distinct and in [0, K).
void check_outliers(const std::vector<int>& ind, int K);

// Each throws std::invalid_argument for a shape that it does not support, and does nothing if it
// has nothing to write.
void quantise(const shape& s, const inputs& in, const activations& out,
              cudaStream_t stream = nullptr);

// y is [M, N].
void multiply(const shape& s, const activations& in, const weights& w, fl::ptr<__half> y,
              cudaStream_t stream = nullptr);

}  // namespace scale_cache
