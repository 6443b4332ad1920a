// Three kernels as people write them, with no thought for the checks. The library is not tuned on
// them. baselines/everyday.cu has them raw, and ports/ on pointers and on views.
#pragma once

#include <cuda_runtime.h>

namespace everyday {

inline constexpr int threads = 128;
inline constexpr int taps = 4;
inline constexpr int side = 16;  // The height and width of a tile of scores.

inline int ceil_div(int n, int d) { return (n + d - 1) / d; }

// A sparse matrix in CSR form.
struct csr {
  int rows, columns, entries;
  const int* starts;  // One for each row, and then `entries`.
  const int* column_of;
  const float* values;
};

struct launchers {
  // y[b,t,c] = sum_k w[k,c] x[b,t-k,c], for x[B, T, C] and k below `taps`
  void (*convolve)(const float* x, const float* w, float* y, int B, int T, int C, cudaStream_t on);
  // y = a x
  void (*csr_product)(const csr& a, const float* x, float* y, cudaStream_t on);
  // s[h,i,j] = scale sum_d q[h,i,d] k[h,j,d], for q[H, T, D] and k alike
  void (*attention_scores)(const float* q, const float* k, float* s, int H, int T, int D,
                           float scale, cudaStream_t on);
};

extern const launchers baseline;
extern const launchers pointers;
extern const launchers views;

}  // namespace everyday
