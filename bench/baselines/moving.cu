// The kernels that move their pointers, raw.
#include "moving.hpp"

namespace moving {
namespace raw {

// In the first three, a thread takes one column.
__global__ void walk_columns(const float* __restrict__ a, const float* __restrict__ b,
                             float* __restrict__ y, int M, int N) {
  const int n = blockIdx.x * threads + threadIdx.x;
  if (n >= N) return;
  a += n;
  b += n;
  float sum = 0;
  for (int m = 0; m < M; ++m, a += N, b += N) sum += *a * *b;
  y[n] = sum;
}

__global__ void step_rows(const float* __restrict__ a, const float* __restrict__ b,
                          float* __restrict__ y, int M, int N) {
  const int n = blockIdx.x * threads + threadIdx.x;
  if (n >= N) return;
  float sum = 0;
  for (int m = 0; m < M; ++m, a += N, b += N) sum += a[n] * b[n];
  y[n] = sum;
}

__global__ void take_rows(const float* __restrict__ a, const float* __restrict__ b,
                          float* __restrict__ y, int M, int N) {
  const int n = blockIdx.x * threads + threadIdx.x;
  if (n >= N) return;
  float sum = 0;
  for (int m = 0; m < M; ++m) {
    const float *a_row = a + m * N, *b_row = b + m * N;
    sum += a_row[n] * b_row[n];
  }
  y[n] = sum;
}

// A block takes one row.
__global__ void within_rows(const float* __restrict__ a, const float* __restrict__ b,
                            float* __restrict__ y, int /*M*/, int N) {
  const int m = blockIdx.x, t = threadIdx.x;
  a += m * N;
  b += m * N;
  float sum = 0;
  for (int n = t; n < N; n += threads) sum += a[n] * b[n];
  y[m * threads + t] = sum;
}

}  // namespace raw

const launchers baseline{
    [](const float* a, const float* b, float* y, int M, int N, cudaStream_t on) {
      raw::walk_columns<<<blocks_for(N), threads, 0, on>>>(a, b, y, M, N);
    },
    [](const float* a, const float* b, float* y, int M, int N, cudaStream_t on) {
      raw::step_rows<<<blocks_for(N), threads, 0, on>>>(a, b, y, M, N);
    },
    [](const float* a, const float* b, float* y, int M, int N, cudaStream_t on) {
      raw::take_rows<<<blocks_for(N), threads, 0, on>>>(a, b, y, M, N);
    },
    [](const float* a, const float* b, float* y, int M, int N, cudaStream_t on) {
      raw::within_rows<<<M, threads, 0, on>>>(a, b, y, M, N);
    }};

}  // namespace moving
