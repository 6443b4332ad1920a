// Kernels with casts, dynamic shared memory, member arrays, copies, ranges and tiles. A release
// build must give each the very instructions of its raw spelling.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#include <cuda/pipeline>

#include "idiom_spellings.cuh"

namespace cg = cooperative_groups;

__global__ void tree_sum(input x, output sums, int n) {
  DYNAMIC_SHARED(float, partial);
  const unsigned t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + t;
  partial[t] = i < n ? x[i] : 0;
  __syncthreads();
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    if (t < half) partial[t] += partial[t + half];
    __syncthreads();
  }
  if (t == 0) sums[blockIdx.x] = partial[0];
}

__global__ void warp_sum(input x, output sums) {
  DYNAMIC_SHARED(volatile float, lanes);
  const int t = threadIdx.x;
  lanes[t] = x[t];
  for (int half = 16; half > 0; half /= 2) lanes[t] = lanes[t] + lanes[t + half];
  if (t == 0) sums[0] = lanes[0];
}

__global__ void histogram(fl::ptr<const int> keys, fl::ptr<int> counts, int n, int bins) {
  DYNAMIC_SHARED(int, local);
  for (int b = threadIdx.x; b < bins; b += blockDim.x) local[b] = 0;
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) atomicAdd(local + keys[i], 1);
  __syncthreads();
  for (int b = threadIdx.x; b < bins; b += blockDim.x) atomicAdd(counts + b, local[b]);
}

__global__ void convolve(input x, input weights, output y, int taps) {
  DECLARE_SHARED(float, window);
  const auto filter = window + blockDim.x + taps;
  const int first = blockIdx.x * blockDim.x;
  for (int i = threadIdx.x; i < blockDim.x + taps; i += blockDim.x) window[i] = x[first + i];
  if (threadIdx.x < taps) filter[threadIdx.x] = weights[threadIdx.x];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < taps; ++k) sum += window[threadIdx.x + k] * filter[k];
  y[first + threadIdx.x] = sum;
}

__global__ void transpose(input x, output y, int side) {
  DYNAMIC_SHARED(float, tile);
  for (int r = threadIdx.y; r < side; r += blockDim.y)
    tile[r * (side + 1) + threadIdx.x] = x[r * side + threadIdx.x];
  __syncthreads();
  for (int r = threadIdx.y; r < side; r += blockDim.y)
    y[r * side + threadIdx.x] = tile[threadIdx.x * (side + 1) + r];
}

__global__ void stage_vectors(input x, output y, int n) {
  DECLARE_SHARED(float, row);
  for (int v = threadIdx.x; v < n / 4; v += 128) CAST(float4, row)[v] = CAST(const float4, x)[v];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += 128) y[i] = row[n - 1 - i];
}

__global__ void swap_halves(fl::ptr<uint4> data, int bytes) {
  DECLARE_SHARED(uint4, lower);
  const auto upper = lower + bytes / sizeof(uint4);
  for (int at = 16 * threadIdx.x; at < bytes; at += 512) {
    lower[at / sizeof(uint4)] = data[at];
    upper[at / sizeof(uint4)] = data[at + 1];
  }
  __syncthreads();
  data[threadIdx.x] = upper[threadIdx.x];
  data[threadIdx.x + 32] = lower[threadIdx.x];
}

__global__ void scale_vectors(input x, output y, int vectors, float factor) {
  for (int v = blockIdx.x * blockDim.x + threadIdx.x; v < vectors; v += gridDim.x * blockDim.x) {
    const float4 a = CAST(const float4, x)[v];
    CAST(float4, y)[v] = {a.x * factor, a.y * factor, a.z * factor, a.w * factor};
  }
}

__global__ void add_pairs(fl::ptr<const __half> a, fl::ptr<__half> b, int width) {
  const auto row = CAST(const __half2, a + blockIdx.x * width);
  for (int i = threadIdx.x; i < width / 2; i += blockDim.x)
    *CAST(__half2, b + 2 * i) = __hadd2(*CAST(__half2, b + 2 * i), row[i]);
}

