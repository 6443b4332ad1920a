// The raw twin of examples/block_sparse: the same algorithm with no Faultline in it.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

namespace twin::block_sparse {

struct dimensions {
  int Z, H, queries, keys, D, blocks;
};

struct strides {
  int z, h, token;
};

struct operand {
  const __half* data;
  strides by;
};

void sdd(const dimensions& size, int block_size, const operand& q, const operand& k,
         const int* table, __half* s, cudaStream_t stream = nullptr);

void dsd(const dimensions& size, int block_size, const __half* s, const operand& v, const int* lut,
         __half* o, cudaStream_t stream = nullptr);

}  // namespace twin::block_sparse
