// The everyday kernels on views that are made in the kernel.
#include <faultline/faultline.hpp>

#include "everyday.hpp"

namespace fl = faultline;

namespace everyday {
namespace on_views {

template <class T, int Rank>
using view = fl::tensor<T, Rank, fl::offset32>;

// A thread takes one channel of one sequence.
__global__ void convolve(fl::restrict_ptr<const float> x_data, fl::restrict_ptr<const float> w_data,
                         fl::restrict_ptr<float> y_data, int B, int T, int C) {
  const view<const float, 3> x(x_data, {B, T, C});
  const view<const float, 2> w(w_data, {taps, C});
  const view<float, 3> y(y_data, {B, T, C});
  const int b = blockIdx.y, c = blockIdx.x * threads + threadIdx.x;
  if (c >= C) return;
  for (int t = 0; t < T; ++t) {
    float sum = 0;
#pragma unroll
    for (int k = 0; k < taps; ++k) {
      if (t - k >= 0) sum += w(k, c) * x(b, t - k, c);
    }
    y(b, t, c) = sum;
  }
}

// A thread takes one row.
__global__ void csr_product(fl::restrict_ptr<const int> starts_data,
                            fl::restrict_ptr<const int> column_of_data,
                            fl::restrict_ptr<const float> values_data,
                            fl::restrict_ptr<const float> x_data, fl::restrict_ptr<float> y_data,
                            int rows, int columns, int entries) {
  const view<const int, 1> starts(starts_data, {rows + 1}), column_of(column_of_data, {entries});
  const view<const float, 1> values(values_data, {entries}), x(x_data, {columns});
  const view<float, 1> y(y_data, {rows});
  const int row = blockIdx.x * threads + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int n = starts[row], end = starts[row + 1]; n < end; ++n) sum += values[n] * x[column_of[n]];
  y[row] = sum;
}

// A block takes one tile of one head's scores, and a thread one score.
__global__ void attention_scores(fl::restrict_ptr<const float> q_data,
                                 fl::restrict_ptr<const float> k_data,
                                 fl::restrict_ptr<float> s_data, int H, int T, int D, float scale) {
  const view<const float, 3> q(q_data, {H, T, D}), k(k_data, {H, T, D});
  const view<float, 3> s(s_data, {H, T, T});
  __shared__ fl::array<float, side, side + 1> qs, ks;
  const int h = blockIdx.z, x = threadIdx.x, y = threadIdx.y;
  const int i = blockIdx.y * side + y, j0 = blockIdx.x * side;
  float sum = 0;
  for (int d0 = 0; d0 < D; d0 += side) {
    const int d = d0 + x;
    qs[y][x] = i < T && d < D ? q(h, i, d) : 0;
    ks[y][x] = j0 + y < T && d < D ? k(h, j0 + y, d) : 0;
    __syncthreads();
#pragma unroll
    for (int e = 0; e < side; ++e) sum += qs[y][e] * ks[x][e];
    __syncthreads();
  }
  if (i < T && j0 + x < T) s(h, i, j0 + x) = scale * sum;
}

}  // namespace on_views

const launchers views{
    [](const float* x, const float* w, float* y, int B, int T, int C, cudaStream_t on) {
      on_views::convolve<<<dim3(ceil_div(C, threads), B), threads, 0, on>>>(
          fl::bind(x, B * T * C, "x"), fl::bind(w, taps * C, "w"), fl::bind(y, B * T * C, "y"), B,
          T, C);
    },
    [](const csr& a, const float* x, float* y, cudaStream_t on) {
      on_views::csr_product<<<ceil_div(a.rows, threads), threads, 0, on>>>(
          fl::bind(a.starts, a.rows + 1, "starts"), fl::bind(a.column_of, a.entries, "column_of"),
          fl::bind(a.values, a.entries, "values"), fl::bind(x, a.columns, "x"),
          fl::bind(y, a.rows, "y"), a.rows, a.columns, a.entries);
    },
    [](const float* q, const float* k, float* s, int H, int T, int D, float scale,
       cudaStream_t on) {
      const dim3 grid(ceil_div(T, side), ceil_div(T, side), H);
      on_views::attention_scores<<<grid, dim3(side, side), 0, on>>>(
          fl::bind(q, H * T * D, "q"), fl::bind(k, H * T * D, "k"), fl::bind(s, H * T * T, "s"), H,
          T, D, scale);
    }};

}  // namespace everyday
