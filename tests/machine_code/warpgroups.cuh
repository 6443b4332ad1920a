// The parts of a warp-specialised attention for sm_90a, for tests of its machine code.
#pragma once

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

// At each step the producers stage what `load` gives, and the consumers scale their products by it.
template <class Stages, class Load, class Store>
__device__ __forceinline__ void run_pipeline(Stages& stages, descriptor a, descriptor b, int steps,
                                             Load load, Store store) {
  specialise<24>(
      [&] {
        for (int k = 0; k < steps; ++k) {
          stages[k % 4][threadIdx.x] = load(k);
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
        for (int i = 0; i < 8; ++i) store(i, sum[i] * scale);
      });
}
