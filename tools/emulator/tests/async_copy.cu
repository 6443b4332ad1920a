// cp.async: sizes, zero fill, groups, and when the data arrives.
#include <cuda_pipeline_primitives.h>

#include "harness.cuh"

TEST_CASE("asynchronous copies of each size, with zero fill") {
  const buffer<u8> source(tabulate(37, [](int k) { return static_cast<u8>(k + 1); }));
  const u8* from = source.get();
  check_each_thread(
      64,
      [=] __device__(int k) {
        alignas(16) __shared__ u8 staged[64];
        if (k == 0) {
          __pipeline_memcpy_async(staged, from, 16);
          __pipeline_memcpy_async(staged + 16, from + 16, 8);
          __pipeline_memcpy_async(staged + 24, from + 24, 4);
          __pipeline_memcpy_async(staged + 28, from + 28, 4);
          __pipeline_memcpy_async(staged + 32, from + 32, 16, 11);
          __pipeline_memcpy_async(staged + 48, from + 48, 16, 16);
          __pipeline_commit();
          __pipeline_wait_prior(0);
        }
        __syncthreads();
        return staged[k];
      },
      [](int k) { return k < 37 ? k + 1 : 0; });
}

#if TEST_ARCHITECTURE >= 800
EMULATED_CASE("a group of copies lands only when it is waited for") {
  const buffer<int> source(std::vector<int>{100, 20, 3});
  const buffer<int> sums(4);
  launch(1, 1, [from = source.get(), out = sums.get()] __device__ {
    __shared__ int staged[3];
    volatile int* seen = staged;
    for (int k = 0; k < 3; ++k) {
      seen[k] = 0;
      __pipeline_memcpy_async(staged + k, from + k, sizeof(int));
      if (k < 2) __pipeline_commit();
    }
    out[0] = seen[0] + seen[1] + seen[2];
    __pipeline_wait_prior(1);
    out[1] = seen[0] + seen[1] + seen[2];
    __pipeline_wait_prior(0);
    out[2] = seen[0] + seen[1] + seen[2];
    asm volatile("cp.async.wait_all;" ::: "memory");
    out[3] = seen[0] + seen[1] + seen[2];
  });
  CHECK(sums.read() == std::vector<int>{0, 100, 120, 123});
}
#endif
