// The chunk scan on __restrict__ pointers: one 64-bit offset to a block's chunk, and int offsets
// for the rest. The headers in examples/chunk_scan explain the algorithm.
#include <cub/warp/warp_scan.cuh>

#include "baselines/chunk_scan.hpp"

namespace baseline::chunk_scan {

using input = const float* __restrict__;
using output = float* __restrict__;

constexpr int side = 16, threads = side * side, warps = threads / 32, depth = 16, T = 64;

__host__ __device__ constexpr unsigned tiles_in(unsigned n, unsigned size = T) {
  return (n + size - 1) / size;
}

struct chunk {
  int b, h, c, tile, first, length;

  __device__ __forceinline__ chunk(const dimensions& d, unsigned tiles)
      : b(blockIdx.z),
        h(blockIdx.y),
        c(blockIdx.x / tiles),
        tile(blockIdx.x % tiles),
        first(c * d.Q),
        length(min(d.Q, d.L - first)) {
    __builtin_assume(length > 0), __builtin_assume(d.P > 0), __builtin_assume(d.S > 0);
  }

  __device__ __forceinline__ std::int64_t offset(pitch s, int head) const {
    return b * s.batch + std::int64_t{first} * s.token + std::int64_t{head} * s.head;
  }
  __device__ __forceinline__ int line(const dimensions& d) const {
    return ((b * d.H + h) * d.nc + c) * d.Q;
  }
  __device__ __forceinline__ int scores(const dimensions& d, int g) const {
    return ((b * d.nc + c) * d.G + g) * d.Q * d.Q;
  }
  __device__ __forceinline__ int state(const dimensions& d) const {
    return ((b * d.nc + c) * d.H + h) * d.P * d.S;
  }
};

template <class V = float4>
__device__ __forceinline__ V load(const float* p) {
  return *reinterpret_cast<const V*>(p);
}

template <class V>
__device__ __forceinline__ void store(V value, float* p) {
  *reinterpret_cast<V*>(p) = value;
}

__device__ __forceinline__ float4 operator*(float a, float4 v) {
  return {a * v.x, a * v.y, a * v.z, a * v.w};
}
__device__ __forceinline__ float4 operator*(float4 u, float4 v) {
  return {u.x * v.x, u.y * v.y, u.z * v.z, u.w * v.w};
}
__device__ __forceinline__ float4 operator+(float4 u, float4 v) {
  return {u.x + v.x, u.y + v.y, u.z + v.z, u.w + v.w};
}

__device__ __forceinline__ float4 four(const float* matrix, int stride, int height, int width,
                                       int row, int column) {
  return row < height && column < width ? load(matrix + (row * stride + column)) : float4{};
}

template <int N>
struct alignas(16) panel {
  float values[depth][N + 4];

  template <class Source>
  __device__ __forceinline__ void copy(Source source) {
#pragma unroll
    for (int start = 0; start < depth * N / 4; start += threads) {
      const unsigned at = start + threadIdx.x;
      const int k = at / (N / 4);
      const int n = at % (N / 4) * 4;
      if (depth * N / 4 >= threads || k < depth) store(source(k, n), &values[k][n]);
    }
  }

  template <class Source>
  __device__ __forceinline__ void transpose(Source source) {
#pragma unroll
    for (int start = 0; start < depth * N / 4; start += threads) {
      const unsigned at = start + threadIdx.x;
      const int n = at / (depth / 4);
      const int k = at % (depth / 4) * 4;
      if (depth * N / 4 < threads && n >= N) break;
      const float4 v = source(n, k);
      values[k][n] = v.x, values[k + 1][n] = v.y, values[k + 2][n] = v.z, values[k + 3][n] = v.w;
    }
  }
};

template <int N>
struct alignas(N < 4 ? 4 * N : 16) strip {
  float values[N];
};

template <int BM, int BN>
struct patch {
  static constexpr int M = BM / side, N = BN / side;

