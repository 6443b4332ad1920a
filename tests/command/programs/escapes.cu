// Kernels that take an fl::ptr and then lose its check. `faultline port` must restore it.
// See cases.cuh.
#include <faultline/faultline.hpp>

#include <cuda/pipeline>

#include "cases.cuh"

namespace fl = faultline;

// The binding ends two elements short of the allocation, so an overrun crashes nothing.
constexpr int bound = n - 2;
#define BOUND_CASE(kernel)                                                             \
  {#kernel, [](buffers b, int step) {                                                  \
     kernel<<<1, 1>>>(fl::bind(b.in, bound, "x"), fl::bind(b.out, n, "y"), 56 + 4 * step); \
   }}

__global__ void cast_address(fl::ptr<float> x, fl::ptr<float> y, int i) {
  y[0] = reinterpret_cast<const float4*>(&x[i])->z;  // faults in cast_address
}

__global__ void cast_reference(fl::ptr<float> x, fl::ptr<float> y, int i) {
  y[0] = ((const float4&)x[i]).z;  // faults in cast_reference
}

__device__ float third(const float* p) {
  return p[2];  // faults in helper
}
__global__ void helper(fl::ptr<float> x, fl::ptr<float> y, int i) { y[0] = third(&x[i]); }

__global__ void asynchronous_copy(fl::ptr<float> x, fl::ptr<float> y, int i) {
  alignas(16) __shared__ fl::array<float, 4> staged;
  auto stages = cuda::make_pipeline();
  stages.producer_acquire();
  cuda::memcpy_async(&staged[0], &x[i], cuda::aligned_size_t<16>(16), stages);  // faults in asynchronous_copy
  stages.producer_commit();
  stages.consumer_wait();
  y[0] = staged[2];
}

__global__ void plain_copy(fl::ptr<float> x, fl::ptr<float> y, int i) {
  float held[3];
  memcpy(held, &x[i], sizeof held);  // faults in plain_copy
  y[0] = held[2];
}

__global__ void deduced_row(fl::ptr<float> x, fl::ptr<float> y, int i) {
  auto row = &x[i];
  y[0] = row[2];  // faults in deduced_row
}

struct block {
  float scale;
  float levels[3];
};
__global__ void member_array(fl::ptr<float> x, fl::ptr<float> y, int i) {
  const float* levels = fl::cast<block>(x)[1].levels + i % 8;
  y[0] = levels[0];  // faults in member_array
}

int main(int, char** arguments) {
  return run_case(arguments, {BOUND_CASE(cast_address), BOUND_CASE(cast_reference), BOUND_CASE(helper),
                              BOUND_CASE(asynchronous_copy), BOUND_CASE(plain_copy),
                              BOUND_CASE(deduced_row), BOUND_CASE(member_array)});
}
