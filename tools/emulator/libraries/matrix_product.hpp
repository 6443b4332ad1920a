// The one computation behind the stand-in for cuBLAS.
#pragma once

#include <library_types.h>

#include "host_kernel.hpp"

namespace emulator {

// A batch of matrices in device memory. The steps are in elements.
struct matrices {
  const void* data;
  cudaDataType type;
  s64 row_step;
  s64 column_step;
  s64 batch_step = 0;
};

// A factor that is known at the call, or is read from device memory when the product runs.
struct scalar {
  double value = 0;
  const void* on_device = nullptr;
  cudaDataType type = CUDA_R_32F;
};

// c = alpha * a * b + beta * c, summed in double and rounded once. As in BLAS, a and b are not read
// if alpha is 0, nor c if beta is.
struct matrix_product {
  s64 rows;
  s64 columns;
  s64 depth;
  s64 batches;
  scalar alpha;
  matrices a;
  matrices b;
  scalar beta;
  matrices c;

  bool operator()(const memory_lookup& memory) const;
};

// True for half, bfloat16, float and double, which are all that a product takes.
bool is_real_float(cudaDataType type);

s64 element_bytes(cudaDataType type);
double read_number(const void* on_host, cudaDataType type);

}  // namespace emulator