  static __device__ __forceinline__ int row() { return threadIdx.x / side * M; }
  static __device__ __forceinline__ int column() { return threadIdx.x % side * N; }

  alignas(16) float sum[M][N] = {};

  __device__ __forceinline__ void add(const panel<BM>& left, const panel<BN>& right) {
    __syncthreads();
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      const auto a = load<strip<M>>(&left.values[k][row()]);
      const auto b = load<strip<N>>(&right.values[k][column()]);
#pragma unroll
      for (int m = 0; m < M; ++m) {
#pragma unroll
        for (int n = 0; n < N; ++n) sum[m][n] += a.values[m] * b.values[n];
      }
    }
    __syncthreads();
  }
};

using square = patch<T, T>;

__global__ void __launch_bounds__(threads)
    cumsum_kernel(dimensions d, input step, pitch step_pitch, input A, output dt, output cum) {
  const chunk at(d, 1);
  step += at.offset(step_pitch, 0);

  using scan = cub::WarpScan<float>;
  __shared__ scan::TempStorage scratch[warps];
  __shared__ float staged[warps][32 + 4];
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const int h = at.h * warps + warp;
  const int token = threadIdx.x / warps;
  const int head = threadIdx.x % warps;
  const int line = ((at.b * d.H + h) * d.nc + at.c) * d.Q;
  const float rate = h < d.H ? A[h] : 0;

  float carry = 0;
#pragma unroll 1
  for (int i0 = 0; i0 < d.Q; i0 += 32) {
    const bool real = i0 + token < at.length && at.h * warps + head < d.H;
    staged[head][token] = real ? step[(i0 + token) * step_pitch.token + at.h * warps + head] : 0;
    __syncthreads();
    const float delta = staged[warp][lane];
    __syncthreads();

    float prefix = 0;
    float total = 0;
    scan(scratch[warp]).InclusiveSum(delta * rate, prefix, total);
    if (const int i = i0 + lane; h < d.H && i < d.Q) {
      dt[line + i] = delta;
      cum[line + i] = carry + prefix;
    }
    carry += total;
  }
}

__global__ void __launch_bounds__(threads)
    scores_kernel(dimensions d, input Bm, pitch Bm_pitch, input Cm, pitch Cm_pitch, output CB) {
  const unsigned across = tiles_in(d.Q);
  const chunk at(d, across * across);
  const int g = at.h;
  const int i0 = at.tile / across * T;
  const int j0 = at.tile % across * T;
  if (j0 > i0) return;
  Bm += at.offset(Bm_pitch, g), Cm += at.offset(Cm_pitch, g);

  __shared__ panel<T> left, right;
  square mine;
  for (int s0 = 0; s0 < d.S; s0 += depth) {
    left.transpose(
        [&](int i, int s) { return four(Cm, Cm_pitch.token, at.length, d.S, i0 + i, s0 + s); });
    right.transpose(
        [&](int j, int s) { return four(Bm, Bm_pitch.token, at.length, d.S, j0 + j, s0 + s); });
    mine.add(left, right);
  }

  CB += at.scores(d, g);
#pragma unroll
  for (int m = 0; m < square::M; ++m) {
#pragma unroll
    for (int n = 0; n < square::N; ++n) {
      const int i = i0 + square::row() + m;
      const int j = j0 + square::column() + n;
      if (i < d.Q && j < d.Q) CB[i * d.Q + j] = mine.sum[m][n];
    }
  }
}

