// The raw baseline of examples/scale_cache: the same algorithm with no Faultline in it.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>

namespace baseline::scale_cache {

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

// Both kernels, on the buffers of a scale_cache::problem.
template <class Problem>
void run(const Problem& p, cudaStream_t stream = nullptr) {
  const shape s{p.s.M, p.s.K, p.s.N, p.s.O};
  const activations a{p.xn.data(), p.xo.data(), p.xq.data(), p.x_scale.data()};
  quantise(s, p.x.data(), p.host.pitch, p.gamma.data(), p.ind.data(), a, stream);
  multiply(s, a, p.wq.data(), p.w_scale.data(), p.wo.data(), p.y.data(), stream);
}

}  // namespace baseline::scale_cache
