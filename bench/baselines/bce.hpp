// The raw baseline of examples/bce: the same algorithm with no Faultline in it.
#pragma once

#include <cuda_runtime.h>

namespace baseline::bce {

// `partials` has room for 3 * 2048 floats. `result` has four: loss, entropy, dice and mass.
void loss(int n, const float* p, const float* t, void* partials, void* result,
          cudaStream_t stream = nullptr);

void gradient(int n, const float* p, const float* t, const void* result, float* dp,
              cudaStream_t stream = nullptr);

// The loss and its gradient, on the buffers of a bce::problem.
template <class Problem>
void run(const Problem& p, cudaStream_t stream = nullptr) {
  loss(p.n, p.p.data(), p.t.data(), p.partials.data(), p.result.data(), stream);
  gradient(p.n, p.p.data(), p.t.data(), p.result.data(), p.dp.data(), stream);
}

}  // namespace baseline::bce
