// One use of each device feature, for trying other compilers. Given n it faults at the nth marked
// line, and given -1 at none.
#pragma once

#include <faultline/faultline.hpp>

namespace fl = faultline;

inline __device__ float second(fl::ptr<const float> p) { return p[1]; }

extern "C" __global__ void tour(fl::ptr<float> p, fl::strided<const float, 2> q, int n) {
  __shared__ fl::array<float, 2, 4> tile;
  fl::array<float, 4> own{};
  const fl::tensor<float, 2> x(p, {4, 4});
  const fl::tensor<const float, 2, fl::read_only, fl::offset32> w(q);
  fl::i32 big = 2147483647 - 32 + n;
  if (n == 0) p[16] = 0;                                     // faults
  if (n == 1) *(p - 1) = 0;                                  // faults
  if (n == 2) x(0, 4) = 0;                                   // faults
  if (n == 3) x[1][4] = 0;                                   // faults
  if (n == 4) tile[1][n] = 0;                                // faults
  if (n == 5) fl::view(own, "own")[n] = 0;                   // faults
  if (n == 6) fl::store(float4{}, x, 0, 2);                  // faults
  if (n == 7) fl::cast<float2>(p + 1)[0] = float2{};         // faults
  if (n == 8) atomicAdd(p + 16, 1.F);                        // faults
  if (n == 9) p[0] = __ldg(p + 16);                          // faults
  if (n == 10) fl::checked_raw<16>(p + 1, 4);                // faults
  if (n == 11) fl::checked_raw<16>(x, {3, 0}, {2, 4});       // faults
  if (n == 12) fl::limit(p, 17);                             // faults
  if (n == 13) fl::dynamic_shared<float>(0, 1, "d");         // faults
  if (n == 14) fl::span<float>(p, 17);                       // faults
  if (n == 15) fl::dynamic_shared<int>(0, fl::rest)[0] = 0;  // faults
  if (n == 16) fl::check_tile(x, {1, 1}, {3, 4});            // faults
  if (n == 17) memcpy(own, p + 13, sizeof own);              // faults
  if (n == 18) memset(p + 1, 0, 64);                         // faults
  if (n == 19) fl::shared_address<16>(tile[1] + 4);          // faults
  if (n == 20) fl::expect_range(p[5], 1, 2, p, 5, {4, 4});   // faults
  if (n == 21) p[big * 2] = 0;                               // faults
  if (n == 22) p[2 * big] = 0;                               // faults
  if (n == 23) big += 10;                                    // faults
  if (n == 24) p[fl::narrow<short>(big)] = 0;                // faults
  if (n == 25) fl::expect_range(w, 1, 2, 0, 0);              // faults
  if (n == 26) x.slice(1, 3)(2, 0) = 0;                      // faults
  if (n == 27) x.reshape({3, 5});                            // faults
  if (n == 28) x.transpose(0, 1)[4];                         // faults
  if (n == 29) fl::vectors<float4>(x)(0, 1) = {};            // faults
  if (n == 30) fl::span<float, fl::shape<8>>(p, 4);          // faults
  if (n == 31) fl::shared_address<4>(p);                     // faults
  FAULTLINE_ASSERT(n != 32, "the last", n, big);             // faults
  p[0] = second(own) + w(1, 1) + x.subview(1, 1, 2)(0, 0) + fl::load<float2>(x[1], 2).x + 42;
}
