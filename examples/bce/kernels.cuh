// The loss and its gradient, on fl::ptr with the flat indices of a raw kernel:
//
//   entropy = mean of -t max(log p, -100) - (1 - t) max(log(1 - p), -100)
//   dice    = (2 sum p t + smooth) / (sum p + sum t + smooth)
//   loss    = entropy + 1 - dice
//
// The first 4 * `vectors` elements are read 16 bytes at a time, and the rest one by one.
#pragma once

#include <cub/block/block_reduce.cuh>

#include "bce/bce.hpp"

namespace bce {

constexpr int threads = 128;
constexpr float smooth = 1e-5F;

using input = fl::restrict_ptr<const float>;

__device__ __forceinline__ sums operator+(sums a, sums b) {
  return {a.entropy + b.entropy, a.overlap + b.overlap, a.mass + b.mass};
}

// The sum over the block's threads. Only thread 0 gets the result.
__device__ __forceinline__ sums block_sum(sums mine) {
  using reduce = cub::BlockReduce<sums, threads>;
  __shared__ reduce::TempStorage scratch;
  return reduce(scratch).Sum(mine);
}

__global__ void __launch_bounds__(threads)
    sums_kernel(int n, int vectors, input p, input t, fl::restrict_ptr<sums> partials, shape s) {
  sums mine{};
  const auto add = [&](int i, float pi, float ti) {
    fl::expect_range(pi, 0, 1, p, i, {s.batch, s.channels, s.height, s.width});
    fl::expect_range(ti, 0, 1, t, i, {s.batch, s.channels, s.height, s.width});
    const float entropy = -ti * fmaxf(logf(pi), -100) - (1 - ti) * fmaxf(log1pf(-pi), -100);
    mine = mine + sums{entropy, pi * ti, pi + ti};
  };

  const int first = blockIdx.x * threads + threadIdx.x;
  const int stride = gridDim.x * threads;
  for (int v = first; v < vectors; v += stride) {
    const float4 p4 = fl::cast<float4>(p)[v];
    const float4 t4 = fl::cast<float4>(t)[v];
    add(4 * v, p4.x, t4.x);
    add(4 * v + 1, p4.y, t4.y);
    add(4 * v + 2, p4.z, t4.z);
    add(4 * v + 3, p4.w, t4.w);
  }
  for (int i = 4 * vectors + first; i < n; i += stride) add(i, p[i], t[i]);

  const sums total = block_sum(mine);
  if (threadIdx.x == 0) partials[blockIdx.x] = total;
}

// One block adds up the partial sums. Unlike atomics, it adds in the same order on every run.
__global__ void __launch_bounds__(threads)
    summary_kernel(int n, int blocks, fl::restrict_ptr<const sums> partials_data,
                   fl::restrict_ptr<summary> result) {
  const fl::span<const sums, fl::required> partials(partials_data, blocks);
  sums mine{};
  for (int i = fl::thread_x<threads>(); i < blocks; i += threads) mine = mine + partials[i];
  const sums total = block_sum(mine);
  if (threadIdx.x != 0) return;
  const float entropy = total.entropy / static_cast<float>(n);
  const float mass = total.mass + smooth;
  const float dice = (2 * total.overlap + smooth) / mass;
  *result = {entropy + 1 - dice, entropy, dice, mass};
}

// dp = (p - t) / max(p (1 - p), 1e-12) / n - (2 t - dice) / mass
__global__ void __launch_bounds__(threads)
    gradient_kernel(int n, int vectors, input p, input t, fl::restrict_ptr<const summary> result,
                    fl::restrict_ptr<float> dp) {
  const float dice = result->dice;
  const float per_mass = 1 / result->mass;
  const float per_element = 1 / static_cast<float>(n);
  const auto slope = [&](float pi, float ti) {
    return (pi - ti) / fmaxf(pi * (1 - pi), 1e-12F) * per_element - (2 * ti - dice) * per_mass;
  };

  const int first = blockIdx.x * threads + threadIdx.x;
  const int stride = gridDim.x * threads;
  for (int v = first; v < vectors; v += stride) {
    const float4 p4 = fl::cast<float4>(p)[v];
    const float4 t4 = fl::cast<float4>(t)[v];
    fl::cast<float4>(dp)[v] = {slope(p4.x, t4.x), slope(p4.y, t4.y), slope(p4.z, t4.z),
                               slope(p4.w, t4.w)};
  }
  for (int i = 4 * vectors + first; i < n; i += stride) dp[i] = slope(p[i], t[i]);
}

}  // namespace bce
