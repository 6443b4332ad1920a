// An extension's kernel. It knows nothing of Faultline.
#include "gather.hpp"

__global__ void gather(const float* table, const std::int64_t* rows, float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = table[rows[i]];  // faults
}

void launch_gather(const float* table, const std::int64_t* rows, float* out, int n,
                   cudaStream_t stream) {
  gather<<<(n + 127) / 128, 128, 0, stream>>>(table, rows, out, n);
}
