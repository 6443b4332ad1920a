// A kernel with an off-by-one guard, raw and ported. Run it with
//
//   ./dev run examples/quickstart/quickstart.cu -DFAULTLINE_CHECKED=1
#include <cstdio>

#include <faultline/faultline.hpp>

namespace fl = faultline;

// Before. Thread n goes one element past the end, which a GPU will most likely not notice.
__global__ void scale_raw(const float* __restrict__ x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n) y[i] = 2 * x[i];
}

// After. Only the parameter types change, and in a release build they are the same types.
__global__ void scale(fl::restrict_ptr<const float> x, fl::ptr<float> y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n) y[i] = 2 * x[i];
}

int main() try {
  constexpr int n = 1000;
  float* x = nullptr;
  float* y = nullptr;
  fl::check(cudaMalloc(&x, n * sizeof(float)));
  fl::check(cudaMalloc(&y, n * sizeof(float)));

  fl::launch(scale, 4, 256)(fl::bind(x, n, "x"), fl::writes_all(fl::bind(y, n, "y")), n);
  fl::check(cudaDeviceSynchronize());
  std::puts("Nothing was noticed.");
} catch (const fl::error& e) {
  // The report of a fault is on stderr already. This is its record.
  if (e.faults().empty()) std::puts(e.what());
  for (const fl::fault& f : e.faults()) std::puts(fl::to_json(f).c_str());
  return 1;
}
