// The chunked scan of Mamba-2, as VMamba uses it. README.md has the formulas and the bugs.
//
// B batch entries of L tokens are cut into nc chunks of Q. There are H heads of size P, which share
// G groups of state size S.
#pragma once

#include <cuda_runtime.h>

#include <faultline/faultline.hpp>

namespace fl = faultline;

namespace chunk_scan {

// Rows by columns of the backward kernel's tile.
enum class tiling : unsigned char { t64x64, t64x32, t32x64, t32x128, t64x128 };

// [B, L, heads or groups, width], usually cut from a wider projection, hence 64-bit offsets. It is
// read four floats at a time: the last stride is 1, and every row starts on 16 bytes.
template <class T>
using sequence = fl::strided<T, 4>;

template <class T, int Rank>
using packed = fl::tensor<T, Rank, fl::offset32, fl::required>;

struct inputs {
  sequence<const float> x;                      // [B, L, H, P]
  sequence<const float> Bm, Cm;                 // [B, L, G, S]
  fl::strided<const float, 3> step;             // [B, L, H], positive, with a last stride of 1.
  packed<const float, 1> A;                     // [H], negative.
  fl::strided<const float, 2, fl::offset32> D;  // [H, P], or absent. Stride 0 gives one a head.
  sequence<const float> z;                      // [B, L, H, P], or absent.
};

// What the forward pass computes on its way, and the backward pass reads. dt's shape sets Q.
struct workspace {
  packed<float, 4> dt, cum;  // [B, H, nc, Q]
  packed<float, 5> CB;       // [B, nc, G, Q, Q], of which the lower triangle is written.
  packed<float, 5> prev;     // [B, nc, H, P, S]
};

// The smallest height of a backward tile, which is the number of tokens for each row of `part`.
inline constexpr int part_rows = 32;

constexpr int ceil_div(int n, int d) { return n / d + (n % d != 0 ? 1 : 0); }

// Each throws std::invalid_argument for a shape or a layout that it does not support, and does
// nothing if B, L or H is 0.
void forward(const inputs& in, const workspace& saved, sequence<float> out,
             cudaStream_t stream = nullptr);

// The first step of the forward pass: dt is the step in chunks, and cum sums dt * A in each.
void cumulative_sum(fl::strided<const float, 3> step, packed<const float, 1> A, packed<float, 4> dt,
                    packed<float, 4> cum, cudaStream_t stream = nullptr);

// ddA [B, H, nc, Q] is the within-chunk part of the gradient of dt * A, and dout the gradient of
// the output before its gate. `part` [B, H, nc, ceil(Q / part_rows), Q] is scratch.
void backward_decay(const inputs& in, const workspace& saved, sequence<const float> dout,
                    packed<float, 5> part, packed<float, 4> ddA, tiling tile = tiling::t64x64,
                    cudaStream_t stream = nullptr);

}  // namespace chunk_scan
