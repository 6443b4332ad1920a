// The within-chunk part of the gradient of a[q] = dt[q] A:
//
//   M[i,j] = (sum_p dout[i,p] x[j,p]) dt[j] CB[i,j] exp(cum[i] - cum[j])
//   ddA[q] = sum of M[i,j] over j < q <= i
#pragma once

#include "chunk_scan/chunk.cuh"
#include "chunk_scan/product.cuh"

namespace chunk_scan {

// Returns `carry` plus the values of the earlier threads in this row, and adds the row to `carry`.
// It is written by hand because CUB's scan of half a warp masks its shuffles, which adds a second
// copy of the code for warps that diverge. These never do.
__device__ __forceinline__ float sum_before(float value, float& carry) {
#pragma unroll
  for (int distance = 1; distance < side; distance *= 2) {
    const float earlier = __shfl_up_sync(~0U, value, distance, side);
    if (thread() % side >= distance) value += earlier;
  }
  const float through = carry + value;
  const float previous = __shfl_up_sync(~0U, through, 1, side);
  const float before = thread() % side == 0 ? carry : previous;
  carry = __shfl_sync(~0U, through, side - 1, side);
  return before;
}

template <std::size_t BN>
__device__ __forceinline__ float sum_down(const fl::array<float, side, BN>& shares, int column) {
  if (column >= int{BN}) return 0;
  float sum = 0;
#pragma unroll
  for (int row = 0; row < side; ++row) sum += shares(row, column);
  return sum;
}

// A block takes BM values of i, and writes their share of every ddA[q] to its own row of `part`.
// It walks along j in tiles of BN: a prefix sum along each row of M gives the sum over j < q, and
// a sum down each column the one over i.
template <int BM, int BN>
__global__ void __launch_bounds__(threads, 2)
    decay_gradient_kernel(dimensions d, input x_data, pitch x_pitch, input dout_data,
                          pitch dout_pitch, input dt_data, input cum_data, input CB_data,
                          output part_data) {
  const int Q = d.Q;
  __builtin_assume(Q > 0);
  const chunk at(d, (Q + BM - 1U) / BM);
  const int b = at.b;
  const int h = at.h;
  const int c = at.c;
  const int g = h / d.per_group;
  const int lane = thread();
  const int i0 = at.tile * BM;
  const int end = min(i0 + BM, Q);
  const auto x = at.of(x_data, x_pitch, h, d.P);
  const auto dout = at.of(dout_data, dout_pitch, h, d.P);
  const auto dt = at.line(dt_data, d);
  const auto cum = at.line(cum_data, d);
  const auto CB = at.scores(CB_data, d, g);

  // With its strides written out, the offset of a row of `part` is computed once.
  const int height = (Q + part_rows - 1U) / part_rows;
  const int slab = height * Q;
  const fl::strided<float, 5, fl::offset32, fl::required> part(
      part_data, {d.B, d.H, d.nc, height, Q}, {d.H * d.nc * slab, d.nc * slab, slab, Q, 1});

  using product = patch<BM, BN>;
  __shared__ panel<BM> left;
  __shared__ panel<BN> right;
  alignas(16) __shared__ fl::array<float, side, BN> shares;

  fl::array<float, product::M> carry{};

  // Column j0 + lane, or 0 for a thread beyond the tile.
  const auto column_sum = [&](int j0) {
    product mine;
    mine.add_rows(left, right, dout, i0, x, j0, at.length, d.P);

    // Past the chunk the indices are clamped, and CB is masked. Above the diagonal the exponent is
    // clamped too, or the mask's 0 would meet an infinity.
    fl::array<float, product::N> dt_j;
    fl::array<float, product::N> cum_j;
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
        const float score = j < below ? CB(below, j) : 0;
        prefix += mine.sum(m, n) * dt_j[n] * score * __expf(fminf(cum_i - cum_j[n], 0));
        mine.sum(m, n) = prefix;
      }
      const float before = sum_before(prefix, carry[m]);
#pragma unroll
      for (int n = 0; n < product::N; ++n) {
        if (j0 + product::column() + n < below) share.values[n] += before + mine.sum(m, n);
      }
    }
    fl::store(share, shares, thread() / side, product::column());
    __syncthreads();

    return sum_down(shares, lane);
  };

  // Column j goes to q = j + 1, and a spare thread stores the 0 of q = 0. From `end` on the columns
  // lie above the diagonal, and are filled with zeros.
  const bool spare = lane == BN;
#pragma unroll 1
  for (int j0 = 0; j0 < Q; j0 += BN) {
    const int q = spare ? 0 : j0 + lane + 1;
    const float sum = j0 < end ? column_sum(j0) : 0;
    if (lane <= BN && q < Q) part(b, h, c, at.tile, q) = sum;
  }
}

// ddA is the sum of the first `used` rows of `part`, for each of the B H nc chunks.
__global__ void __launch_bounds__(threads)
    sum_parts_kernel(int chunks, int height, int Q, int used, input part_data, output ddA_data) {
  const packed<const float, 3> part(part_data, {chunks, height, Q});
  const packed<float, 2> ddA(ddA_data, {chunks, Q});
  const unsigned at = blockIdx.x * threads + threadIdx.x;
  const int c = at / Q;
  const unsigned q = at % Q;
  if (c >= chunks) return;
  float sum = 0;
  for (int row = 0; row < used; ++row) sum += part(c, row, q);
  ddA(c, q) = sum;
}

}  // namespace chunk_scan
