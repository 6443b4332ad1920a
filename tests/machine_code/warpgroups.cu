// Kernels for sm_90a, in the style of a warp-specialised attention, for test_fault_path.py.
// WITH_PRINTF adds what the fault path must not do, to show that the tests would notice.
#include <cstdio>
#include <faultline/faultline.hpp>

namespace fl = faultline;

namespace {

using descriptor = unsigned long long;

// Starts four products into `sum`, calls `meanwhile`, and waits for them.
template <class Meanwhile>
__device__ __forceinline__ void multiply(float (&sum)[8], descriptor a, descriptor b,
                                         Meanwhile meanwhile) {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
  for (int step = 0; step < 4; ++step) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n16k16.f32.bf16.bf16 "
        "{%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1, 1, 1, 0, 0;"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3]), "+f"(sum[4]), "+f"(sum[5]),
          "+f"(sum[6]), "+f"(sum[7])
        : "l"(a + step), "l"(b + step));
  }
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  meanwhile();
  asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

__device__ __forceinline__ void meet() { asm volatile("bar.sync 1, 384;" ::: "memory"); }

// The first warpgroup keeps `Kept` registers and runs `produce`. The other two run `consume`.
template <int Kept, class Produce, class Consume>
__device__ __forceinline__ void specialise(Produce produce, Consume consume) {
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Kept));
    produce();
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Kept == 24 ? 240 : 232));
    consume();
  }
}

// Hands one number from each producer to the consumers.
template <int Kept, class Load>
__device__ __forceinline__ void relay(float* out, Load load) {
  __shared__ int handed[128];
  specialise<Kept>(
      [&] {
        handed[threadIdx.x] = load();
        meet();
      },
      [&] {
        meet();
        out[threadIdx.x] = static_cast<float>(handed[threadIdx.x % 128]);
      });
}

}  // namespace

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
  specialise<24>(
      [&] {
        for (int k = 0; k < steps; ++k) {
          stages[k % 4][threadIdx.x] = cache[pages(blockIdx.x, k) * 128 + threadIdx.x];
          meet();
        }
      },
      [&] {
        float sum[8] = {};
        float scale = 0;
        for (int k = 0; k < steps; ++k) {
          meet();
          multiply(sum, a + k, b, [&] { scale += stages[k % 4][threadIdx.x % 128].x; });
        }
        for (int i = 0; i < 8; ++i) out(blockIdx.x, threadIdx.x, i) = sum[i] * scale;
      });
}
