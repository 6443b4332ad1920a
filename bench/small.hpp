// Five small kernels that show the checks at their worst, where there is little else to do.
// baselines/small.cu has them raw. ports/ has them on pointers, on views, and on views whose ranges
// are checked once.
#pragma once

#include <cuda_runtime.h>

namespace small {

inline constexpr int threads = 256;
inline constexpr int per_thread = 32;  // Elements for each thread of `stream` and `gather`.
inline constexpr int tile = 64;        // The side of matmul's tile. M and N are multiples of it.
inline constexpr int depth = 16;

inline int blocks_for(int n) { return (n + threads * per_thread - 1) / (threads * per_thread); }

inline int blocks_for_vectors(int n) { return (n + threads - 1) / threads; }

struct launchers {
  // y += a x
  void (*stream)(float a, const float* x, float* y, int n, cudaStream_t on);
  // out[i] = table[index[i]]
  void (*gather)(const float* table, int rows, const int* index, float* out, int n,
                 cudaStream_t on);
  // sums[m] += sum_j a[m, j] b[j], for a[M, N]
  void (*row_sums)(const float* a, const float* b, float* sums, int M, int N, cudaStream_t on);
  // c = a + b, with one vector for each thread
  void (*add_vectors)(const float4* a, const float4* b, float4* c, int n, cudaStream_t on);
  // c[M, N] = a[M, K] b[K, N]
  void (*matmul)(const float* a, const float* b, float* c, int M, int N, int K, cudaStream_t on);
};

extern const launchers baseline;
extern const launchers pointers;
extern const launchers views;
extern const launchers ranges;

struct port {
  const char* name;
  const launchers* kernels;
};

inline const port ports[] = {
    {"pointers", &pointers},
    {"views", &views},
#ifndef CCCL_ENABLE_ASSERTIONS  // The mdspan build has no way to check a range once.
    {"ranges", &ranges},
#endif
};

}  // namespace small
