// Four kernels that move their pointers, where the everyday ones only subscript theirs.
// baselines/moving.cu has them raw, and ports/moving_pointers.cu on pointers.
#pragma once

#include <cuda_runtime.h>

namespace moving {

inline constexpr int threads = 256;

inline int blocks_for(int columns) { return (columns + threads - 1) / threads; }

// Sums the products of a[M, N] and b[M, N] along one dimension.
using launcher = void (*)(const float* a, const float* b, float* y, int M, int N, cudaStream_t on);

struct launchers {
  // y[n] = sum_m a[m,n] b[m,n], written in three ways
  launcher walk_columns;  // *p, and p steps down the column.
  launcher step_rows;     // p[n], and p steps from row to row.
  launcher take_rows;     // p[n], and p is a new pointer for each row.
  // y[m,t] = sum_n a[m,n] b[m,n], over the n with n % threads == t
  launcher within_rows;  // p[n], and p moves once, before the loop.
};

extern const launchers baseline;
extern const launchers pointers;

}  // namespace moving
