// Kernels for each way in which the pass spares a check. Usage: tuned KERNEL [MISSING]
// It prints a hash of the results. With MISSING, a second launch has that many fewer inputs.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

constexpr int threads = 64, steps = 50, count = threads * steps - 7;

// The host can prove this from the launch.
__global__ void elementwise(const int* x, const int* /*start*/, int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = x[i] + x[i % threads];
}

// It can prove none of these, whose first index is data.
__global__ void streaming(const int* __restrict__ x, const int* start, int* out, int n) {
  int sum = 0;
  for (int i = *start + threadIdx.x; i < n; i += threads) sum += x[i];
  out[blockIdx.x * threads + threadIdx.x] = sum;
}

// The threads whose last index is masked fail the test, so a warp is split between the two copies.
__global__ void split_warp(const int* x, const int* start, int* out, int n) {
  __shared__ int sums[threads];
  int sum = 0;
#pragma unroll 1
  for (int step = 0, i = *start + threadIdx.x; step < steps; ++step, i += threads) {
    if (i < n) sum += x[i];
  }
  sums[threadIdx.x] = sum + __shfl_xor_sync(~0U, sum, 31);
  __syncthreads();
  out[blockIdx.x * threads + threadIdx.x] = sums[threads - 1 - threadIdx.x];
}

// It loads two steps ahead into a ring, so its flag is set in the last passes, and not in all lanes
// at once.
__global__ void pipelined(const int* x, const int* start, int* out, int n) {
  __shared__ int ring[3][threads];
  int sum = 0, stage = 0;
#pragma unroll 1
  for (int step = 0, i = *start + threadIdx.x; step < steps + 2; ++step, i += threads) {
    ring[stage][threadIdx.x] = i < n ? x[i] : 0;
    __syncthreads();
    stage = stage == 2 ? 0 : stage + 1;
    if (step >= 2) sum += __shfl_xor_sync(~0U, ring[stage][threads - 1 - threadIdx.x], 1);
    __syncthreads();
  }
  out[blockIdx.x * threads + threadIdx.x] = sum;
}

int* on_device(const std::vector<int>& values) {
  int* copy = nullptr;
  cudaMalloc(&copy, values.size() * sizeof(int));
  cudaMemcpy(copy, values.data(), values.size() * sizeof(int), cudaMemcpyHostToDevice);
  return copy;
}

int main(int word_count, char** words) {
  const std::string name = words[1];
  auto* kernel = name == "elementwise" ? elementwise : streaming;
  if (name == "split_warp") kernel = split_warp;
  if (name == "pipelined") kernel = pipelined;
  std::vector<int> inputs(count), results(threads * steps);
  for (int i = 0; i < count; ++i) inputs[i] = i * 7 % 23;
  int *start = on_device({0}), *out = on_device(results);
  kernel<<<steps, threads>>>(on_device(inputs), start, out, count);
  if (word_count > 2) {
    inputs.resize(count - std::stoi(words[2]));
    kernel<<<steps, threads>>>(on_device(inputs), start, out, count);
  }
  if (cudaMemcpy(results.data(), out, results.size() * sizeof(int), cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
  unsigned hash = 0;
  for (const int each : results) hash = hash * 31 + each;
  std::printf("%u\n", hash);
}
