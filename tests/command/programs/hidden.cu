// A harmless fault in one kernel, which hides others: `program KERNEL...` launches each in turn.
#include <cuda_pipeline.h>

#include <cstdio>
#include <string>

__device__ float peek(const float* weights, int i) {
  return weights[i];  // The harmless read.
}

namespace layers {
template <int Steps>
__global__ void prefetch(const float* weights, float* out) {
  float sum = 100;
#pragma unroll
  for (int step = 0; step < Steps; ++step) sum += peek(weights, 4 * step + threadIdx.x);  // Its call.
  out[threadIdx.x] = sum;
}
}  // namespace layers

__global__ void shift(float* out) {
  out[threadIdx.x + 1] += 1;  // The hidden write.
  atomicAdd(&out[0], 1);
}

struct cells {
  float first[2];
  float second[2];
};

__device__ void put(cells* to, int i) {
  to->first[i] = 7;  // The index.
}

__global__ void members(cells* out) { put(out, threadIdx.x); }

__global__ void stage(const float* weights, float* out) {
  __shared__ float staged[4];
  staged[threadIdx.x] = -1;
  __pipeline_memcpy_async(&staged[threadIdx.x], &weights[threadIdx.x + 2], sizeof(float));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[threadIdx.x] = staged[threadIdx.x];
}

__device__ __noinline__ float first_of(float** table) {
  return *table[threadIdx.x / 4];  // Through a table.
}

__global__ void indirect(float** table, float* out) {
  out[threadIdx.x] = first_of(table);
}

int main(int count, char** arguments) {
  float* x = nullptr;
  float* y = nullptr;
  float** table = nullptr;
  cudaMallocManaged(&x, 4 * sizeof(float));
  cudaMallocManaged(&y, 4 * sizeof(float));
  cudaMallocManaged(&table, sizeof(float*));
  for (int i = 0; i < 4; ++i) x[i] = static_cast<float>(i + 1), y[i] = 0;
  *table = x;
  for (int n = 1; n < count; ++n) {
    const std::string kernel = arguments[n];
    if (kernel == "right") layers::prefetch<1><<<1, 4>>>(x, y);
    if (kernel == "prefetch") layers::prefetch<80><<<1, 4>>>(x, y);
    if (kernel == "shift") shift<<<1, 4>>>(y);
    if (kernel == "members") members<<<1, 4>>>(reinterpret_cast<cells*>(y));
    if (kernel == "stage") stage<<<1, 4>>>(x, y);
    if (kernel == "indirect") indirect<<<1, 4>>>(table, y);
    if (cudaDeviceSynchronize() != cudaSuccess) return 3;
    std::printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);
  }
}