__global__ void unpack_registers(fl::ptr<const __half> x, output y) {
  alignas(16) ARRAY(__half, items, 8);
  *CAST(uint4, items) = CAST(const uint4, x)[threadIdx.x];
  float sum = 0;
  for (int i = 0; i < 8; ++i) sum += __half2float(items[i]);
  y[threadIdx.x] = sum;
}

__global__ void dequantise(fl::restrict_ptr<const quantised> w, output y) {
  const int b = blockIdx.x, j = threadIdx.x;
  const int q = VIEW(w[b].qs)[j];
  y[32 * b + j] = w[b].scale * static_cast<float>((q & 15) - 8);
  y[32 * b + j + 16] = w[b].scale * static_cast<float>((q >> 4) - 8);
}

__global__ void quantised_words(fl::ptr<const quantised> w, fl::ptr<int> y, int blocks) {
  int sum = 0;
  for (auto p = w; p != w + blocks; ++p)
    sum = __dp4a(CAST(const int, VIEW(p->qs))[threadIdx.x], 0x01010101, sum);
  y[threadIdx.x] = sum;
}

__global__ void quantise(input x, fl::ptr<volatile quantised> w) {
  VIEW(w[blockIdx.x].qs)[threadIdx.x] = static_cast<unsigned char>(x[threadIdx.x]);
}

__global__ void copy_by_pipeline(input x, output y) {
  alignas(16) __shared__ ARRAY(float, tile, 512);
  const int i = 4 * threadIdx.x;
  auto pipeline = cuda::make_pipeline();
  pipeline.producer_acquire();
  cuda::memcpy_async(tile + i, x + i, cuda::aligned_size_t<16>(16), pipeline);
  pipeline.producer_commit();
  pipeline.consumer_wait();
  y[threadIdx.x] = tile[i + 3];
}

__global__ void copy_by_group(input x, output y) {
  __shared__ ARRAY(float, tile, 512);
  cg::memcpy_async(cg::this_thread_block(), tile, x, sizeof tile);
  cg::wait(cg::this_thread_block());
  y[threadIdx.x] = tile[threadIdx.x];
}

__global__ void copy_by_primitive(input x, output y) {
  alignas(16) __shared__ ARRAY(float, tile, 4);
  __pipeline_memcpy_async(tile, x + 4 * blockIdx.x, 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  y[blockIdx.x] = tile[3];
}

__global__ void copy_by_memcpy(input x, output y) {
  ARRAY(float, items, 4);
  memcpy(items, x + 4 * threadIdx.x, sizeof items);
  y[threadIdx.x] = items[0] + items[3];
}

__global__ void copy_by_ptx(input x, output y) {
  alignas(16) __shared__ ARRAY(float, tile, 512);
  const int i = 4 * threadIdx.x;
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16; cp.async.wait_all;"
               :
               : "r"(SHARED_ADDRESS(16, tile + i)), "l"(x + i)
               : "memory");
  y[threadIdx.x] = tile[i + 3];
}

__global__ void scale_range(input x_data, output y_data, int n) {
  const int first = blockIdx.x * 4096, count = min(n - first, 4096);
  const auto x = SUBSPAN(REQUIRED_SPAN(const float, x_data, n), first, count);
  const auto y = SUBSPAN(REQUIRED_SPAN(float, y_data, n), first, count);
  for (int i = THREAD_X(96); i < count; i += 96) y[i] = 2 * x[i];
}

__global__ void sum_tiles(input a, output sums, [[maybe_unused]] int M, int K) {
  const int t = THREAD_X(256), m0 = blockIdx.x * 64;
  float sum = 0;
  for (int k0 = 0; k0 < K; k0 += 16) {
    const auto part = TILE(64, 16, a, M, K, m0, k0);
#pragma unroll
    for (int i = 0; i < 4; ++i) sum += AT(part, K, t / 16 + 16 * i, t % 16);
  }
  sums[m0 * 4 + t] = sum;
}
