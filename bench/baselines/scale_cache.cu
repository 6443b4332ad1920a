// The quantised layer on __restrict__ pointers and int offsets. examples/scale_cache explains the
// algorithm, and is this file with other pointer and array types.
#include "baselines/scale_cache.hpp"

namespace baseline::scale_cache {

constexpr float epsilon = 1e-6F;
constexpr float largest_value = 64504;

constexpr int row_threads = 256;

struct alignas(16) half8 {
  __half at[8];
};

struct alignas(8) byte8 {
  std::int8_t at[8];
};

__device__ __forceinline__ float warp_sum(float value) {
#pragma unroll
  for (int lanes = 16; lanes > 0; lanes /= 2) value += __shfl_xor_sync(~0U, value, lanes);
  return value;
}

__global__ void quantise_kernel(int K, int O, int pitch, const __half* __restrict__ x,
                                const __half* __restrict__ gamma, const int* __restrict__ ind,
                                __half* xn, __half* __restrict__ xo, std::int8_t* __restrict__ xq,
                                __half* __restrict__ x_scale) {
  __shared__ float warp_sums[32];
  __shared__ __half red[row_threads];

  const int m = blockIdx.x, t = threadIdx.x;
  __half* const row = xn + m * K;
  const auto* x8 = reinterpret_cast<const half8*>(x + m * pitch);
  const auto* gamma8 = reinterpret_cast<const half8*>(gamma);
  auto* row8 = reinterpret_cast<half8*>(row);
  auto* xq8 = reinterpret_cast<byte8*>(xq + m * K);

  float squares = 0;
  for (int c = t; c < K / 8; c += row_threads) {
    const half8 values = x8[c];
    for (const float value : values.at) squares += value * value;
  }
  squares = warp_sum(squares);
  if (t % 32 == 0) warp_sums[t / 32] = squares;
  __syncthreads();
  squares = warp_sum(t % 32 < row_threads / 32 ? warp_sums[t % 32] : 0.F);
  const float inverse_rms = rsqrtf(squares / static_cast<float>(K) + epsilon);

  for (int c = t; c < K / 8; c += row_threads) {
    const half8 values = x8[c], gains = gamma8[c];
    half8 normalised;
    for (int i = 0; i < 8; ++i) {
      const float value = __half2float(values.at[i]) * inverse_rms * __half2float(gains.at[i]);
      normalised.at[i] = fminf(fmaxf(value, -largest_value), largest_value);
    }
    row8[c] = normalised;
  }
  __syncthreads();

  for (int o = t; o < O; o += row_threads) {
    const int column = ind[o];
    xo[m * O + o] = row[column];
    row[column] = 0.F;
  }
  __syncthreads();

  __half largest = 0.F;
  for (int c = t; c < K / 8; c += row_threads) {
    const half8 values = row8[c];
    for (const __half value : values.at) largest = __hmax(largest, __habs(value));
  }
  red[t] = largest;
  __syncthreads();
#pragma unroll
  for (int s = row_threads / 2; s > 0; s /= 2) {
    if (t < s) red[t] = __hmax(red[t], red[t + s]);
    __syncthreads();
  }

  const __half scale = __half2float(red[0]) / 127;
  if (t == 0) x_scale[m] = scale;

  const float inverse_scale = __half2float(scale) > 0 ? 1 / __half2float(scale) : 0;
  for (int c = t; c < K / 8; c += row_threads) {
    const half8 values = row8[c];
    byte8 levels;
    for (int i = 0; i < 8; ++i) {
      const int level = __float2int_rn(__half2float(values.at[i]) * inverse_scale);
      levels.at[i] = static_cast<std::int8_t>(min(max(level, -127), 127));
    }
    xq8[c] = levels;
  }
}

constexpr int tile = 64;
constexpr int side = 16;
constexpr int each = tile / side;
constexpr int product_threads = side * side;

__device__ __forceinline__ int dot16(int4 a, int4 b, int sum) {
  return __dp4a(a.w, b.w, __dp4a(a.z, b.z, __dp4a(a.y, b.y, __dp4a(a.x, b.x, sum))));
}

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
    product_kernel(int M, int K, int N, int O, const std::int8_t* __restrict__ xq,
                   const __half* __restrict__ x_scale, const __half* __restrict__ xo,
                   const std::int8_t* __restrict__ wq, const __half* __restrict__ w_scale,
                   const __half* __restrict__ wo, __half* __restrict__ y) {
  constexpr int depth = product_threads / tile;
  __shared__ int4 xq_tile[tile][depth + 1], wq_tile[tile][depth + 1];
  __shared__ float xo_tile[tile][side + 1], wo_tile[tile][side + 1];

  const int tx = threadIdx.x, ty = threadIdx.y;
  const int m0 = blockIdx.y * tile, n0 = blockIdx.x * tile;

  const int chunks = K / 16, r = (ty * side + tx) / depth, lane = tx % depth;
  const auto* xq16 = reinterpret_cast<const int4*>(xq);
  const auto* wq16 = reinterpret_cast<const int4*>(wq);
  int4 xq_next, wq_next;
  const auto fetch = [&](int c) {
    xq_next = wq_next = {};
    if (c < chunks && m0 + r < M) xq_next = xq16[(m0 + r) * chunks + c];
    if (c < chunks && n0 + r < N) wq_next = wq16[(n0 + r) * chunks + c];
  };

  int products[each][each] = {};
  fetch(lane);
  for (int c0 = 0; c0 < chunks; c0 += depth) {
    xq_tile[r][lane] = xq_next, wq_tile[r][lane] = wq_next;
    __syncthreads();
    fetch(c0 + depth + lane);
    accumulate<depth>(xq_tile, wq_tile, products, dot16);
    __syncthreads();
  }

  float addends[each][each] = {};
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

void quantise(const shape& s, const __half* x, int pitch, const __half* gamma, const int* ind,
              const activations& out, cudaStream_t stream) {
  quantise_kernel<<<s.M, row_threads, 0, stream>>>(s.K, s.O, pitch, x, gamma, ind, out.xn, out.xo,
                                                   out.xq, out.x_scale);
}

void multiply(const shape& s, const activations& in, const std::int8_t* wq, const __half* w_scale,
              const __half* wo, __half* y, cudaStream_t stream) {
  const dim3 grid((s.N + tile - 1) / tile, (s.M + tile - 1) / tile);
  product_kernel<<<grid, dim3(side, side), 0, stream>>>(s.M, s.K, s.N, s.O, in.xq, in.x_scale,
                                                        in.xo, wq, w_scale, wo, y);
}

}  // namespace baseline::scale_cache
