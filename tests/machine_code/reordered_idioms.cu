// Kernels whose address arithmetic nvcc orders differently once a pointer has passed through any
// function. A release build of these two must cost no more than the raw spelling.
#include "idiom_spellings.cuh"

__global__ void sections(input x, fl::ptr<const int> order, output y, int n) {
  const auto values = SECTION(float, 0);
  const auto places = SECTION(int, n * sizeof(float));
  for (int i = threadIdx.x; i < n; i += 128) values[i] = x[i], places[i] = order[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += 128) y[i] = values[places[i]];
}

__global__ void quantised_dot(fl::restrict_ptr<const quantised> w, input x, output y, int blocks) {
  float sum = 0;
  for (int b = threadIdx.x / 4; b < blocks; b += 8) {
    const auto q = VIEW(w[b].qs) + 4 * (threadIdx.x % 4);
    for (int j = 0; j < 4; ++j) sum += w[b].scale * static_cast<float>(q[j]) * x[16 * b + j];
  }
  y[threadIdx.x] = sum;
}
