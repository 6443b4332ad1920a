// One block computes one head of one sequence. Each group of 16 threads takes every eighth token,
// and keeps a running softmax of its own. The groups' results are merged at the end.
#pragma once

#include "common/half.hpp"
#include "paged_attention/paged_attention.hpp"

namespace paged_attention {

using example::half8;

inline constexpr int lanes = head_size / 8;  // The threads that share a token, a half8 each.
inline constexpr int groups = 8;
inline constexpr int threads = groups * lanes;

// It is finite, so that a group with no token has a weight of 0 and not NaN.
inline constexpr float lowest_score = -1e30F;

// The loads are of uint4, since nvcc makes no read-only load of a struct such as half8 through a
// parameter of over 128 bytes.
__device__ __forceinline__ half8 as_halves(uint4 bits) {
  half8 halves;
  memcpy(&halves, &bits, sizeof halves);
  return halves;
}

// The dot product of a query and a key, of which each of the group's threads has a part.
__device__ __forceinline__ float dot(const half8& query, const half8& key) {
  float sum = 0;
  for (int i = 0; i < 8; ++i) sum += __half2float(query.at[i]) * __half2float(key.at[i]);
  for (int other = lanes / 2; other > 0; other /= 2) sum += __shfl_xor_sync(~0U, sum, other);
  return sum;
}

// The sum of values, each weighted by exp(score - top), where top is the largest score so far.
struct running_softmax {
  float top = lowest_score;
  float total = 0;
  fl::array<float, 8> sum{};

  __device__ __forceinline__ void add(float score, const half8& value) {
    const float new_top = fmaxf(top, score);
    const float old_weight = __expf(top - new_top);
    const float weight = __expf(score - new_top);
    for (int i = 0; i < 8; ++i) sum[i] = sum[i] * old_weight + weight * __half2float(value.at[i]);
    total = total * old_weight + weight;
    top = new_top;
  }
};

static __global__ void __launch_bounds__(threads) decode_kernel(const params p) {
  const int head = blockIdx.x, sequence = blockIdx.y, t = fl::thread_x<threads>();
  const int group = t / lanes, lane = t % lanes;
  const int cache_head = head / p.heads_per_cache_head;
  const half8 query = as_halves(fl::load<uint4>(p.queries, sequence, head, 8 * lane));
  const auto pages = p.block_table[sequence];
  const int length = p.lengths[sequence];
  const int width = static_cast<int>(pages.size());

  running_softmax softmax;
  for (int n = 0; n < width; ++n) {
    const int page = pages[n];
    if (page == no_page) break;
    const auto keys = fl::vectors<uint4>(p.keys[page][cache_head]);
    const auto values = fl::vectors<uint4>(p.values[page][cache_head]);
    for (int turn = 0; turn < page_size / groups; ++turn) {
      const int slot = turn * groups + group;
      const half8 key = as_halves(keys(slot, lane));
      const half8 value = as_halves(values(slot, lane));
      const float score = p.scale * dot(query, key);
      if (n * page_size + slot < length) softmax.add(score, value);
    }
  }

  __shared__ fl::array<float, groups> tops, totals;
  __shared__ fl::array<float, groups, head_size> sums;
  if (lane == 0) tops[group] = softmax.top, totals[group] = softmax.total;
  for (int i = 0; i < 8; ++i) sums[group][8 * lane + i] = softmax.sum[i];
  __syncthreads();

  float top = lowest_score, total = 0, sum = 0;
  for (int g = 0; g < groups; ++g) top = fmaxf(top, tops[g]);
  for (int g = 0; g < groups; ++g) {
    const float weight = __expf(tops[g] - top);
    total += weight * totals[g];
    sum += weight * sums[g][t];
  }
  p.out(sequence, head, t) = __float2half(length > 0 ? sum / total : 0);
}

}  // namespace paged_attention
