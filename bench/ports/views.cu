// The small kernels on views. By default they have offset32 and are made in the kernel;
// WIDE_OFFSETS and AS_ARGUMENTS build the other ways of using them.
#include <faultline/faultline.hpp>

#include "small.hpp"

namespace fl = faultline;

namespace small {
namespace on_views {

#ifdef WIDE_OFFSETS
template <class T, int Rank, class... Options>
using view = fl::tensor<T, Rank, Options...>;
#else
template <class T, int Rank, class... Options>
using view = fl::tensor<T, Rank, fl::offset32, Options...>;
#endif

#ifdef AS_ARGUMENTS
template <class T, int Rank>
using input = view<const T, Rank, fl::read_only>;
template <class T, int Rank>
using output = view<T, Rank>;

template <class View, class... Extents>
__device__ View open(const View& given, Extents...) {
  return given;
}

template <class T, class... Extents>
view<T, sizeof...(Extents)> pass(T* data, const char* name, Extents... extents) {
  return {data, {extents...}, name};
}
#else
template <class T, int Rank>
using input = fl::restrict_ptr<const T>;
template <class T, int Rank>
using output = fl::restrict_ptr<T>;

template <class T, class... Extents>
__device__ view<T, sizeof...(Extents)> open(fl::ptr<T> given, Extents... extents) {
  return {given, {extents...}};
}

template <class T, class... Extents>
fl::ptr<T> pass(T* data, const char* name, Extents... extents) {
  return fl::bind(data, (extents * ...), name);
}
#endif

__global__ void stream(float a, input<float, 1> x_given, output<float, 1> y_given, int n) {
  const auto x = open(x_given, n);
  const auto y = open(y_given, n);
  const int end = min(n, static_cast<int>(blockIdx.x + 1) * threads * per_thread);
  for (int i = blockIdx.x * threads * per_thread + threadIdx.x; i < end; i += threads) {
    y(i) += a * x(i);
  }
}

__global__ void gather(input<float, 1> table_given, int rows, input<int, 1> index_given,
                       output<float, 1> out_given, int n) {
  const auto table = open(table_given, rows);
  const auto index = open(index_given, n);
  const auto out = open(out_given, n);
  const int end = min(n, static_cast<int>(blockIdx.x + 1) * threads * per_thread);
  for (int i = blockIdx.x * threads * per_thread + threadIdx.x; i < end; i += threads) {
    out(i) = table(index(i));
  }
}

__global__ void row_sums(input<float, 2> a_given, input<float, 1> b_given,
                         output<float, 1> sums_given, int M, int N) {
  const auto a = open(a_given, M, N);
  const auto b = open(b_given, N);
  const auto sums = open(sums_given, M);
  const int m = blockIdx.x;
  float sum = 0;
  for (int j = threadIdx.x; j < N; j += threads) sum += a(m, j) * b(j);
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0U, sum, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(&sums(m), sum);
}

__global__ void add_vectors(input<float4, 1> a_given, input<float4, 1> b_given,
                            output<float4, 1> c_given, int n) {
  const auto a = open(a_given, n), b = open(b_given, n);
  const auto c = open(c_given, n);
  const int i = blockIdx.x * threads + threadIdx.x;
  if (i >= n) return;
  const float4 u = a(i), v = b(i);
  c(i) = {u.x + v.x, u.y + v.y, u.z + v.z, u.w + v.w};
}

__global__ void __launch_bounds__(threads) matmul(input<float, 2> a_given, input<float, 2> b_given,
                                                  output<float, 2> c_given, int M, int N, int K) {
  const auto a = open(a_given, M, K), b = open(b_given, K, N);
  const auto c = open(c_given, M, N);
  alignas(16) __shared__ fl::array<float, depth, tile + 4> as;
  alignas(16) __shared__ fl::array<float, depth, tile> bs;
  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
  const int m0 = blockIdx.y * tile, n0 = blockIdx.x * tile;
  fl::array<float, 4, 4> sum{};
  for (int k0 = 0; k0 < K; k0 += depth) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      as[x][y + 16 * i] = a(m0 + y + 16 * i, k0 + x);
      bs[y][x + 16 * i] = b(k0 + y, n0 + x + 16 * i);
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
  for (int i = 0; i < 16; ++i) c(m0 + 4 * y + i / 4, n0 + 4 * x + i % 4) = sum[i / 4][i % 4];
}

}  // namespace on_views

using on_views::pass;

const launchers views{
    [](float a, const float* x, float* y, int n, cudaStream_t on) {
      on_views::stream<<<blocks_for(n), threads, 0, on>>>(a, pass(x, "x", n), pass(y, "y", n), n);
    },
    [](const float* table, int rows, const int* index, float* out, int n, cudaStream_t on) {
      on_views::gather<<<blocks_for(n), threads, 0, on>>>(
          pass(table, "table", rows), rows, pass(index, "index", n), pass(out, "out", n), n);
    },
    [](const float* a, const float* b, float* sums, int M, int N, cudaStream_t on) {
      on_views::row_sums<<<M, threads, 0, on>>>(pass(a, "a", M, N), pass(b, "b", N),
                                                pass(sums, "sums", M), M, N);
    },
    [](const float4* a, const float4* b, float4* c, int n, cudaStream_t on) {
      on_views::add_vectors<<<blocks_for_vectors(n), threads, 0, on>>>(
          pass(a, "a", n), pass(b, "b", n), pass(c, "c", n), n);
    },
    [](const float* a, const float* b, float* c, int M, int N, int K, cudaStream_t on) {
      on_views::matmul<<<dim3(N / tile, M / tile), threads, 0, on>>>(
          pass(a, "a", M, K), pass(b, "b", K, N), pass(c, "c", M, N), M, N, K);
    }};

}  // namespace small
