// What both kernels do with a tile: share it out in 16-byte chunks, and multiply it on tensor
// cores.
#pragma once

#include <mma.h>

#include <type_traits>

#include "block_sparse/block_sparse.hpp"
#include "block_sparse/tables.hpp"
#include "common/half.hpp"

namespace block_sparse {

namespace wmma = nvcuda::wmma;
using example::half8;

constexpr int threads = 128;

// threadIdx.x with a known bound, which lets nvcc remove the checks of indices into a tile.
__device__ __forceinline__ unsigned thread() { return fl::thread_x<threads>(); }

// Eight halves being copied. Held as four words, they are never unpacked in registers.
using chunk = uint4;

// A tile in shared memory. Each row has 16 bytes of padding, to avoid bank conflicts.
template <class T, int Rows, int Columns>
using tile = fl::array<T, Rows, Columns + 16 / sizeof(T)>;

// A thread's share of a tile, in which neighbouring threads have neighbouring chunks.
template <int Rows, int Columns>
struct share {
  static constexpr unsigned across = Columns / 8;
  static constexpr int pass = threads / across;  // The rows that all threads cover at once.
  static constexpr int chunks = Rows / pass;

  int top = thread() / across, column = thread() % across * 8;

  __device__ int row(int c) const { return top + c * pass; }
};

// A tile of fp32 sums. Each of the four warps holds a quarter, in fragments of 16 x 16.
template <int Rows, int Columns>
class accumulator {
 public:
  __device__ accumulator() {
#pragma unroll
    for (int f = 0; f < down * across; ++f) wmma::fill_fragment(sums_[f / across][f % across], 0);
  }

  // Adds one step of a b, or of a b^T if b's layout is wmma::col_major.
  template <class Layout, class A, class B>
  __device__ void add_product(const A& a, const B& b) {
    constexpr bool transposed = std::is_same_v<Layout, wmma::col_major>;
#pragma unroll
    for (int x = 0; x < step; x += 16) {
      fl::array<wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major>, down> left;
#pragma unroll
      for (int i = 0; i < down; ++i)
        wmma::load_matrix_sync(left[i], fl::checked_raw<32>(a, {row(i), x}, {16, 16}), a.extent(1));
#pragma unroll
      for (int j = 0; j < across; ++j) {
        const int top = transposed ? column(j) : x, side = transposed ? x : column(j);
        wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, Layout> right;
        wmma::load_matrix_sync(right, fl::checked_raw<32>(b, {top, side}, {16, 16}), b.extent(1));
#pragma unroll
        for (int i = 0; i < down; ++i) wmma::mma_sync(sums_[i][j], left[i], right, sums_[i][j]);
      }
    }
  }

  __device__ void store(tile<float, Rows, Columns>& to) const {
#pragma unroll
    for (int f = 0; f < down * across; ++f) {
      const int i = f / across, j = f % across;
      wmma::store_matrix_sync(fl::checked_raw<32>(to, {row(i), column(j)}, {16, 16}), sums_[i][j],
                              to.extent(1), wmma::mem_row_major);
    }
  }

 private:
  static constexpr int down = Rows / 32, across = Columns / 32;

  __device__ int row(int i) const { return top_ + 16 * i; }
  __device__ int column(int j) const { return side_ + 16 * j; }

  fl::array<wmma::fragment<wmma::accumulator, 16, 16, 16, float>, down, across> sums_;
  int top_ = thread() / 64 * down * 16, side_ = thread() / 32 % 2 * across * 16;
};

// The chunk of sums at (i, j), in fp16.
template <class Tile>
__device__ half8 rounded(const Tile& sums, int i, int j) {
  const auto a = fl::load<float4>(sums, i, j), b = fl::load<float4>(sums, i, j + 4);
  return {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
}

}  // namespace block_sparse
