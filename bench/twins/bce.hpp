// The raw twin of examples/bce: the same algorithm with no Faultline in it.
#pragma once

#include <cuda_runtime.h>

namespace twin::bce {

// `partials` has room for 3 * 2048 floats. `result` has four: loss, entropy, dice and mass.
void loss(int n, const float* p, const float* t, void* partials, void* result,
          cudaStream_t stream = nullptr);

void gradient(int n, const float* p, const float* t, const void* result, float* dp,
              cudaStream_t stream = nullptr);

}  // namespace twin::bce
