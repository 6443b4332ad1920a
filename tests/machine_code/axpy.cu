// y += a * x, in the two usual forms, for test_fault_path.py.
#include <faultline/faultline.hpp>

namespace fl = faultline;

__global__ void one_a_thread(float a, fl::restrict_ptr<const float> x, fl::ptr<float> y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

__global__ void grid_stride(float a, fl::restrict_ptr<const float> x, fl::ptr<float> y, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    y[i] += a * x[i];
  }
}
