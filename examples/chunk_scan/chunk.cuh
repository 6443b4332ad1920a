// Finds a block's chunk, and the views that it works on.
#pragma once

#include <cstdint>

#include "chunk_scan/chunk_scan.hpp"

namespace chunk_scan {

using input = fl::restrict_ptr<const float>;
using output = fl::restrict_ptr<float>;

struct dimensions {
  int B, L, H, P, G, S, Q, nc;
  unsigned per_group;  // H / G
};

// The strides of a sequence.
struct pitch {
  std::int64_t batch;
  int token, head;
};

// The tokens of one chunk, for one head or group. The launcher checks that offsets fit in an int.
template <class T>
using rows = fl::strided<T, 2, fl::offset32, fl::required>;
template <class T>
using optional_rows = fl::strided<T, 2, fl::offset32>;

// The chunk and the tile that this block works on. The grid is (nc * tiles, heads or groups, B).
struct chunk {
  int b, h, c, tile;
  int first, length;  // In tokens. The last chunk may be short.

  __device__ __forceinline__ chunk(const dimensions& d, unsigned tiles)
      : b(blockIdx.z),
        h(blockIdx.y),
        c(blockIdx.x / tiles),
        tile(blockIdx.x % tiles),
        first(c * d.Q),
        length(min(d.Q, d.L - first)) {
    // The launcher guarantees these. They let nvcc drop the test before each loop's first pass.
    __builtin_assume(length > 0), __builtin_assume(d.P > 0), __builtin_assume(d.S > 0);
  }

  // This chunk's rows of a sequence. Widen a factor, since the product may overflow an int.
  template <template <class> class Rows = rows, class T>
  __device__ __forceinline__ Rows<T> of(fl::ptr<T> data, pitch s, int head, int width) const {
    const auto token = std::int64_t{first} * s.token;
    return {
        data + (b * s.batch + token + std::int64_t{head} * s.head), {length, width}, {s.token, 1}};
  }

  // This chunk's [Q] part of dt or cum.
  template <class T>
  __device__ __forceinline__ packed<T, 1> line(fl::ptr<T> data, const dimensions& d) const {
    return packed<T, 4>(data, {d.B, d.H, d.nc, d.Q})[b][h][c];
  }

  // This chunk's [Q, Q] part of CB.
  template <class T>
  __device__ __forceinline__ packed<T, 2> scores(fl::ptr<T> data, const dimensions& d,
                                                 int g) const {
    return packed<T, 5>(data, {d.B, d.nc, d.G, d.Q, d.Q})[b][c][g];
  }

  // This chunk's [P, S] part of prev.
  template <class T>
  __device__ __forceinline__ packed<T, 2> state(fl::ptr<T> data, const dimensions& d) const {
    return packed<T, 5>(data, {d.B, d.nc, d.H, d.P, d.S})[b][c][h];
  }
};

}  // namespace chunk_scan
