// The everyday kernels on pointers and arrays: the baseline, with other types.
#include <faultline/faultline.hpp>

#include "everyday.hpp"

namespace fl = faultline;

namespace everyday {
namespace on_pointers {

// A thread takes one channel of one sequence.
__global__ void convolve(fl::restrict_ptr<const float> x, fl::restrict_ptr<const float> w,
                         fl::restrict_ptr<float> y, int /*B*/, int T, int C) {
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
__global__ void csr_product(fl::restrict_ptr<const int> starts,
                            fl::restrict_ptr<const int> column_of,
                            fl::restrict_ptr<const float> values, fl::restrict_ptr<const float> x,
                            fl::restrict_ptr<float> y, int rows, int /*columns*/, int /*entries*/) {
  const int row = blockIdx.x * threads + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int n = starts[row], end = starts[row + 1]; n < end; ++n) sum += values[n] * x[column_of[n]];
  y[row] = sum;
}

// A block takes one tile of one head's scores, and a thread one score.
__global__ void attention_scores(fl::restrict_ptr<const float> q, fl::restrict_ptr<const float> k,
                                 fl::restrict_ptr<float> s, int /*H*/, int T, int D, float scale) {
  __shared__ fl::array<float, side, side + 1> qs, ks;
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

}  // namespace on_pointers

const launchers pointers{
    [](const float* x, const float* w, float* y, int B, int T, int C, cudaStream_t on) {
      on_pointers::convolve<<<dim3(ceil_div(C, threads), B), threads, 0, on>>>(
          fl::bind(x, B * T * C, "x"), fl::bind(w, taps * C, "w"), fl::bind(y, B * T * C, "y"), B,
          T, C);
    },
    [](const csr& a, const float* x, float* y, cudaStream_t on) {
      on_pointers::csr_product<<<ceil_div(a.rows, threads), threads, 0, on>>>(
          fl::bind(a.starts, a.rows + 1, "starts"), fl::bind(a.column_of, a.entries, "column_of"),
          fl::bind(a.values, a.entries, "values"), fl::bind(x, a.columns, "x"),
          fl::bind(y, a.rows, "y"), a.rows, a.columns, a.entries);
    },
    [](const float* q, const float* k, float* s, int H, int T, int D, float scale,
       cudaStream_t on) {
      const dim3 grid(ceil_div(T, side), ceil_div(T, side), H);
      on_pointers::attention_scores<<<grid, dim3(side, side), 0, on>>>(
          fl::bind(q, H * T * D, "q"), fl::bind(k, H * T * D, "k"), fl::bind(s, H * T * T, "s"), H,
          T, D, scale);
    }};

}  // namespace everyday
