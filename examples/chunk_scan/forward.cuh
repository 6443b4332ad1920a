// The forward kernels, in the order in which they run. i and j are tokens of one chunk.
#pragma once

#include <cub/warp/warp_scan.cuh>

#include "chunk_scan/chunk.cuh"
#include "chunk_scan/product.cuh"

namespace chunk_scan {

constexpr int warps = threads / 32;
constexpr int T = 64;  // Every forward tile is T x T.
using square = patch<T, T>;

__host__ __device__ constexpr unsigned tiles_in(unsigned n) { return (n + T - 1) / T; }

// cum[i] = (dt[0] + ... + dt[i]) A, where dt is 0 past the last token.
//
// A warp scans one head. Heads are neighbours in the input and tokens in the output, so the block
// transposes 32 tokens at a time.
__global__ void __launch_bounds__(threads)
    cumsum_kernel(dimensions d, input step_data, pitch step_pitch, input A_data, output dt_data,
                  output cum_data) {
  const chunk at(d, 1);
  const auto step = at.of(step_data, step_pitch, 0, d.H);
  const packed<const float, 1> A(A_data, {d.H});
  const packed<float, 4> dt(dt_data, {d.B, d.H, d.nc, d.Q});
  const packed<float, 4> cum(cum_data, {d.B, d.H, d.nc, d.Q});

  using scan = cub::WarpScan<float>;
  __shared__ fl::array<scan::TempStorage, warps> scratch;
  __shared__ fl::array<float, warps, 32 + 4> staged;
  const int warp = thread() / 32;
  const int lane = thread() % 32;
  const int h = at.h * warps + warp;
  const int token = thread() / warps;
  const int head = thread() % warps;
  const float rate = h < d.H ? A[h] : 0;

  float carry = 0;
#pragma unroll 1
  for (int i0 = 0; i0 < d.Q; i0 += 32) {
    const bool real = i0 + token < at.length && at.h * warps + head < d.H;
    staged(head, token) = real ? step(i0 + token, at.h * warps + head) : 0;
    __syncthreads();
    const float delta = staged(warp, lane);
    __syncthreads();

    float prefix = 0;
    float total = 0;
    scan(scratch[warp]).InclusiveSum(delta * rate, prefix, total);
    if (const int i = i0 + lane; h < d.H && i < d.Q) {
      dt(at.b, h, at.c, i) = delta;
      cum(at.b, h, at.c, i) = carry + prefix;
    }
    carry += total;
  }
}

// CB[i,j] = sum_s Cm[i,s] Bm[j,s], in the tiles that hold some j <= i.
__global__ void __launch_bounds__(threads)
    scores_kernel(dimensions d, input Bm_data, pitch Bm_pitch, input Cm_data, pitch Cm_pitch,
                  output CB_data) {
  const unsigned across = tiles_in(d.Q);
  const chunk at(d, across * across);
  const int g = at.h;
  const int i0 = at.tile / across * T;
  const int j0 = at.tile % across * T;
  if (j0 > i0) return;
  const auto Bm = at.of(Bm_data, Bm_pitch, g, d.S);
  const auto Cm = at.of(Cm_data, Cm_pitch, g, d.S);
  const auto CB = at.scores(CB_data, d, g);

  __shared__ panel<T> left, right;
  square mine;
  mine.add_rows(left, right, Cm, i0, Bm, j0, at.length, d.S);

#pragma unroll
  for (int m = 0; m < square::M; ++m) {
#pragma unroll
    for (int n = 0; n < square::N; ++n) {
      const int i = i0 + square::row() + m;
      const int j = j0 + square::column() + n;
      if (i < d.Q && j < d.Q) CB(i, j) = mine.sum(m, n);
    }
  }
}

// What a chunk adds to the state: sum_j exp(cum[Q-1] - cum[j]) dt[j] x[j,p] Bm[j,s].
__global__ void __launch_bounds__(threads)
    chunk_state_kernel(dimensions d, input x_data, pitch x_pitch, input Bm_data, pitch Bm_pitch,
                       input dt_data, input cum_data, output added_data) {
  const unsigned across = tiles_in(d.S);
  const chunk at(d, tiles_in(d.P) * across);
  const int h = at.h;
  const int p0 = at.tile / across * T;
  const int s0 = at.tile % across * T;
  const auto x = at.of(x_data, x_pitch, h, d.P);
  const auto Bm = at.of(Bm_data, Bm_pitch, h / d.per_group, d.S);
  const auto dt = at.line(dt_data, d);
  const auto cum = at.line(cum_data, d);
  const auto added = at.state(added_data, d);
  const float last = cum[d.Q - 1];

  __shared__ panel<T> left, right;
  square mine;
  for (int j0 = 0; j0 < at.length; j0 += depth) {
    left.copy([&](int k, int p) {
      const int j = j0 + k;
      if (j >= at.length || p0 + p >= d.P) return float4{};
      return __expf(last - cum[j]) * dt[j] * fl::load<float4>(x, j, p0 + p);
    });
    right.copy([&](int j, int s) { return four(Bm, at.length, d.S, j0 + j, s0 + s); });
    mine.add(left, right);
  }

  const int s = s0 + square::column();
  if (s >= d.S) return;
#pragma unroll
  for (int m = 0; m < square::M; ++m) {
    const int p = p0 + square::row() + m;
    if (p < d.P) fl::store(fl::load<float4>(mine.sum, m, 0), added, p, s);
  }
}

// In place, what each chunk adds becomes the state that enters it:
//
//   prev[0] = 0      prev[c+1] = exp(cum[c,Q-1]) prev[c] + added[c]
__global__ void __launch_bounds__(threads)
    pass_states_kernel(dimensions d, input cum_data, output prev_data) {
  const packed<const float, 4> cum(cum_data, {d.B, d.H, d.nc, d.Q});
  const int vectors = d.P * d.S / 4;
  const packed<float4, 4> prev(fl::cast<float4>(prev_data), {d.B, d.nc, d.H, vectors});
  const int b = blockIdx.z;
  const int h = blockIdx.y;
  const int ps = blockIdx.x * threads + threadIdx.x;
  if (ps >= vectors) return;

  float4 state{};
#pragma unroll 4
  for (int c = 0; c < d.nc; ++c) {
    const float4 added = prev(b, c, h, ps);
    prev(b, c, h, ps) = state;
    state = __expf(cum(b, h, c, d.Q - 1)) * state + added;
  }
}

__device__ __forceinline__ float silu(float z) { return __fdividef(z, 1 + __expf(-z)); }
__device__ __forceinline__ float4 silu(float4 z) {
  return {silu(z.x), silu(z.y), silu(z.z), silu(z.w)};
}

// out[i,p] = exp(cum[i]) sum_s Cm[i,s] prev[p,s]
//          + sum_{j<=i} CB[i,j] exp(cum[i] - cum[j]) dt[j] x[j,p] + D[p] x[i,p],   times silu(z)
__global__ void __launch_bounds__(threads)
    output_kernel(dimensions d, input x_data, pitch x_pitch, input Cm_data, pitch Cm_pitch,
                  input z_data, pitch z_pitch, input D_data, int2 D_strides, input dt_data,
                  input cum_data, input CB_data, input prev_data, output out_data,
                  pitch out_pitch) {
  const unsigned across = tiles_in(d.P);
  const chunk at(d, tiles_in(d.Q) * across);
  const int h = at.h;
  const int g = h / d.per_group;
  const int i0 = at.tile / across * T;
  const int p0 = at.tile % across * T;
  if (i0 >= at.length) return;
  const auto x = at.of(x_data, x_pitch, h, d.P);
  const auto Cm = at.of(Cm_data, Cm_pitch, g, d.S);
  const auto dt = at.line(dt_data, d);
  const auto cum = at.line(cum_data, d);
  const auto CB = at.scores(CB_data, d, g);
  const auto prev = at.state(prev_data, d);

  __shared__ panel<T> left, right;
  square mine;
  for (int s0 = 0; s0 < d.S; s0 += depth) {
    left.transpose([&](int row, int k) {
      const int i = i0 + row;
      const int s = s0 + k;
      if (i >= at.length || s >= d.S) return float4{};
      return __expf(cum[i]) * fl::load<float4>(Cm, i, s);
    });
    right.transpose([&](int column, int k) {
      const int p = p0 + column;
      const int s = s0 + k;
      return p < d.P && s < d.S ? fl::load<float4>(prev, p, s) : float4{};
    });
    mine.add(left, right);
  }

  // The mask comes first: above the diagonal the exponential may be infinite, and CB unwritten.
  const auto weight = [&](int i, int j) {
    if (i >= at.length || j > i) return 0.F;
    return CB(i, j) * __expf(cum[i] - cum[j]) * dt[j];
  };
  for (int j0 = 0; j0 < min(i0 + T, at.length); j0 += depth) {
    left.transpose([&](int row, int k) {
      const int i = i0 + row;
      const int j = j0 + k;
      return float4{weight(i, j), weight(i, j + 1), weight(i, j + 2), weight(i, j + 3)};
    });
    right.copy([&](int j, int p) { return four(x, at.length, d.P, j0 + j, p0 + p); });
    mine.add(left, right);
  }

  const int p = p0 + square::column();
  if (p >= d.P) return;
  const optional_rows<const float> D(D_data, {d.H, d.P}, {D_strides.x, D_strides.y});
  const auto z = at.of<optional_rows>(z_data, z_pitch, h, d.P);
  const auto out = at.of(out_data, out_pitch, h, d.P);
  float4 skip{};
  if (D_data != nullptr) skip = {D(h, p), D(h, p + 1), D(h, p + 2), D(h, p + 3)};

  // Rows past the last token reload that token, so that no load needs a branch. None is stored.
  const auto token = [&](int m) { return min(i0 + square::row() + m, at.length - 1); };
  fl::array<float4, square::M> y;
#pragma unroll
  for (int m = 0; m < square::M; ++m) {
    y[m] = fl::load<float4>(mine.sum, m, 0) + skip * fl::load<float4>(x, token(m), p);
  }
  if (z_data != nullptr) {
#pragma unroll
    for (int m = 0; m < square::M; ++m) y[m] = y[m] * silu(fl::load<float4>(z, token(m), p));
  }
#pragma unroll
  for (int m = 0; m < square::M; ++m) {
    if (const int i = i0 + square::row() + m; i < at.length) fl::store(y[m], out, i, p);
  }
}

}  // namespace chunk_scan
