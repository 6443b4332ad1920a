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
TEST_CASE("asynchronous copies with a cache policy, and with a source to ignore") {
  const buffer<u32> source({1, 2, 3, 4});
  const buffer<u32> found(16);
  launch(1, 1, [from = source.get(), out = found.get()] __device__ {
    alignas(16) __shared__ u32 staged[16];
    asm volatile(
        "{.reg .b64 policy; .reg .pred yes, no; setp.ne.u64 yes|no, %1, 0;"
        "createpolicy.fractional.L2::evict_last.b64 policy, 1.0;"
        "cp.async.cg.shared.global.L2::cache_hint.L2::128B [%0], [%1], 16, policy;"
        "cp.async.cg.shared.global.L2::cache_hint [%0+16], [%1], 16, 8, policy;"
        "cp.async.ca.shared.global.L2::cache_hint [%0+32], [%1], 16, yes, policy;"
        "cp.async.ca.shared.global [%0+48], [%1], 16, no;"
        "cp.async.wait_all;}" ::"l"(__cvta_generic_to_shared(staged)),
        "l"(__cvta_generic_to_global(from))
        : "memory");
    for (int k = 0; k < 16; ++k) out[k] = staged[k];
  });
  CHECK(found.read() == std::vector<u32>{1, 2, 3, 4, 1, 2, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4});
}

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
