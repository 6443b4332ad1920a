// The two block-sparse products of Museformer's attention. README.md has the formulas and the bugs.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <faultline/faultline.hpp>

namespace fl = faultline;

namespace block_sparse {

// [batch, heads, tokens, features]. The tokens are a whole number of blocks. The features are
// contiguous and a multiple of 8, and so are the other strides.
using operand = fl::strided<const __half, 4, fl::offset32, fl::required>;

// [batch, heads, tokens, features], contiguous.
using result = fl::tensor<__half, 4, fl::offset32, fl::required>;

// [batch, blocks, block size, block size], where the block size is 32 or 64.
template <class T>
using sparse = fl::tensor<T, 4, fl::offset32, fl::required>;

// What sdd_table and dsd_table make, on the device.
using block_list = fl::tensor<const int, 2, fl::offset32, fl::required>;
using step_list = fl::span<const int, fl::offset32, fl::required>;

// Each throws std::invalid_argument for shapes that disagree or that it does not support, and does
// nothing if it has nothing to write.

// Sparse = dense x dense: the blocks of q k^T that the table lists.
void sdd(operand q, operand k, block_list table, sparse<__half> s, cudaStream_t stream = nullptr);

// Dense = sparse x dense: o = s v. A row with no blocks gives zeros.
void dsd(sparse<const __half> s, operand v, step_list lut, result o, cudaStream_t stream = nullptr);

}  // namespace block_sparse
