// The small kernels on pointers and arrays: the baseline, with other types.
#include <faultline/faultline.hpp>

#include "small.hpp"

namespace fl = faultline;

namespace small {
namespace on_pointers {

// The machine-code test removes restrict here, to show that it would notice.
#ifdef WITHOUT_RESTRICT
template <class T>
using output = fl::ptr<T>;
#else
template <class T>
using output = fl::restrict_ptr<T>;
#endif
template <class T>
using input = output<const T>;

__global__ void stream(float a, input<float> x, output<float> y, int n) {
  const int end = min(n, static_cast<int>(blockIdx.x + 1) * threads * per_thread);
  for (int i = blockIdx.x * threads * per_thread + threadIdx.x; i < end; i += threads) {
    y[i] += a * x[i];
  }
}

__global__ void gather(input<float> table, int /*rows*/, input<int> index, output<float> out,
                       int n) {
  const int end = min(n, static_cast<int>(blockIdx.x + 1) * threads * per_thread);
  for (int i = blockIdx.x * threads * per_thread + threadIdx.x; i < end; i += threads) {
    out[i] = table[index[i]];
  }
}

__global__ void row_sums(input<float> a, input<float> b, output<float> sums, int /*M*/, int N) {
  const int m = blockIdx.x;
  float sum = 0;
  for (int j = threadIdx.x; j < N; j += threads) sum += a[m * N + j] * b[j];
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0U, sum, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(sums + m, sum);
}

__global__ void add_vectors(input<float4> a, input<float4> b, output<float4> c, int n) {
  const int i = blockIdx.x * threads + threadIdx.x;
  if (i >= n) return;
  const float4 u = a[i], v = b[i];
  c[i] = {u.x + v.x, u.y + v.y, u.z + v.z, u.w + v.w};
}

__global__ void __launch_bounds__(threads)
    matmul(input<float> a, input<float> b, output<float> c, int /*M*/, int N, int K) {
  alignas(16) __shared__ fl::array<float, depth, tile + 4> as;
  alignas(16) __shared__ fl::array<float, depth, tile> bs;
  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
  const int m0 = blockIdx.y * tile, n0 = blockIdx.x * tile;
  fl::array<float, 4, 4> sum{};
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

}  // namespace on_pointers

const launchers pointers{
    [](float a, const float* x, float* y, int n, cudaStream_t on) {
      on_pointers::stream<<<blocks_for(n), threads, 0, on>>>(a, fl::bind(x, n, "x"),
                                                             fl::bind(y, n, "y"), n);
    },
    [](const float* table, int rows, const int* index, float* out, int n, cudaStream_t on) {
      on_pointers::gather<<<blocks_for(n), threads, 0, on>>>(fl::bind(table, rows, "table"), rows,
                                                             fl::bind(index, n, "index"),
                                                             fl::bind(out, n, "out"), n);
    },
    [](const float* a, const float* b, float* sums, int M, int N, cudaStream_t on) {
      on_pointers::row_sums<<<M, threads, 0, on>>>(fl::bind(a, M * N, "a"), fl::bind(b, N, "b"),
                                                   fl::bind(sums, M, "sums"), M, N);
    },
    [](const float4* a, const float4* b, float4* c, int n, cudaStream_t on) {
      on_pointers::add_vectors<<<blocks_for_vectors(n), threads, 0, on>>>(
          fl::bind(a, n, "a"), fl::bind(b, n, "b"), fl::bind(c, n, "c"), n);
    },
    [](const float* a, const float* b, float* c, int M, int N, int K, cudaStream_t on) {
      on_pointers::matmul<<<dim3(N / tile, M / tile), threads, 0, on>>>(
          fl::bind(a, M * K, "a"), fl::bind(b, K * N, "b"), fl::bind(c, M * N, "c"), M, N, K);
    }};

}  // namespace small
