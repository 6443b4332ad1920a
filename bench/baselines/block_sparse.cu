// SDD and DSD on __restrict__ pointers and int offsets. examples/block_sparse explains the
// algorithm.
#include <mma.h>

#include <type_traits>

#include "baselines/block_sparse.hpp"

namespace baseline::block_sparse {

namespace wmma = nvcuda::wmma;

constexpr int threads = 128, step = 32, width = 64;

using input = const __half* __restrict__;
using output = __half* __restrict__;

struct alignas(16) half8 {
  __half at[8];
};

template <class Chunk = uint4>
__device__ __forceinline__ Chunk& eight(__half* p) {
  return *reinterpret_cast<Chunk*>(p);
}
__device__ __forceinline__ uint4 eight(const __half* p) {
  return *reinterpret_cast<const uint4*>(p);
}

__device__ __forceinline__ half8 rounded(const float* sums) {
  const auto* const four = reinterpret_cast<const float4*>(sums);
  const float4 a = four[0], b = four[1];
  return {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
}

// Four warps, each with Down x Across fragments.
template <int Down, int Across>
struct accumulator {
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums[Down][Across];
  int top = threadIdx.x / 64 * Down * 16, side = threadIdx.x / 32 % 2 * Across * 16;

  __device__ accumulator() {
#pragma unroll
    for (int f = 0; f < Down * Across; ++f) wmma::fill_fragment(sums[f / Across][f % Across], 0);
  }

  template <class Layout, int Pitch>
  __device__ void add_product(const __half (*a)[step + 8], const __half (*b)[Pitch]) {
#pragma unroll
    for (int x = 0; x < step; x += 16) {
      wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> left[Down];
#pragma unroll
      for (int i = 0; i < Down; ++i) wmma::load_matrix_sync(left[i], &a[top + 16 * i][x], step + 8);
#pragma unroll
      for (int j = 0; j < Across; ++j) {
        const int n = side + 16 * j;
        wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, Layout> right;
        wmma::load_matrix_sync(right, std::is_same_v<Layout, wmma::col_major> ? &b[n][x] : &b[x][n],
                               Pitch);
#pragma unroll
        for (int i = 0; i < Down; ++i) wmma::mma_sync(sums[i][j], left[i], right, sums[i][j]);
      }
    }
  }

  template <int Pitch>
  __device__ void store(float (*to)[Pitch]) const {
#pragma unroll
    for (int f = 0; f < Down * Across; ++f) {
      const int i = f / Across, j = f % Across;
      wmma::store_matrix_sync(&to[top + 16 * i][side + 16 * j], sums[i][j], Pitch,
                              wmma::mem_row_major);
    }
  }
};

template <int BS>
__global__ void __launch_bounds__(threads)
    sdd_kernel(dimensions size, input q, strides qs, input k, strides ks,
               const int* __restrict__ table, output s) {
  alignas(32) __shared__ __half q_tile[BS][step + 8], k_tile[BS][step + 8];
  alignas(32) __shared__ float s_tile[BS][BS + 4];

  const int n = blockIdx.x, z = blockIdx.y;
  const int h = table[3 * n], row = table[3 * n + 1], col = table[3 * n + 2];
  const int i = threadIdx.x / 4, j = threadIdx.x % 4 * 8;
  const int q_first = z * qs.z + h * qs.h + (row * BS + i) * qs.token + j;
  const int k_first = z * ks.z + h * ks.h + (col * BS + i) * ks.token + j;

  accumulator<BS / 32, BS / 32> sums;
  for (int d = 0; d < size.D; d += step) {
#pragma unroll
    for (int r = 0; r < BS; r += 32) {
      uint4 q8{}, k8{};
      if (d + j < size.D) {
        q8 = eight(q + (q_first + r * qs.token + d));
        k8 = eight(k + (k_first + r * ks.token + d));
      }
      eight(&q_tile[i + r][j]) = q8;
      eight(&k_tile[i + r][j]) = k8;
    }
    __syncthreads();
    sums.template add_product<wmma::col_major>(q_tile, k_tile);
    __syncthreads();
  }

  sums.store(s_tile);
  __syncthreads();
  constexpr int across = BS / 8;
  const int out_i = threadIdx.x / across, out_j = threadIdx.x % across * 8;
  const int s_first = ((z * size.blocks + n) * BS + out_i) * BS + out_j;
#pragma unroll
  for (int r = 0; r < BS; r += threads / across)
    eight<half8>(s + (s_first + r * BS)) = rounded(&s_tile[out_i + r][out_j]);
}

template <int BS>
__global__ void __launch_bounds__(threads) dsd_kernel(dimensions size, input s, input v, strides vs,
                                                      const int* __restrict__ lut, output o) {
  alignas(32) __shared__ __half s_tile[BS][step + 8], v_tile[step][width + 8];
  alignas(32) __shared__ float o_tile[BS][width + 4];

  const int s_i = threadIdx.x / 4, s_j = threadIdx.x % 4 * 8;
  const int i = threadIdx.x / 8, j = threadIdx.x % 8 * 8;
  const int z = blockIdx.z, d = blockIdx.y * width + j;
  const int4 header = reinterpret_cast<const int4*>(lut)[blockIdx.x];
  const int start = header.x, steps = header.y / step, row = header.z, h = header.w;
  const auto pair = [&](int x) { return *reinterpret_cast<const int2*>(lut + (start + 2 * x)); };

  uint4 s_next[BS / 32], v_next[2];
  int s_at = (z * size.blocks * BS + s_i) * BS + s_j;
  int v_at = z * vs.z + h * vs.h + i * vs.token + min(d, size.D - 8);
  const auto advance = [&](int tokens, int elements) {
    v_at += tokens * vs.token, s_at += elements;
#pragma unroll
    for (int c = 0; c < BS / 32; ++c) s_next[c] = eight(s + (s_at + c * 32 * BS));
#pragma unroll
    for (int c = 0; c < 2; ++c) v_next[c] = eight(v + (v_at + c * 16 * vs.token));
  };

  if (steps > 0) {
    const int2 first = pair(0);
    advance(first.x, first.y * BS * BS);
  }
  int2 ahead{};
  if (steps > 1) ahead = pair(1);

  accumulator<BS / 32, width / 32> sums;
  for (int x = 0; x < steps; ++x) {
#pragma unroll
    for (int c = 0; c < BS / 32; ++c) eight(&s_tile[s_i + 32 * c][s_j]) = s_next[c];
#pragma unroll
    for (int c = 0; c < 2; ++c) eight(&v_tile[i + 16 * c][j]) = v_next[c];
    __syncthreads();
    if (x + 1 < steps) advance(ahead.x, ahead.y);
    if (x + 2 < steps) ahead = pair(x + 2);
    sums.template add_product<wmma::row_major>(s_tile, v_tile);
    __syncthreads();
  }

  sums.store(o_tile);
  __syncthreads();
  if (d >= size.D) return;
  const int o_first = ((z * size.H + h) * size.queries + row * BS + i) * size.D + d;
#pragma unroll
  for (int r = 0; r < BS; r += 16)
    eight<half8>(o + (o_first + r * size.D)) = rounded(&o_tile[i + r][j]);
}

void sdd(const dimensions& size, int block_size, const operand& q, const operand& k,
         const int* table, __half* s, cudaStream_t stream) {
  const auto kernel = block_size == 64 ? sdd_kernel<64> : sdd_kernel<32>;
  kernel<<<dim3(size.blocks, size.Z), threads, 0, stream>>>(size, q.data, q.by, k.data, k.by, table,
                                                            s);
}

void dsd(const dimensions& size, int block_size, const __half* s, const operand& v, const int* lut,
         __half* o, cudaStream_t stream) {
  const dim3 grid(size.H * size.queries / block_size, (size.D + width - 1) / width, size.Z);
  const auto kernel = block_size == 64 ? dsd_kernel<64> : dsd_kernel<32>;
  kernel<<<grid, threads, 0, stream>>>(size, s, v.data, v.by, lut, o);
}

}  // namespace baseline::block_sparse
