#include <cstdint>

#include "baselines/paged_attention.hpp"

namespace baseline::paged_attention {
namespace {

constexpr int page_size = 16;
constexpr int head_size = 128;
constexpr int no_page = -1;
constexpr int lanes = head_size / 8;
constexpr int groups = 8;
constexpr int threads = groups * lanes;
constexpr float lowest_score = -1e30F;

struct alignas(16) half8 {
  __half at[8];
};

__device__ __forceinline__ float dot(const half8& query, const half8& key) {
  float sum = 0;
  for (int i = 0; i < 8; ++i) sum += __half2float(query.at[i]) * __half2float(key.at[i]);
  for (int other = lanes / 2; other > 0; other /= 2) sum += __shfl_xor_sync(~0U, sum, other);
  return sum;
}

struct running_softmax {
  float top = lowest_score;
  float total = 0;
  float sum[8]{};

  __device__ __forceinline__ void add(float score, const half8& value) {
    const float new_top = fmaxf(top, score);
    const float old_weight = __expf(top - new_top);
    const float weight = __expf(score - new_top);
    for (int i = 0; i < 8; ++i) sum[i] = sum[i] * old_weight + weight * __half2float(value.at[i]);
    total = total * old_weight + weight;
    top = new_top;
  }
};

__global__ void __launch_bounds__(threads) decode_kernel(const params p) {
  const int head = blockIdx.x, sequence = blockIdx.y, t = threadIdx.x;
  const int group = t / lanes, lane = t % lanes;
  const int cache_head = head / p.heads_per_cache_head;
  const __half* __restrict__ queries =
      p.queries + sequence * p.query_pitch + head * p.query_head_pitch;
  const int* __restrict__ pages = p.block_table + sequence * p.table_width;
  const int* __restrict__ lengths = p.lengths + sequence;
  const half8* __restrict__ keys = reinterpret_cast<const half8*>(p.keys) + lane;
  const half8* __restrict__ values = reinterpret_cast<const half8*>(p.values) + lane;
  const half8 query = reinterpret_cast<const half8*>(queries)[lane];
  const int length = *lengths;

  running_softmax softmax;
  for (int n = 0; n < p.table_width; ++n) {
    const int page = pages[n];
    if (page == no_page) break;
    // A cache may have more than 2^31 elements.
    const std::int64_t first = (std::int64_t{page} * p.cache_heads + cache_head) * page_size;
    for (int turn = 0; turn < page_size / groups; ++turn) {
      const int slot = turn * groups + group;
      const half8 key = keys[(first + slot) * lanes];
      const half8 value = values[(first + slot) * lanes];
      const float score = p.scale * dot(query, key);
      if (n * page_size + slot < length) softmax.add(score, value);
    }
  }

  __shared__ float tops[groups], totals[groups];
  __shared__ float sums[groups][head_size];
  if (lane == 0) tops[group] = softmax.top, totals[group] = softmax.total;
  for (int i = 0; i < 8; ++i) sums[group][8 * lane + i] = softmax.sum[i];
  __syncthreads();

  float top = lowest_score, total = 0, sum = 0;
  for (const float each : tops) top = fmaxf(top, each);
  for (int g = 0; g < groups; ++g) {
    const float weight = __expf(tops[g] - top);
    total += weight * totals[g];
    sum += weight * sums[g][t];
  }
  p.out[(sequence * p.heads + head) * head_size + t] = __float2half(length > 0 ? sum / total : 0);
}

}  // namespace

void decode(const params& p, int sequences, cudaStream_t stream) {
  if (sequences == 0 || p.heads == 0) return;
  decode_kernel<<<dim3(p.heads, sequences), threads, 0, stream>>>(p);
}

}  // namespace baseline::paged_attention
