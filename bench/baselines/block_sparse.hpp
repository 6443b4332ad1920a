// The raw baseline of examples/block_sparse: the same algorithm with no Faultline in it.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

namespace baseline::block_sparse {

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

// Both products, on the buffers of a block_sparse::problem.
template <class Problem>
void run(const Problem& p, cudaStream_t stream = nullptr) {
  const dimensions size{p.Z, p.H, p.queries, p.keys, p.D, p.blocks};
  const strides by{p.H * p.D, p.D, p.Z * p.H * p.D};
  sdd(size, p.BS, {p.q.data(), by}, {p.k.data(), by}, p.table.data(), p.s.data(), stream);
  dsd(size, p.BS, p.s.data(), {p.v.data(), by}, p.lut.data(), p.o.data(), stream);
}

}  // namespace baseline::block_sparse
