// Kernels for sm_90a, in the style of a warp-specialised attention, for test_fault_path.py.
// WITH_PRINTF adds what the fault path must not do, to show that the tests would notice.
#include <cstdio>
#include <faultline/faultline.hpp>

#include "warpgroups.cuh"

namespace fl = faultline;

__global__ void checks_afterwards(fl::ptr<float> out, descriptor a, descriptor b, int steps) {
  float sum[8] = {};
  for (int k = 0; k < steps; ++k) multiply(sum, a + k, b, [] {});
  for (int i = 0; i < 8; ++i) out[8 * threadIdx.x + i] = sum[i];
#ifdef WITH_PRINTF
  if (steps < 0) printf("%d\n", steps);
#endif
}

__global__ void checks_in_flight(fl::ptr<float> out, fl::ptr<const float> scales, descriptor a,
                                 descriptor b, int steps) {
  float sum[8] = {};
  float scale = 0;
  for (int k = 0; k < steps; ++k) multiply(sum, a + k, b, [&] { scale += scales[k]; });
  for (int i = 0; i < 8; ++i) out[8 * threadIdx.x + i] = sum[i] * scale;
}

template <int Kept>
__global__ void __launch_bounds__(384, 1) from_pointer(float* out, fl::ptr<const int> in, int n) {
  relay<Kept>(out, [&] { return in[n + threadIdx.x]; });
}

template <int Kept>
__global__ void __launch_bounds__(384, 1)
    from_view(float* out, fl::strided<const int, 4> in, int n) {
  relay<Kept>(out, [&] { return in(n, blockIdx.y, blockIdx.x, threadIdx.x); });
}

template __global__ void from_pointer<24>(float*, fl::ptr<const int>, int);
template __global__ void from_pointer<32>(float*, fl::ptr<const int>, int);
template __global__ void from_pointer<40>(float*, fl::ptr<const int>, int);
template __global__ void from_view<24>(float*, fl::strided<const int, 4>, int);
template __global__ void from_view<40>(float*, fl::strided<const int, 4>, int);

__global__ void __launch_bounds__(384, 1)
    pipeline(fl::tensor<float, 3> out, fl::strided<const int, 2> pages, fl::ptr<const float4> cache,
             descriptor a, descriptor b, int steps) {
  __shared__ fl::array<float4, 4, 128> stages;
  run_pipeline(
      stages, a, b, steps, [&](int k) { return cache[pages(blockIdx.x, k) * 128 + threadIdx.x]; },
      [&](int i, float value) { out(blockIdx.x, threadIdx.x, i) = value; });
}
