// The raw baseline of examples/wkv: the same algorithm with no Faultline in it.
#pragma once

#include <cuda_runtime.h>

namespace baseline::wkv {

struct inputs {
  int B, T, H;
  const float *r, *k, *v, *e, *u;
};

void forward(const inputs& in, float* y, cudaStream_t stream = nullptr);

void backward(const inputs& in, const float* gy, float* gr, float* gk, float* gv, float* gw,
              float* gu, float* workspace, cudaStream_t stream = nullptr);

// Both passes, on the buffers of a wkv::problem.
template <class Problem>
void run(const Problem& p, cudaStream_t stream = nullptr) {
  const inputs in{p.B, p.T, p.H, p.r.data(), p.k.data(), p.v.data(), p.e.data(), p.u.data()};
  forward(in, p.y.data(), stream);
  backward(in, p.gy.data(), p.gr.data(), p.gk.data(), p.gv.data(), p.gw.data(), p.gu.data(),
           p.workspace.data(), stream);
}

}  // namespace baseline::wkv
