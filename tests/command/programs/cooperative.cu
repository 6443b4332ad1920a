// A cooperative launch, sized as CUDA's guide says: `program BLOCKS EXTRA`. With 0 blocks it has as
// many as can be resident. It works on EXTRA more elements than there are.
#include <cstdio>
#include <cstdlib>

constexpr int terms = 12;
struct inputs {
  const float* of[terms];
};

__global__ void add_all(inputs in, const int* order, float* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    float sum = 0;
#pragma unroll
    for (const float* each : in.of) sum += each[order[i]];
    out[i] = sum;
  }
}

int main(int, char** arguments) {
  constexpr int length = 64;
  constexpr int threads = 256;
  float* ones = nullptr;
  float* out = nullptr;
  int* order = nullptr;
  cudaMallocManaged(&ones, sizeof(float));
  cudaMallocManaged(&out, length * sizeof(float));
  cudaMallocManaged(&order, 2 * length * sizeof(int));
  cudaMemset(order, 0, 2 * length * sizeof(int));
  cudaDeviceSynchronize();
  *ones = 1;
  inputs in{};
  for (const float*& each : in.of) each = ones;

  int resident = 0;
  int multiprocessors = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, add_all, threads, 0);
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  const auto blocks = static_cast<int>(std::strtol(arguments[1], nullptr, 10));
  const auto extra = static_cast<int>(std::strtol(arguments[2], nullptr, 10));

  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;
  const dim3 grid(blocks != 0 ? blocks : resident * multiprocessors);
  const cudaLaunchConfig_t config{grid, dim3(threads), 0, nullptr, &cooperative, 1};
  cudaError_t status = cudaLaunchKernelEx(&config, add_all, in, order, out, length + extra);
  if (status == cudaSuccess) status = cudaDeviceSynchronize();
  std::printf("%d resident, %s, %g\n", resident, cudaGetErrorName(status), status == cudaSuccess ? out[length - 1] : 0);
  return status == cudaSuccess ? 0 : 1;
}
