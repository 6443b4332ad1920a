// The raw twin of examples/scale_cache: the same algorithm with no Faultline in it.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>

namespace twin::scale_cache {

struct shape {
  int M, K, N, O;
};

struct activations {
  __half *xn, *xo;
  std::int8_t* xq;
  __half* x_scale;
};

void quantise(const shape& s, const __half* x, int pitch, const __half* gamma, const int* ind,
              const activations& out, cudaStream_t stream = nullptr);

void multiply(const shape& s, const activations& in, const std::int8_t* wq, const __half* w_scale,
              const __half* wo, __half* y, cudaStream_t stream = nullptr);

}  // namespace twin::scale_cache
