// The int8 product, its dequantisation, and the outliers' share:
//
//   y[m,n] = x_scale[m] w_scale[n] sum_c xq[m,c] wq[n,c] + sum_o xo[m,o] wo[n,o]
//
// A block owns 64 x 64 of y. Each of its 16 x 16 threads owns 4 x 4 of those, 16 apart.
#pragma once

#include "scale_cache/scale_cache.hpp"

namespace scale_cache {

constexpr int tile = 64;
constexpr int side = 16;
constexpr int each = tile / side;
constexpr int product_threads = side * side;

// Adds the dot product of 16 pairs of int8.
__device__ __forceinline__ int dot16(int4 a, int4 b, int sum) {
  return __dp4a(a.w, b.w, __dp4a(a.z, b.z, __dp4a(a.y, b.y, __dp4a(a.x, b.x, sum))));
}

// Adds the products of each of the thread's rows of `left` with each of its rows of `right`.
template <int Depth, class Tile, class Sums, class MultiplyAdd>
__device__ __forceinline__ void accumulate(const Tile& left, const Tile& right, Sums& sums,
                                           MultiplyAdd multiply_add) {
  const int tx = threadIdx.x, ty = threadIdx.y;
#pragma unroll
  for (int c = 0; c < Depth; ++c) {
#pragma unroll
    for (int i = 0; i < each; ++i) {
#pragma unroll
      for (int j = 0; j < each; ++j)
        sums[i][j] = multiply_add(left[ty + i * side][c], right[tx + j * side][c], sums[i][j]);
    }
  }
}

__global__ void __launch_bounds__(product_threads)
    product_kernel(int M, int K, int N, int O, fl::restrict_ptr<const std::int8_t> xq,
                   fl::restrict_ptr<const __half> x_scale, fl::restrict_ptr<const __half> xo,
                   fl::restrict_ptr<const std::int8_t> wq, fl::restrict_ptr<const __half> w_scale,
                   fl::restrict_ptr<const __half> wo, fl::restrict_ptr<__half> y) {
  // An odd pitch puts neighbouring rows in different banks.
  constexpr int depth = product_threads / tile;
  __shared__ fl::array<int4, tile, depth + 1> xq_tile, wq_tile;
  __shared__ fl::array<float, tile, side + 1> xo_tile, wo_tile;

  const int tx = threadIdx.x, ty = threadIdx.y;
  const int m0 = blockIdx.y * tile, n0 = blockIdx.x * tile;

  // In each step a thread moves 16 bytes of each operand, which it fetched a step earlier.
  const int chunks = K / 16, r = (ty * side + tx) / depth, lane = tx % depth;
  const auto xq16 = fl::cast<int4>(xq), wq16 = fl::cast<int4>(wq);
  int4 xq_next, wq_next;
  const auto fetch = [&](int c) {
    xq_next = wq_next = {};
    if (c < chunks && m0 + r < M) xq_next = xq16[(m0 + r) * chunks + c];
    if (c < chunks && n0 + r < N) wq_next = wq16[(n0 + r) * chunks + c];
  };

  fl::array<int, each, each> products{};
  fetch(lane);
  for (int c0 = 0; c0 < chunks; c0 += depth) {
    xq_tile[r][lane] = xq_next, wq_tile[r][lane] = wq_next;
    __syncthreads();
    fetch(c0 + depth + lane);
    accumulate<depth>(xq_tile, wq_tile, products, dot16);
    __syncthreads();
  }

  fl::array<float, each, each> addends{};
  for (int o0 = 0; o0 < O; o0 += side) {
#pragma unroll
    for (int i = 0; i < each; ++i) {
      const int row = ty + i * side, m = m0 + row, n = n0 + row, o = o0 + tx;
      xo_tile[row][tx] = m < M && o < O ? __half2float(xo[m * O + o]) : 0;
      wo_tile[row][tx] = n < N && o < O ? __half2float(wo[n * O + o]) : 0;
    }
    __syncthreads();
    accumulate<side>(xo_tile, wo_tile, addends,
                     [](float a, float b, float c) { return a * b + c; });
    __syncthreads();
  }

#pragma unroll
  for (int i = 0; i < each; ++i) {
#pragma unroll
    for (int j = 0; j < each; ++j) {
      const int m = m0 + ty + i * side, n = n0 + tx + j * side;
      if (m >= M || n >= N) continue;
      const float scale = __half2float(x_scale[m]) * __half2float(w_scale[n]);
      y[m * N + n] = static_cast<float>(products[i][j]) * scale + addends[i][j];
    }
  }
}

}  // namespace scale_cache
