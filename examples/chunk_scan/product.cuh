// A block's tile of a matrix product. The operands pass through shared memory, and each thread
// keeps a patch of the sums in registers.
#pragma once

#include "chunk_scan/chunk_scan.hpp"

namespace chunk_scan {

// The threads form a square, and a row of it is half a warp.
constexpr int side = 16;
constexpr int threads = side * side;
constexpr int depth = 16;  // Terms of the sum that are staged at a time.

// threadIdx.x with a known bound, which lets nvcc remove the checks of indices into a panel.
__device__ __forceinline__ unsigned thread() { return fl::thread_x<threads>(); }

__device__ __forceinline__ float4 operator*(float a, float4 v) {
  return {a * v.x, a * v.y, a * v.z, a * v.w};
}
__device__ __forceinline__ float4 operator*(float4 u, float4 v) {
  return {u.x * v.x, u.y * v.y, u.z * v.z, u.w * v.w};
}
__device__ __forceinline__ float4 operator+(float4 u, float4 v) {
  return {u.x + v.x, u.y + v.y, u.z + v.z, u.w + v.w};
}

// Columns [column, column + 4) of a matrix, or zeros outside its `height` rows of `width`.
template <class Matrix>
__device__ __forceinline__ float4 four(const Matrix& matrix, int height, int width, int row,
                                       int column) {
  return row < height && column < width ? fl::load<float4>(matrix, row, column) : float4{};
}

// `depth` terms of an operand, for N rows or columns of the tile. A source is a function that gives
// four neighbours in memory, which lie along one axis or the other.
template <int N>
struct alignas(16) panel {
  fl::array<float, depth, N + 4> values;  // The padding spreads a transposing store over the banks.

  // source(k, n) is term k for n to n + 3.
  template <class Source>
  __device__ __forceinline__ void copy(Source source) {
#pragma unroll
    for (int start = 0; start < depth * N / 4; start += threads) {
      const unsigned at = start + thread();
      const int k = at / (N / 4);
      const int n = at % (N / 4) * 4;
      if (depth * N / 4 >= threads || k < depth) fl::store(source(k, n), values, k, n);
    }
  }

  // source(n, k) is terms k to k + 3 for n.
  template <class Source>
  __device__ __forceinline__ void transpose(Source source) {
#pragma unroll
    for (int start = 0; start < depth * N / 4; start += threads) {
      const unsigned at = start + thread();
      const int n = at / (depth / 4);
      const int k = at % (depth / 4) * 4;
      if (depth * N / 4 < threads && n >= N) break;
      const float4 v = source(n, k);
      values(k, n) = v.x, values(k + 1, n) = v.y, values(k + 2, n) = v.z, values(k + 3, n) = v.w;
    }
  }
};

template <int N>
struct alignas(N < 4 ? 4 * N : 16) strip {
  fl::array<float, N> values;
};

// One thread's part of a BM x BN tile: M x N sums, from (row, column) of the tile.
template <int BM, int BN>
struct patch {
  static constexpr int M = BM / side, N = BN / side;

  static __device__ __forceinline__ int row() { return thread() / side * M; }
  static __device__ __forceinline__ int column() { return thread() % side * N; }

  alignas(16) fl::array<float, M, N> sum{};

  // Adds left x right. Every thread must call it, and the panels may be refilled once it returns.
  __device__ __forceinline__ void add(const panel<BM>& left, const panel<BN>& right) {
    __syncthreads();
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      const auto a = fl::load<strip<M>>(left.values, k, row());
      const auto b = fl::load<strip<N>>(right.values, k, column());
#pragma unroll
      for (int m = 0; m < M; ++m) {
#pragma unroll
        for (int n = 0; n < N; ++n) sum(m, n) += a.values[m] * b.values[n];
      }
    }
    __syncthreads();
  }

  // Adds sum_k a[i0 + i, k] b[j0 + j, k], for two matrices of the same height and width.
  template <class Matrix>
  __device__ __forceinline__ void add_rows(panel<BM>& left, panel<BN>& right, const Matrix& a,
                                           int i0, const Matrix& b, int j0, int height, int width) {
    for (int k0 = 0; k0 < width; k0 += depth) {
      left.transpose([&](int i, int k) { return four(a, height, width, i0 + i, k0 + k); });
      right.transpose([&](int j, int k) { return four(b, height, width, j0 + j, k0 + k); });
      add(left, right);
    }
  }
};

}  // namespace chunk_scan
