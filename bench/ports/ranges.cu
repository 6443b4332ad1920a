// The small kernels, written so that a range is checked once and the loops carry no check. The
// views are kernel arguments, since only then does fl::read_only give read-only loads.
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

__global__ void stream(float a, input<float> x, output<float> y, int n) {
  const int first = blockIdx.x * per_block, count = min(n - first, per_block);
  const auto xs = x.subspan(first, count);
  const auto ys = y.subspan(first, count);
  for (int i = fl::thread_x<threads>(); i < count; i += threads) ys[i] += a * xs[i];
}

// An index that is read from memory can only be checked as it arrives.
__global__ void gather(input<float> table, input<int> index, output<float> out, int n) {
  const int first = blockIdx.x * per_block, count = min(n - first, per_block);
  const auto rows = index.subspan(first, count);
  const auto outs = out.subspan(first, count);
  for (int i = fl::thread_x<threads>(); i < count; i += threads) outs[i] = table[rows[i]];
}

__global__ void row_sums(input<float, 2> a, input<float> b, output<float> sums, int N) {
  const int m = blockIdx.x, t = fl::thread_x<threads>();
  const auto row = a[m].subspan(0, N), weights = b.subspan(0, N);
  float sum = 0;
  for (int j = t; j < N; j += threads) sum += row[j] * weights[j];
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0U, sum, lanes);
  if (t % 32 == 0) atomicAdd(&sums[m], sum);
}

// This kernel makes its views itself, to show what that costs a thread with little work.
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
    matmul(input<float, 2> a, input<float, 2> b, output<float, 2> c, int K) {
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
      on_ranges::stream<<<blocks_for(n), threads, 0, on>>>(a, {x, n, "x"}, {y, n, "y"}, n);
    },
    [](const float* table, int rows, const int* index, float* out, int n, cudaStream_t on) {
      on_ranges::gather<<<blocks_for(n), threads, 0, on>>>({table, rows, "table"},
                                                           {index, n, "index"}, {out, n, "out"}, n);
    },
    [](const float* a, const float* b, float* sums, int M, int N, cudaStream_t on) {
      on_ranges::row_sums<<<M, threads, 0, on>>>({a, {M, N}, "a"}, {b, N, "b"}, {sums, M, "sums"},
                                                 N);
    },
    [](const float4* a, const float4* b, float4* c, int n, cudaStream_t on) {
      on_ranges::add_vectors<<<blocks_for_vectors(n), threads, 0, on>>>(
          fl::bind(a, n, "a"), fl::bind(b, n, "b"), fl::bind(c, n, "c"), n);
    },
    [](const float* a, const float* b, float* c, int M, int N, int K, cudaStream_t on) {
      on_ranges::matmul<<<dim3(N / tile, M / tile), threads, 0, on>>>(
          {a, {M, K}, "a"}, {b, {K, N}, "b"}, {c, {M, N}, "c"}, K);
    }};

}  // namespace small
