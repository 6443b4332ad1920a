// The small kernels, raw.
#include "small.hpp"

namespace small {
namespace raw {

__global__ void stream(float a, const float* __restrict__ x, float* __restrict__ y, int n) {
  const int end = min(n, static_cast<int>(blockIdx.x + 1) * threads * per_thread);
  for (int i = blockIdx.x * threads * per_thread + threadIdx.x; i < end; i += threads) {
    y[i] += a * x[i];
  }
}

__global__ void gather(const float* __restrict__ table, int /*rows*/, const int* __restrict__ index,
                       float* __restrict__ out, int n) {
  const int end = min(n, static_cast<int>(blockIdx.x + 1) * threads * per_thread);
  for (int i = blockIdx.x * threads * per_thread + threadIdx.x; i < end; i += threads) {
    out[i] = table[index[i]];
  }
}

// A block takes one row.
__global__ void row_sums(const float* __restrict__ a, const float* __restrict__ b,
                         float* __restrict__ sums, int /*M*/, int N) {
  const int m = blockIdx.x;
  float sum = 0;
  for (int j = threadIdx.x; j < N; j += threads) sum += a[m * N + j] * b[j];
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0U, sum, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(sums + m, sum);
}

__global__ void add_vectors(const float4* __restrict__ a, const float4* __restrict__ b,
                            float4* __restrict__ c, int n) {
  const int i = blockIdx.x * threads + threadIdx.x;
  if (i >= n) return;
  const float4 u = a[i], v = b[i];
  c[i] = {u.x + v.x, u.y + v.y, u.z + v.z, u.w + v.w};
}

// Each of 16 x 16 threads keeps 4 x 4 sums.
__global__ void __launch_bounds__(threads)
    matmul(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c,
           int /*M*/, int N, int K) {
  alignas(16) __shared__ float as[depth][tile + 4], bs[depth][tile];
  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
  const int m0 = blockIdx.y * tile, n0 = blockIdx.x * tile;
  float sum[4][4] = {};
  for (int k0 = 0; k0 < K; k0 += depth) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      as[x][y + 16 * i] = a[(m0 + y + 16 * i) * K + (k0 + x)];
      bs[y][x + 16 * i] = b[(k0 + y) * N + (n0 + x + 16 * i)];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < depth; ++k) {
#pragma unroll
      for (int i = 0; i < 16; ++i) sum[i / 4][i % 4] += as[k][4 * y + i / 4] * bs[k][4 * x + i % 4];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 16; ++i)
    c[(m0 + 4 * y + i / 4) * N + (n0 + 4 * x + i % 4)] = sum[i / 4][i % 4];
}

}  // namespace raw

const launchers baseline{
    [](float a, const float* x, float* y, int n, cudaStream_t on) {
      raw::stream<<<blocks_for(n), threads, 0, on>>>(a, x, y, n);
    },
    [](const float* table, int rows, const int* index, float* out, int n, cudaStream_t on) {
      raw::gather<<<blocks_for(n), threads, 0, on>>>(table, rows, index, out, n);
    },
    [](const float* a, const float* b, float* sums, int M, int N, cudaStream_t on) {
      raw::row_sums<<<M, threads, 0, on>>>(a, b, sums, M, N);
    },
    [](const float4* a, const float4* b, float4* c, int n, cudaStream_t on) {
      raw::add_vectors<<<blocks_for_vectors(n), threads, 0, on>>>(a, b, c, n);
    },
    [](const float* a, const float* b, float* c, int M, int N, int K, cudaStream_t on) {
      raw::matmul<<<dim3(N / tile, M / tile), threads, 0, on>>>(a, b, c, M, N, K);
    }};

}  // namespace small
