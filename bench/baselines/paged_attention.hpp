// The raw baseline of examples/paged_attention: the same algorithm with no Faultline in it.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

namespace baseline::paged_attention {

struct params {
  const __half* queries;
  const __half* keys;
  const __half* values;
  const int* block_table;
  const int* lengths;
  __half* out;
  int query_pitch;
  int query_head_pitch;
  int heads;
  int cache_heads;
  int table_width;
  int heads_per_cache_head;
  float scale;
};

void decode(const params& p, int sequences, cudaStream_t stream = nullptr);

// The decode step, on the buffers of a paged_attention::problem.
template <class Problem>
void run(const Problem& p, cudaStream_t stream = nullptr) {
  decode({p.queries.data(), p.keys.data(), p.values.data(), p.block_table.data(), p.lengths.data(),
          p.out.data(), p.query_pitch, 128, p.heads, p.size.cache_heads, p.table_width,
          p.size.heads_per_cache_head, p.scale},
         p.sequences, stream);
}

}  // namespace baseline::paged_attention