__global__ void __launch_bounds__(threads)
    chunk_state_kernel(dimensions d, input x, pitch x_pitch, input Bm, pitch Bm_pitch, input dt,
                       input cum, output added) {
  const unsigned across = tiles_in(d.S);
  const chunk at(d, tiles_in(d.P) * across);
  const int h = at.h;
  const int p0 = at.tile / across * T;
  const int s0 = at.tile % across * T;
  x += at.offset(x_pitch, h), Bm += at.offset(Bm_pitch, h / d.per_group);
  dt += at.line(d), cum += at.line(d);
  const float last = cum[d.Q - 1];

  __shared__ panel<T> left, right;
  square mine;
  for (int j0 = 0; j0 < at.length; j0 += depth) {
    left.copy([&](int k, int p) {
      const int j = j0 + k;
      if (j >= at.length || p0 + p >= d.P) return float4{};
      return __expf(last - cum[j]) * dt[j] * load(x + (j * x_pitch.token + p0 + p));
    });
    right.copy(
        [&](int j, int s) { return four(Bm, Bm_pitch.token, at.length, d.S, j0 + j, s0 + s); });
    mine.add(left, right);
  }

  added += at.state(d);
  const int s = s0 + square::column();
  if (s >= d.S) return;
#pragma unroll
  for (int m = 0; m < square::M; ++m) {
    const int p = p0 + square::row() + m;
    if (p < d.P) store(load(mine.sum[m]), added + (p * d.S + s));
  }
}

__global__ void __launch_bounds__(threads)
    pass_states_kernel(dimensions d, input cum, output prev) {
  const int b = blockIdx.z;
  const int h = blockIdx.y;
  const int ps = (blockIdx.x * threads + threadIdx.x) * 4;
  const int size = d.P * d.S;
  if (ps >= size) return;
  const int first = (b * d.nc * d.H + h) * size + ps;
  const int last = (b * d.H + h) * d.nc * d.Q + d.Q - 1;

  float4 state{};
#pragma unroll 4
  for (int c = 0; c < d.nc; ++c) {
    float* const slot = prev + (first + c * d.H * size);
    const float4 added = load(slot);
    store(state, slot);
    state = __expf(cum[last + c * d.Q]) * state + added;
  }
}

__device__ __forceinline__ float silu(float z) { return __fdividef(z, 1 + __expf(-z)); }
__device__ __forceinline__ float4 silu(float4 z) {
  return {silu(z.x), silu(z.y), silu(z.z), silu(z.w)};
}

__global__ void __launch_bounds__(threads)
    output_kernel(dimensions d, input x, pitch x_pitch, input Cm, pitch Cm_pitch, input z,
                  pitch z_pitch, input D, int2 D_strides, input dt, input cum, input CB, input prev,
                  output out, pitch out_pitch) {
  const unsigned across = tiles_in(d.P);
  const chunk at(d, tiles_in(d.Q) * across);
  const int h = at.h;
  const int g = h / d.per_group;
  const int i0 = at.tile / across * T;
  const int p0 = at.tile % across * T;
  if (i0 >= at.length) return;
  x += at.offset(x_pitch, h), Cm += at.offset(Cm_pitch, g);
  dt += at.line(d), cum += at.line(d);
  CB += at.scores(d, g), prev += at.state(d);

  __shared__ panel<T> left, right;
  square mine;
  for (int s0 = 0; s0 < d.S; s0 += depth) {
    left.transpose([&](int row, int k) {
      const int i = i0 + row;
      const int s = s0 + k;
      if (i >= at.length || s >= d.S) return float4{};
      return __expf(cum[i]) * load(Cm + (i * Cm_pitch.token + s));
    });
    right.transpose([&](int column, int k) {
      const int p = p0 + column;
      const int s = s0 + k;
      return p < d.P && s < d.S ? load(prev + (p * d.S + s)) : float4{};
    });
    mine.add(left, right);
  }

  const auto weight = [&](int i, int j) {
    if (i >= at.length || j > i) return 0.F;
    return CB[i * d.Q + j] * __expf(cum[i] - cum[j]) * dt[j];
  };
  for (int j0 = 0; j0 < min(i0 + T, at.length); j0 += depth) {
    left.transpose([&](int row, int k) {
      const int i = i0 + row;
      const int j = j0 + k;
      return float4{weight(i, j), weight(i, j + 1), weight(i, j + 2), weight(i, j + 3)};
    });
    right.copy(
        [&](int j, int p) { return four(x, x_pitch.token, at.length, d.P, j0 + j, p0 + p); });
    mine.add(left, right);
  }

  const int p = p0 + square::column();
  if (p >= d.P) return;
  const float* const gates = z + at.offset(z_pitch, h);
  out += at.offset(out_pitch, h);
  float4 skip{};
  if (D != nullptr) {
    const int first = h * D_strides.x + p * D_strides.y;
    const int next = D_strides.y;
    skip = {D[first], D[first + next], D[first + 2 * next], D[first + 3 * next]};
  }

  const auto token = [&](int m) { return min(i0 + square::row() + m, at.length - 1); };
  float4 y[square::M];
#pragma unroll
  for (int m = 0; m < square::M; ++m) {
    y[m] = load(mine.sum[m]) + skip * load(x + (token(m) * x_pitch.token + p));
  }
  if (z != nullptr) {
#pragma unroll
    for (int m = 0; m < square::M; ++m)
      y[m] = y[m] * silu(load(gates + (token(m) * z_pitch.token + p)));
  }
#pragma unroll
  for (int m = 0; m < square::M; ++m) {
    if (const int i = i0 + square::row() + m; i < at.length)
      store(y[m], out + (i * out_pitch.token + p));
  }
}

