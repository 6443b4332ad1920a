// The loss on __restrict__ pointers. examples/bce/kernels.cuh explains the algorithm.
#include <algorithm>
#include <cstdint>
#include <cub/block/block_reduce.cuh>

#include "baselines/bce.hpp"

namespace baseline::bce {

constexpr int threads = 128, max_blocks = 2048;
constexpr float smooth = 1e-5F;

using input = const float* __restrict__;

struct sums {
  float entropy, overlap, mass;
};

struct summary {
  float loss, entropy, dice, mass;
};

__device__ __forceinline__ sums operator+(sums a, sums b) {
  return {a.entropy + b.entropy, a.overlap + b.overlap, a.mass + b.mass};
}

__device__ __forceinline__ sums block_sum(sums mine) {
  using reduce = cub::BlockReduce<sums, threads>;
  __shared__ reduce::TempStorage scratch;
  return reduce(scratch).Sum(mine);
}

__global__ void __launch_bounds__(threads)
    sums_kernel(int n, int vectors, input p, input t, sums* __restrict__ partials) {
  sums mine{};
  const auto add = [&](float pi, float ti) {
    const float entropy = -ti * fmaxf(logf(pi), -100) - (1 - ti) * fmaxf(log1pf(-pi), -100);
    mine = mine + sums{entropy, pi * ti, pi + ti};
  };

  const int first = blockIdx.x * threads + threadIdx.x;
  const int stride = gridDim.x * threads;
  for (int v = first; v < vectors; v += stride) {
    const float4 p4 = reinterpret_cast<const float4*>(p)[v];
    const float4 t4 = reinterpret_cast<const float4*>(t)[v];
    add(p4.x, t4.x), add(p4.y, t4.y), add(p4.z, t4.z), add(p4.w, t4.w);
  }
  for (int i = 4 * vectors + first; i < n; i += stride) add(p[i], t[i]);

  const sums total = block_sum(mine);
  if (threadIdx.x == 0) partials[blockIdx.x] = total;
}

__global__ void __launch_bounds__(threads)
    summary_kernel(int n, int blocks, const sums* __restrict__ partials,
                   summary* __restrict__ result) {
  sums mine{};
  for (int i = threadIdx.x; i < blocks; i += threads) mine = mine + partials[i];
  const sums total = block_sum(mine);
  if (threadIdx.x != 0) return;
  const float entropy = total.entropy / static_cast<float>(n);
  const float mass = total.mass + smooth;
  const float dice = (2 * total.overlap + smooth) / mass;
  *result = {entropy + 1 - dice, entropy, dice, mass};
}

__global__ void __launch_bounds__(threads)
    gradient_kernel(int n, int vectors, input p, input t, const summary* __restrict__ result,
                    float* __restrict__ dp) {
  const float dice = result->dice;
  const float per_mass = 1 / result->mass;
  const float per_element = 1 / static_cast<float>(n);
  const auto slope = [&](float pi, float ti) {
    return (pi - ti) / fmaxf(pi * (1 - pi), 1e-12F) * per_element - (2 * ti - dice) * per_mass;
  };

  const int first = blockIdx.x * threads + threadIdx.x;
  const int stride = gridDim.x * threads;
  for (int v = first; v < vectors; v += stride) {
    const float4 p4 = reinterpret_cast<const float4*>(p)[v];
    const float4 t4 = reinterpret_cast<const float4*>(t)[v];
    reinterpret_cast<float4*>(dp)[v] = {slope(p4.x, t4.x), slope(p4.y, t4.y), slope(p4.z, t4.z),
                                        slope(p4.w, t4.w)};
  }
  for (int i = 4 * vectors + first; i < n; i += stride) dp[i] = slope(p[i], t[i]);
}

static int blocks_for(int n) { return std::min((n + 4 * threads - 1) / (4 * threads), max_blocks); }

static bool aligned(const float* p) { return reinterpret_cast<std::uintptr_t>(p) % 16 == 0; }

void loss(int n, const float* p, const float* t, void* partials, void* result,
          cudaStream_t stream) {
  const int blocks = blocks_for(n);
  const int vectors = aligned(p) && aligned(t) ? n / 4 : 0;
  auto* const each = static_cast<sums*>(partials);
  sums_kernel<<<blocks, threads, 0, stream>>>(n, vectors, p, t, each);
  summary_kernel<<<1, threads, 0, stream>>>(n, blocks, each, static_cast<summary*>(result));
}

void gradient(int n, const float* p, const float* t, const void* result, float* dp,
              cudaStream_t stream) {
  const int vectors = aligned(p) && aligned(t) && aligned(dp) ? n / 4 : 0;
  gradient_kernel<<<blocks_for(n), threads, 0, stream>>>(n, vectors, p, t,
                                                         static_cast<const summary*>(result), dp);
}

}  // namespace baseline::bce
