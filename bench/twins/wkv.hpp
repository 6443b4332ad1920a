// The raw twin of examples/wkv: the same algorithm with no Faultline in it.
#pragma once

#include <cuda_runtime.h>

namespace twin::wkv {

struct inputs {
  int B, T, H;
  const float *r, *k, *v, *e, *u;
};

void forward(const inputs& in, float* y, cudaStream_t stream = nullptr);

void backward(const inputs& in, const float* gy, float* gr, float* gk, float* gv, float* gw,
              float* gu, float* workspace, cudaStream_t stream = nullptr);

}  // namespace twin::wkv