__device__ __forceinline__ float sum_before(float value, float& carry) {
#pragma unroll
  for (int distance = 1; distance < side; distance *= 2) {
    const float earlier = __shfl_up_sync(~0U, value, distance, side);
    if (threadIdx.x % side >= distance) value += earlier;
  }
  const float through = carry + value;
  const float previous = __shfl_up_sync(~0U, through, 1, side);
  const float before = threadIdx.x % side == 0 ? carry : previous;
  carry = __shfl_sync(~0U, through, side - 1, side);
  return before;
}

template <int BN>
__device__ __forceinline__ float sum_down(const float (&shares)[side][BN], int column) {
  if (column >= BN) return 0;
  float sum = 0;
#pragma unroll
  for (int row = 0; row < side; ++row) sum += shares[row][column];
  return sum;
}

template <int BM, int BN>
__global__ void __launch_bounds__(threads, 2)
    decay_gradient_kernel(dimensions d, input x, pitch x_pitch, input dout, pitch dout_pitch,
                          input dt, input cum, input CB, output part) {
  const int Q = d.Q;
  __builtin_assume(Q > 0);
  const chunk at(d, tiles_in(Q, BM));
  const int h = at.h;
  const int g = h / d.per_group;
  const int lane = threadIdx.x;
  const int i0 = at.tile * BM;
  const int end = min(i0 + BM, Q);
  const int height = tiles_in(Q, 32);
  x += at.offset(x_pitch, h), dout += at.offset(dout_pitch, h);
  dt += at.line(d), cum += at.line(d), CB += at.scores(d, g);
  const int own = at.line(d) * height + at.tile * Q;

  using product = patch<BM, BN>;
  __shared__ panel<BM> left;
  __shared__ panel<BN> right;
  alignas(16) __shared__ float shares[side][BN];

  float carry[product::M] = {};
  const auto column_sum = [&](int j0) {
    product mine;
    for (int p0 = 0; p0 < d.P; p0 += depth) {
      left.transpose([&](int i, int p) {
        return four(dout, dout_pitch.token, at.length, d.P, i0 + i, p0 + p);
      });
      right.transpose(
          [&](int j, int p) { return four(x, x_pitch.token, at.length, d.P, j0 + j, p0 + p); });
      mine.add(left, right);
    }

    float dt_j[product::N];
    float cum_j[product::N];
#pragma unroll
    for (int n = 0; n < product::N; ++n) {
      const int j = min(j0 + product::column() + n, Q - 1);
      dt_j[n] = dt[j], cum_j[n] = cum[j];
    }

    strip<product::N> share{};
#pragma unroll
    for (int m = 0; m < product::M; ++m) {
      const int i = i0 + product::row() + m;
      const int below = i < Q ? i : 0;
      const float cum_i = cum[below];
      float prefix = 0;
#pragma unroll
      for (int n = 0; n < product::N; ++n) {
        const int j = j0 + product::column() + n;
        const float score = j < below ? CB[below * Q + j] : 0;
        prefix += mine.sum[m][n] * dt_j[n] * score * __expf(fminf(cum_i - cum_j[n], 0));
        mine.sum[m][n] = prefix;
      }
      const float before = sum_before(prefix, carry[m]);
#pragma unroll
      for (int n = 0; n < product::N; ++n) {
        if (j0 + product::column() + n < below) share.values[n] += before + mine.sum[m][n];
      }
    }
    store(share, &shares[threadIdx.x / side][product::column()]);
    __syncthreads();

    return sum_down(shares, lane);
  };

#pragma unroll 1
  for (int j0 = 0; j0 < Q; j0 += BN) {
    const float sum = j0 < end ? column_sum(j0) : 0;
    const int q = lane == BN ? 0 : j0 + lane + 1;
    if (lane <= BN && q < Q) part[own + q] = sum;
  }
}

