// The launcher of the decode step.
#include "common/refuse.hpp"
#include "paged_attention/kernels.cuh"

namespace paged_attention {

void decode(const params& p, cudaStream_t stream) {
  const auto sequences = p.queries.extent(0), heads = p.queries.extent(1);
  const auto cache_heads = p.keys.extent(1);
  example::require_extents("out", p.out, {sequences, heads, head_size});
  example::require_extents("lengths", p.lengths, {sequences});
  example::require_extents("block_table", p.block_table, {sequences, p.block_table.extent(1)});
  example::require_extents("values", p.values,
                           {p.keys.extent(0), cache_heads, page_size, head_size});
  example::refuse_unless(heads == cache_heads * p.heads_per_cache_head, "there are ", heads,
                         " heads, and the cache's ", cache_heads, " serve ", p.heads_per_cache_head,
                         " each.");
  example::refuse_unless(sequences <= 65535, "there are ", sequences,
                         " sequences, and a launch takes 65535. Split the batch.");
  example::refuse_unless(p.queries.stride(0) % 8 == 0 && p.queries.stride(1) % 8 == 0,
                         "the queries' strides need to be multiples of 8. Copy them.");
  example::require_aligned("queries", fl::unchecked(p.queries.data()));
  example::require_aligned("keys", fl::unchecked(p.keys.data()));
  example::require_aligned("values", fl::unchecked(p.values.data()));
  if (p.out.empty()) return;

  const dim3 grid(static_cast<unsigned>(heads), static_cast<unsigned>(sequences));
  params marked = p;
  marked.out = fl::writes_all(p.out);
  fl::launch(decode_kernel, grid, threads, 0, stream)(marked);
  fl::check_launch(stream);
}

}  // namespace paged_attention
