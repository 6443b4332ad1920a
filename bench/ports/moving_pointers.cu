// The kernels that move their pointers, on fl::ptr: the baseline, with other types.
#include <faultline/faultline.hpp>

#include "moving.hpp"

namespace fl = faultline;

namespace moving {
namespace on_pointers {

// In the first three, a thread takes one column.
__global__ void walk_columns(fl::restrict_ptr<const float> a, fl::restrict_ptr<const float> b,
                             fl::restrict_ptr<float> y, int M, int N) {
  const int n = blockIdx.x * threads + threadIdx.x;
  if (n >= N) return;
  a += n;
  b += n;
  float sum = 0;
  for (int m = 0; m < M; ++m, a += N, b += N) sum += *a * *b;
  y[n] = sum;
}

__global__ void step_rows(fl::restrict_ptr<const float> a, fl::restrict_ptr<const float> b,
                          fl::restrict_ptr<float> y, int M, int N) {
  const int n = blockIdx.x * threads + threadIdx.x;
  if (n >= N) return;
  float sum = 0;
  for (int m = 0; m < M; ++m, a += N, b += N) sum += a[n] * b[n];
  y[n] = sum;
}

__global__ void take_rows(fl::restrict_ptr<const float> a, fl::restrict_ptr<const float> b,
                          fl::restrict_ptr<float> y, int M, int N) {
  const int n = blockIdx.x * threads + threadIdx.x;
  if (n >= N) return;
  float sum = 0;
  for (int m = 0; m < M; ++m) {
    fl::ptr<const float> a_row = a + m * N, b_row = b + m * N;
    sum += a_row[n] * b_row[n];
  }
  y[n] = sum;
}

// A block takes one row.
__global__ void within_rows(fl::restrict_ptr<const float> a, fl::restrict_ptr<const float> b,
                            fl::restrict_ptr<float> y, int /*M*/, int N) {
  const int m = blockIdx.x, t = threadIdx.x;
  a += m * N;
  b += m * N;
  float sum = 0;
  for (int n = t; n < N; n += threads) sum += a[n] * b[n];
  y[m * threads + t] = sum;
}

}  // namespace on_pointers

const launchers pointers{
    [](const float* a, const float* b, float* y, int M, int N, cudaStream_t on) {
      on_pointers::walk_columns<<<blocks_for(N), threads, 0, on>>>(
          fl::bind(a, M * N, "a"), fl::bind(b, M * N, "b"), fl::bind(y, N, "y"), M, N);
    },
    [](const float* a, const float* b, float* y, int M, int N, cudaStream_t on) {
      on_pointers::step_rows<<<blocks_for(N), threads, 0, on>>>(
          fl::bind(a, M * N, "a"), fl::bind(b, M * N, "b"), fl::bind(y, N, "y"), M, N);
    },
    [](const float* a, const float* b, float* y, int M, int N, cudaStream_t on) {
      on_pointers::take_rows<<<blocks_for(N), threads, 0, on>>>(
          fl::bind(a, M * N, "a"), fl::bind(b, M * N, "b"), fl::bind(y, N, "y"), M, N);
    },
    [](const float* a, const float* b, float* y, int M, int N, cudaStream_t on) {
      on_pointers::within_rows<<<M, threads, 0, on>>>(
          fl::bind(a, M * N, "a"), fl::bind(b, M * N, "b"), fl::bind(y, M * threads, "y"), M, N);
    }};

}  // namespace moving