__global__ void __launch_bounds__(threads)
    sum_parts_kernel(int chunks, int height, int Q, int used, input part, output ddA) {
  const unsigned at = blockIdx.x * threads + threadIdx.x;
  const int c = at / Q;
  const int q = at % Q;
  if (c >= chunks) return;
  float sum = 0;
  for (int row = 0; row < used; ++row) sum += part[(c * height + row) * Q + q];
  ddA[at] = sum;
}

void forward(const inputs& in, const workspace& saved, sequence<float> out, cudaStream_t stream) {
  const dimensions& d = in.d;
  const unsigned q = tiles_in(d.Q);
  const unsigned p = tiles_in(d.P);
  const unsigned s = tiles_in(d.S);
  cumsum_kernel<<<dim3(d.nc, tiles_in(d.H, warps), d.B), threads, 0, stream>>>(
      d, in.step.data, in.step.strides, in.A, saved.dt, saved.cum);
  scores_kernel<<<dim3(d.nc * q * q, d.G, d.B), threads, 0, stream>>>(
      d, in.Bm.data, in.Bm.strides, in.Cm.data, in.Cm.strides, saved.CB);
  chunk_state_kernel<<<dim3(d.nc * p * s, d.H, d.B), threads, 0, stream>>>(
      d, in.x.data, in.x.strides, in.Bm.data, in.Bm.strides, saved.dt, saved.cum, saved.prev);
  pass_states_kernel<<<dim3(tiles_in(d.P * d.S, 4 * threads), d.H, d.B), threads, 0, stream>>>(
      d, saved.cum, saved.prev);
  output_kernel<<<dim3(d.nc * q * p, d.H, d.B), threads, 0, stream>>>(
      d, in.x.data, in.x.strides, in.Cm.data, in.Cm.strides, in.z.data, in.z.strides, in.D,
      in.D_strides, saved.dt, saved.cum, saved.CB, saved.prev, out.data, out.strides);
}

template <int BM, int BN>
void backward_decay(const inputs& in, const workspace& saved, sequence<const float> dout,
                    float* part, float* ddA, cudaStream_t stream) {
  const dimensions& d = in.d;
  const int used = tiles_in(d.Q, BM);
  const int chunks = d.B * d.H * d.nc;
  decay_gradient_kernel<BM, BN><<<dim3(d.nc * used, d.H, d.B), threads, 0, stream>>>(
      d, in.x.data, in.x.strides, dout.data, dout.strides, saved.dt, saved.cum, saved.CB, part);
  sum_parts_kernel<<<tiles_in(chunks * d.Q, threads), threads, 0, stream>>>(
      chunks, tiles_in(d.Q, 32), d.Q, used, part, ddA);
}

using launcher = decltype(backward_decay<64, 64>);
template launcher backward_decay<64, 64>;
template launcher backward_decay<64, 32>;
template launcher backward_decay<32, 64>;
template launcher backward_decay<32, 128>;
template launcher backward_decay<64, 128>;

}  // namespace baseline::chunk_scan
