// The everyday kernels, raw.
#include "everyday.hpp"

namespace everyday {
namespace raw {

// A thread takes one channel of one sequence.
__global__ void convolve(const float* __restrict__ x, const float* __restrict__ w,
                         float* __restrict__ y, int /*B*/, int T, int C) {
  const int b = blockIdx.y, c = blockIdx.x * threads + threadIdx.x;
  if (c >= C) return;
  for (int t = 0; t < T; ++t) {
    float sum = 0;
#pragma unroll
    for (int k = 0; k < taps; ++k) {
      if (t - k >= 0) sum += w[k * C + c] * x[(b * T + t - k) * C + c];
    }
    y[(b * T + t) * C + c] = sum;
  }
}

// A thread takes one row.
__global__ void csr_product(const int* __restrict__ starts, const int* __restrict__ column_of,
                            const float* __restrict__ values, const float* __restrict__ x,
                            float* __restrict__ y, int rows, int /*columns*/, int /*entries*/) {
  const int row = blockIdx.x * threads + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int n = starts[row], end = starts[row + 1]; n < end; ++n) sum += values[n] * x[column_of[n]];
  y[row] = sum;
}

// A block takes one tile of one head's scores, and a thread one score.
__global__ void attention_scores(const float* __restrict__ q, const float* __restrict__ k,
                                 float* __restrict__ s, int /*H*/, int T, int D, float scale) {
  __shared__ float qs[side][side + 1], ks[side][side + 1];
  const int h = blockIdx.z, x = threadIdx.x, y = threadIdx.y;
  const int i = blockIdx.y * side + y, j0 = blockIdx.x * side;
  float sum = 0;
  for (int d0 = 0; d0 < D; d0 += side) {
    const int d = d0 + x;
    qs[y][x] = i < T && d < D ? q[(h * T + i) * D + d] : 0;
    ks[y][x] = j0 + y < T && d < D ? k[(h * T + j0 + y) * D + d] : 0;
    __syncthreads();
#pragma unroll
    for (int e = 0; e < side; ++e) sum += qs[y][e] * ks[x][e];
    __syncthreads();
  }
  if (i < T && j0 + x < T) s[(h * T + i) * T + j0 + x] = scale * sum;
}

}  // namespace raw

const launchers baseline{
    [](const float* x, const float* w, float* y, int B, int T, int C, cudaStream_t on) {
      raw::convolve<<<dim3(ceil_div(C, threads), B), threads, 0, on>>>(x, w, y, B, T, C);
    },
    [](const csr& a, const float* x, float* y, cudaStream_t on) {
      raw::csr_product<<<ceil_div(a.rows, threads), threads, 0, on>>>(
          a.starts, a.column_of, a.values, x, y, a.rows, a.columns, a.entries);
    },
    [](const float* q, const float* k, float* s, int H, int T, int D, float scale,
       cudaStream_t on) {
      const dim3 grid(ceil_div(T, side), ceil_div(T, side), H);
      raw::attention_scores<<<grid, dim3(side, side), 0, on>>>(q, k, s, H, T, D, scale);
    }};

}  // namespace everyday
