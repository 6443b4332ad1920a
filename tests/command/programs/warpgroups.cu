// Kernels for sm_90a with wgmma and setmaxnreg, which know nothing of Faultline. On a GPU,
// `program STEP` runs two of them, which fault if the step is 1.
#include <cstdio>
#include <cstdlib>

#include "../../machine_code/warpgroups.cuh"

__global__ void checks_afterwards(float* out, descriptor a, descriptor b, int steps) {
  float sum[8] = {};
  for (int k = 0; k < steps; ++k) multiply(sum, a + k, b, [] {});
  for (int i = 0; i < 8; ++i) out[8 * threadIdx.x + i] = sum[i];
}

__global__ void checks_in_flight(float* out, const float* scales, descriptor a, descriptor b, int steps) {
  __shared__ float table[4][16];
  float sum[8] = {};
  float scale = 0;
  table[threadIdx.x % 4][threadIdx.x % 16] = scales[0];
  for (int k = 0; k < steps; ++k) multiply(sum, a + k, b, [&] { scale += scales[k] * table[steps][k]; });
  for (int i = 0; i < 8; ++i) out[8 * threadIdx.x + i] = sum[i] * scale;
}

template <int Kept>
__global__ void __launch_bounds__(384, 1) from_pointer(float* out, const int* in, int n) {
  relay<Kept>(out, [&] { return in[n + threadIdx.x]; });
}

__device__ int cube[2][3][128];
template <int Kept>
__global__ void __launch_bounds__(384, 1) from_array(float* out, int n) {
  relay<Kept>(out, [&] { return cube[n][blockIdx.x][threadIdx.x]; });
}

template __global__ void from_pointer<40>(float*, const int*, int);
template __global__ void from_array<40>(float*, int);

__global__ void __launch_bounds__(384, 1)
    pipeline(float* out, const int* pages, const float4* cache, descriptor a, descriptor b, int steps) {
  __shared__ float4 stages[4][128];
  run_pipeline(
      stages, a, b, steps, [&](int k) { return cache[pages[blockIdx.x * steps + k] * 128 + threadIdx.x]; },
      [&](int i, float value) { out[8 * threadIdx.x + i] = value; });
}

int main(int, char** arguments) {
  const auto step = static_cast<int>(std::strtol(arguments[1], nullptr, 10));
  float* out = nullptr;
  int* in = nullptr;
  cudaMallocManaged(&out, 384 * sizeof(float));
  cudaMallocManaged(&in, 128 * sizeof(int));
  for (int i = 0; i < 128; ++i) in[i] = i;
  from_array<24><<<1, 384>>>(out, 1);
  from_pointer<24><<<1, 384>>>(out, in, step);
  if (cudaDeviceSynchronize() != cudaSuccess) return 3;
  std::printf("%g\n", out[383]);
}
