// The small kernels, written so that a range is checked once and the loops carry no check.
#include <faultline/faultline.hpp>

#include "small.hpp"

namespace fl = faultline;

namespace small {
namespace on_ranges {

template <class T, int Rank = 1>
using input = fl::tensor<const T, Rank, fl::offset32, fl::required, fl::read_only>;
template <class T, int Rank = 1>
using output = fl::tensor<T, Rank, fl::offset32, fl::required>;

constexpr int per_block = threads * per_thread;

__global__ void stream(float a, fl::restrict_ptr<const float> x_data,
                       fl::restrict_ptr<float> y_data, int n) {
  const int first = blockIdx.x * per_block, count = min(n - first, per_block);
  const auto x = input<float>(x_data, n).subspan(first, count);
  const auto y = output<float>(y_data, n).subspan(first, count);
  for (int i = fl::thread_x<threads>(); i < count; i += threads) y[i] += a * x[i];
}

// An index that is read from memory can only be checked as it arrives.
__global__ void gather(fl::restrict_ptr<const float> table_data, int rows,
                       fl::restrict_ptr<const int> index_data, fl::restrict_ptr<float> out_data,
                       int n) {
  const int first = blockIdx.x * per_block, count = min(n - first, per_block);
  const input<float> table(table_data, rows);
  const auto index = input<int>(index_data, n).subspan(first, count);
  const auto out = output<float>(out_data, n).subspan(first, count);
  for (int i = fl::thread_x<threads>(); i < count; i += threads) out[i] = table[index[i]];
}

__global__ void row_sums(fl::restrict_ptr<const float> a_data, fl::restrict_ptr<const float> b_data,
                         fl::restrict_ptr<float> sums_data, int M, int N) {
  const int m = blockIdx.x, t = fl::thread_x<threads>();
  const auto row = input<float, 2>(a_data, {M, N})[m];
  const input<float> b(b_data, N);
  const output<float> sums(sums_data, M);
  float sum = 0;
  for (int j = t; j < N; j += threads) sum += row[j] * b[j];
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0U, sum, lanes);
  if (t % 32 == 0) atomicAdd(&sums[m], sum);
}

__global__ void add_vectors(fl::restrict_ptr<const float4> a_data,
                            fl::restrict_ptr<const float4> b_data, fl::restrict_ptr<float4> c_data,
                            int n) {
  const input<float4> a(a_data, n), b(b_data, n);
  const output<float4> c(c_data, n);
  const int i = blockIdx.x * threads + threadIdx.x;
  if (i >= n) return;
  const float4 u = a[i], v = b[i];
  c[i] = {u.x + v.x, u.y + v.y, u.z + v.z, u.w + v.w};
}

__global__ void __launch_bounds__(threads)
    matmul(fl::restrict_ptr<const float> a_data, fl::restrict_ptr<const float> b_data,
           fl::restrict_ptr<float> c_data, int M, int N, int K) {
  const input<float, 2> a(a_data, {M, K}), b(b_data, {K, N});
  const output<float, 2> c(c_data, {M, N});
  alignas(16) __shared__ fl::array<float, depth, tile + 4> as;
  alignas(16) __shared__ fl::array<float, depth, tile> bs;
  const int t = fl::thread_x<threads>(), x = t % 16, y = t / 16;
  const int m0 = blockIdx.y * tile, n0 = blockIdx.x * tile;
  fl::array<float, 4, 4> sum{};
  for (int k0 = 0; k0 < K; k0 += depth) {
    const auto a_tile = fl::tile<tile, depth>(a, m0, k0);
    const auto b_tile = fl::tile<depth, tile>(b, k0, n0);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      as[x][y + 16 * i] = a_tile(y + 16 * i, x);
      bs[y][x + 16 * i] = b_tile(y, x + 16 * i);
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < depth; ++k) {
#pragma unroll
      for (int i = 0; i < 16; ++i) sum[i / 4][i % 4] += as[k][4 * y + i / 4] * bs[k][4 * x + i % 4];
    }
    __syncthreads();
  }
  const auto c_tile = fl::tile<tile, tile>(c, m0, n0);
#pragma unroll
  for (int i = 0; i < 16; ++i) c_tile(4 * y + i / 4, 4 * x + i % 4) = sum[i / 4][i % 4];
}

}  // namespace on_ranges

const launchers ranges{
    [](float a, const float* x, float* y, int n, cudaStream_t on) {
      on_ranges::stream<<<blocks_for(n), threads, 0, on>>>(a, fl::bind(x, n, "x"),
                                                           fl::bind(y, n, "y"), n);
    },
    [](const float* table, int rows, const int* index, float* out, int n, cudaStream_t on) {
      on_ranges::gather<<<blocks_for(n), threads, 0, on>>>(fl::bind(table, rows, "table"), rows,
                                                           fl::bind(index, n, "index"),
                                                           fl::bind(out, n, "out"), n);
    },
    [](const float* a, const float* b, float* sums, int M, int N, cudaStream_t on) {
      on_ranges::row_sums<<<M, threads, 0, on>>>(fl::bind(a, M * N, "a"), fl::bind(b, N, "b"),
                                                 fl::bind(sums, M, "sums"), M, N);
    },
    [](const float4* a, const float4* b, float4* c, int n, cudaStream_t on) {
      on_ranges::add_vectors<<<blocks_for_vectors(n), threads, 0, on>>>(
          fl::bind(a, n, "a"), fl::bind(b, n, "b"), fl::bind(c, n, "c"), n);
    },
    [](const float* a, const float* b, float* c, int M, int N, int K, cudaStream_t on) {
      on_ranges::matmul<<<dim3(N / tile, M / tile), threads, 0, on>>>(
          fl::bind(a, M * K, "a"), fl::bind(b, K * N, "b"), fl::bind(c, M * N, "c"), M, N, K);
    }};

}  // namespace small
