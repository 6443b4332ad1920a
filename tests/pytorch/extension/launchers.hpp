#pragma once

#include <ATen/core/Tensor.h>
#include <cuda_runtime.h>

template <class Index>
using matrix_accessor = at::GenericPackedTensorAccessor<float, 2, at::DefaultPtrTraits, Index>;

void launch_read(const float* source, float* result, int index);

void launch_sum(const at::Tensor& x, const at::Tensor& result, std::int64_t index);

// out[i] = table[rows[i]]
void launch_gather(const float* table, const std::int64_t* rows, float* out, int n,
                   cudaStream_t stream);

template <class Index>
void launch_element(matrix_accessor<Index> matrix, float* result, int row, int column);
