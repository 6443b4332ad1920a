// The decode step of attention over a paged cache. README.md has the formula and the bug.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <faultline/faultline.hpp>

namespace fl = faultline;

namespace paged_attention {

inline constexpr int page_size = 16;
inline constexpr int head_size = 128;

// In a block table, the entries after a sequence's last page.
inline constexpr int no_page = -1;

// [sequences, heads, head_size]
using heads_shape = fl::shape<fl::dynamic, fl::dynamic, head_size>;

// [pages, cache heads, page_size, head_size]. Slots past a sequence's end may hold anything.
using cache = fl::tensor<const __half, 4, fl::shape<fl::dynamic, fl::dynamic, page_size, head_size>,
                         fl::read_only, fl::required>;

struct params {
  // One query for each sequence. It may be some of the columns of a fused projection.
  fl::strided<const __half, 3, heads_shape, fl::unit_stride, fl::read_only, fl::offset32> queries;
  cache keys;
  cache values;
  fl::tensor<const int, 2, fl::read_only, fl::offset32> block_table;  // [sequences, most pages]
  fl::span<const int, fl::read_only> lengths;                         // In tokens.
  fl::tensor<__half, 3, heads_shape, fl::offset32> out;
  int heads_per_cache_head;
  float scale;
};

// A sequence of no tokens gives zeros. It throws std::invalid_argument if the shapes disagree, or
// if the rows are not aligned to 16 bytes.
void decode(const params& p, cudaStream_t stream = nullptr);

}  // namespace paged_attention
