// The block-sparse products, for blocks of BS x BS. With block n at (h, row, col) of the layout:
//
//   SDD   s[z,n,i,j]        = sum_d q[z,h,row BS+i,d] k[z,h,col BS+j,d]
//   DSD   o[z,h,row BS+i,d] = sum over the row's blocks n of sum_j s[z,n,i,j] v[z,h,col BS+j,d]
#pragma once

#include "block_sparse/tiles.cuh"

namespace block_sparse {

// The features of o that one DSD block computes.
constexpr int width = 64;

struct dimensions {
  int Z, H, queries, keys, D, blocks;
};

struct strides {
  int z, h, token;
};

using input = fl::restrict_ptr<const __half>;
using output = fl::restrict_ptr<__half>;

// A thread block computes one block of s.
template <int BS>
__global__ void __launch_bounds__(threads)
    sdd_kernel(dimensions size, input q_data, strides qs, input k_data, strides ks,
               fl::restrict_ptr<const int> table_data, output s_data) {
  const auto [Z, H, queries, keys, D, blocks] = size;
  const operand q(q_data, {Z, H, queries, D}, {qs.z, qs.h, qs.token, 1});
  const operand k(k_data, {Z, H, keys, D}, {ks.z, ks.h, ks.token, 1});
  const block_list table(table_data, {blocks, 3});
  const fl::tensor<__half, 3, fl::offset32, fl::required> s(s_data, {Z * blocks, BS, BS});

  alignas(32) __shared__ tile<__half, BS, step> q_tile, k_tile;
  alignas(32) __shared__ tile<float, BS, BS> s_tile;
  const share<BS, step> in;
  const share<BS, BS> out;

  const int n = blockIdx.x, z = blockIdx.y;
  const int h = table(n, 0), row = table(n, 1), col = table(n, 2);

  accumulator<BS, BS> sums;
  for (int d0 = 0, d = in.column; d0 < D; d0 += step, d += step) {
#pragma unroll
    for (int c = 0; c < in.chunks; ++c) {
      const int i = in.row(c);
      chunk q8{}, k8{};
      if (d < D) {
        q8 = fl::load<chunk>(q, z, h, row * BS + i, d);
        k8 = fl::load<chunk>(k, z, h, col * BS + i, d);
      }
      fl::store(q8, q_tile, i, in.column);
      fl::store(k8, k_tile, i, in.column);
    }
    __syncthreads();
    sums.template add_product<wmma::col_major>(q_tile, k_tile);
    __syncthreads();
  }

  sums.store(s_tile);
  __syncthreads();
#pragma unroll
  for (int c = 0; c < out.chunks; ++c) {
    const int i = out.row(c), j = out.column;
    fl::store(rounded(s_tile, i, j), s, z * blocks + n, i, j);
  }
}

// A thread block computes BS tokens by `width` features of o. While it multiplies the tiles of
// step x, it prefetches those of step x + 1, and the table's pair for step x + 2.
//
// The table gives distances, so the tiles are addressed by running offsets, which cost fewer
// instructions than indices. An offset can stray into another head unnoticed, so fl::check_tile
// checks each tile's place in its view first. In release that call compiles to nothing.
template <int BS>
__global__ void __launch_bounds__(threads)
    dsd_kernel(dimensions size, input s, input v_data, strides vs,
               fl::restrict_ptr<const int> lut_data, int lut_size, output o_data) {
  const auto [Z, H, queries, keys, D, blocks] = size;
  const operand v(v_data, {Z, H, keys, D}, {vs.z, vs.h, vs.token, 1});
  const step_list lut(lut_data, lut_size);
  const result o(o_data, {Z, H, queries, D});

  alignas(32) __shared__ tile<__half, BS, step> s_tile;
  alignas(32) __shared__ tile<__half, step, width> v_tile;
  alignas(32) __shared__ tile<float, BS, width> o_tile;
  const share<BS, step> left;
  using v_share = share<step, width>;
  const v_share right;
  const share<BS, width> out;

  const int z = blockIdx.z, d = blockIdx.y * width + right.column;
  const int4 header = fl::load<int4>(lut, 4 * std::int64_t{blockIdx.x});
  const int start = header.x, steps = header.y / step, row = header.z, h = header.w;

  fl::array<chunk, left.chunks> s_next;
  fl::array<chunk, v_share::chunks> v_next;
  const auto tokens_of_head = v[z][h];
  int token = 0;
  int s_at = (z * blocks * BS + left.top) * BS + left.column;
  // Sums beyond D are never stored, so any column of v will do for them.
  int v_at = z * vs.z + h * vs.h + right.top * vs.token + min(d, D - 8);
  const auto advance = [&](int tokens, int elements) {
    token += tokens, v_at += tokens * vs.token, s_at += elements;
    fl::check_tile(tokens_of_head, {token, 0}, {step, 1});
#pragma unroll
    for (int c = 0; c < left.chunks; ++c) s_next[c] = fl::load<chunk>(s, s_at + c * left.pass * BS);
#pragma unroll
    for (int c = 0; c < v_share::chunks; ++c)
      v_next[c] = fl::load<chunk>(v_data, v_at + c * v_share::pass * vs.token);
  };

  if (steps > 0) {
    const auto first = fl::load<int2>(lut, start);
    advance(first.x, first.y * BS * BS);
  }
  int2 ahead{};
  if (steps > 1) ahead = fl::load<int2>(lut, start + 2);

  accumulator<BS, width> sums;
  for (int x = 0; x < steps; ++x) {
#pragma unroll
    for (int c = 0; c < left.chunks; ++c) fl::store(s_next[c], s_tile, left.row(c), left.column);
#pragma unroll
    for (int c = 0; c < v_share::chunks; ++c)
      fl::store(v_next[c], v_tile, right.row(c), right.column);
    __syncthreads();

    if (x + 1 < steps) advance(ahead.x, ahead.y);
    if (x + 2 < steps) ahead = fl::load<int2>(lut, start + 2 * (x + 2));

    sums.template add_product<wmma::row_major>(s_tile, v_tile);
    __syncthreads();
  }

  sums.store(o_tile);
  __syncthreads();
  if (d >= D) return;
  fl::check_tile(o, {z, h, row * BS, d}, {1, 1, BS, 8});
  const int o_at = ((z * H + h) * queries + row * BS + out.top) * D + d;
#pragma unroll
  for (int c = 0; c < out.chunks; ++c)
    fl::store(rounded(o_tile, out.row(c), out.column), o_data, o_at + c * out.pass * D);
}

}  // namespace block_sparse
