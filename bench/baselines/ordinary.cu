// The ordinary kernels, raw.
#include "ordinary.hpp"

#include <algorithm>

namespace ordinary {
namespace raw {

constexpr int threads = 128;
constexpr int tile = 32;

__device__ float block_sum(float x) {
  __shared__ float warp_sums[32];
  for (int lanes = 16; lanes > 0; lanes /= 2) x += __shfl_xor_sync(~0U, x, lanes);
  if (threadIdx.x % 32 == 0) warp_sums[threadIdx.x / 32] = x;
  __syncthreads();
  float total = 0;
  for (int warp = 0; warp < blockDim.x / 32; ++warp) total += warp_sums[warp];
  __syncthreads();
  return total;
}

// A block takes one row.
__global__ void layer_norm(const float* __restrict__ x, const float* __restrict__ gain,
                           const float* __restrict__ bias, float* __restrict__ y, int width) {
  x += static_cast<size_t>(blockIdx.x) * width;
  y += static_cast<size_t>(blockIdx.x) * width;
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < width; i += blockDim.x) sum += x[i], squares += x[i] * x[i];
  const float mean = block_sum(sum) / width;
  const float scale = rsqrtf(block_sum(squares) / width - mean * mean + 1e-5F);
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    y[i] = (x[i] - mean) * scale * gain[i] + bias[i];
  }
}

__global__ void transpose(const float* __restrict__ x, float* __restrict__ y, int rows,
                          int columns) {
  __shared__ float staged[tile][tile + 1];
  const int i0 = blockIdx.y * tile, j0 = blockIdx.x * tile, lane = threadIdx.x;
  for (int i = threadIdx.y; i < tile; i += blockDim.y) {
    if (i0 + i < rows && j0 + lane < columns) staged[i][lane] = x[(i0 + i) * columns + j0 + lane];
  }
  __syncthreads();
  for (int j = threadIdx.y; j < tile; j += blockDim.y) {
    if (j0 + j < columns && i0 + lane < rows) y[(j0 + j) * rows + i0 + lane] = staged[lane][j];
  }
}

__global__ void histogram(const unsigned char* __restrict__ bytes, unsigned* counts, int n) {
  __shared__ unsigned own[bins];
  for (int b = threadIdx.x; b < bins; b += blockDim.x) own[b] = 0;
  __syncthreads();
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) {
    atomicAdd(&own[bytes[i]], 1);
  }
  __syncthreads();
  for (int b = threadIdx.x; b < bins; b += blockDim.x) atomicAdd(&counts[b], own[b]);
}

// A thread takes one output.
__global__ void conv2d(const float* __restrict__ x, const float* __restrict__ w,
                       float* __restrict__ y, int inputs, int outputs, int height, int width) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= outputs * height * width) return;
  const int column = index % width, row = index / width % height, output = index / width / height;
  float sum = 0;
  for (int input = 0; input < inputs; ++input) {
    for (int tap = 0; tap < 9; ++tap) {
      const int r = row + tap / 3 - 1, c = column + tap % 3 - 1;
      if (r < 0 || r >= height || c < 0 || c >= width) continue;
      sum += w[(output * inputs + input) * 9 + tap] * x[(input * height + r) * width + c];
    }
  }
  y[index] = sum;
}

// A block takes one bag.
__global__ void embedding_bag(const float* __restrict__ table, const int* __restrict__ ids,
                              const int* __restrict__ starts, float* __restrict__ y, int width) {
  const int begin = starts[blockIdx.x], end = starts[blockIdx.x + 1];
  for (int i = threadIdx.x; i < width; i += blockDim.x) {
    float sum = 0;
    for (int n = begin; n < end; ++n) sum += table[static_cast<size_t>(ids[n]) * width + i];
    y[blockIdx.x * width + i] = sum;
  }
}

int ceil_div(int n, int d) { return (n + d - 1) / d; }

}  // namespace raw

using raw::ceil_div;
using raw::threads;

void layer_norm(const float* x, const float* gain, const float* bias, float* y, int rows, int width,
                cudaStream_t on) {
  raw::layer_norm<<<rows, threads, 0, on>>>(x, gain, bias, y, width);
}

void transpose(const float* x, float* y, int rows, int columns, cudaStream_t on) {
  const dim3 grid(ceil_div(columns, raw::tile), ceil_div(rows, raw::tile));
  raw::transpose<<<grid, dim3(raw::tile, 8), 0, on>>>(x, y, rows, columns);
}

void histogram(const unsigned char* bytes, unsigned* counts, int n, cudaStream_t on) {
  raw::histogram<<<std::min(ceil_div(n, 32 * threads), 2048), threads, 0, on>>>(bytes, counts, n);
}

void conv2d(const float* x, const float* w, float* y, int inputs, int outputs, int height,
            int width, cudaStream_t on) {
  raw::conv2d<<<ceil_div(outputs * height * width, threads), threads, 0, on>>>(
      x, w, y, inputs, outputs, height, width);
}

void embedding_bag(const float* table, const int* ids, const int* starts, float* y, int bags,
                   int width, cudaStream_t on) {
  raw::embedding_bag<<<bags, threads, 0, on>>>(table, ids, starts, y, width);
}

}  // namespace ordinary
