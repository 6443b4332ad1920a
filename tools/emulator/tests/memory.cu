// Loads and stores of every width, state space and cache hint, and device variables.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "harness.cuh"

// clang-tidy reads Clang's CUDA headers, which lack these.
#if defined(__clang__) && !defined(__NVCC__)
#define DECLARE_LOAD(name) \
  template <class T>       \
  __device__ T name(const T*)
#define DECLARE_STORE(name) \
  template <class T>        \
  __device__ void name(T*, T)
DECLARE_LOAD(__ldca);
DECLARE_LOAD(__ldcg);
DECLARE_LOAD(__ldcs);
DECLARE_LOAD(__ldlu);
DECLARE_LOAD(__ldcv);
DECLARE_STORE(__stwb);
DECLARE_STORE(__stcg);
DECLARE_STORE(__stcs);
DECLARE_STORE(__stwt);
#endif

namespace {

__device__ int table[6] = {10, 20, 30};
__device__ int* into_table = &table[1];
__device__ const char* greeting = "hello";
__device__ double scalar = -0.375;
__constant__ short coefficients[3] = {-1, 2, -3};

struct [[gnu::packed]] unaligned {
  char tag;
  const int* target;
};
__device__ unaligned packed = {'x', &table[2]};

std::vector<u8> pattern(std::size_t bytes) {
  return tabulate(static_cast<int>(bytes), [](int k) { return static_cast<u8>(k * 29 + 131); });
}

template <class T>
__global__ void copy_with_hints(const T* from, T* to) {
  __stwb(to + 0, __ldg(from + 0));
  __stcg(to + 1, __ldcg(from + 1));
  __stcs(to + 2, __ldca(from + 2));
  __stwt(to + 3, __ldcs(from + 3));
  to[4] = __ldlu(from + 4);
  to[5] = __ldcv(from + 5);
}

// Not inlined, so that the pointer is generic.
__device__ __noinline__ int exchange_and_classify(int* p, int value) {
  const int old = *p;
  *p = value;
  return static_cast<int>(old + 100 * __isGlobal(p) + 200 * __isShared(p) + 300 * __isLocal(p));
}

}  // namespace

TEST_CASE_TEMPLATE("loads and stores with cache hints", T, char, signed char, u8, s16, u16, s32,
                   u32, long, s64, u64, float, double, char2, char4, uchar2, uchar4, short2, short4,
                   ushort2, ushort4, int2, int4, uint2, uint4, longlong2, ulonglong2, float2,
                   float4, double2, __half, __half2, __nv_bfloat16, __nv_bfloat162) {
  const buffer<u8> from(pattern(6 * sizeof(T)));
  const buffer<u8> to(6 * sizeof(T));
  copy_with_hints<<<1, 1>>>(reinterpret_cast<const T*>(from.get()), reinterpret_cast<T*>(to.get()));
  CHECK(to.read() == from.read());
}

TEST_CASE_TEMPLATE("narrow loads extend by their type", T, s8, u8, s16, u16, s32, u32) {
  CHECK_SAME(s64, 1, edge_values<T>(), a);
}

TEST_CASE("generic pointers reach global, shared and local memory") {
  const buffer<int> global(std::vector<int>{1, 1, 1});
  int* g = global.get();
  check_each_thread(
      3,
      [=] __device__(int k) {
        __shared__ int shared[3];
        int local[3] = {3, 3, 3};
        shared[k] = 2;
        int* const choices[] = {g + k, shared + k, local + k};
        const int found = exchange_and_classify(choices[k], 50);
        return found + g[k] + shared[k] + local[k];
      },
      [](int k) { return 101 * (k + 1) + 50 + 6 - (k + 1); });
}

TEST_CASE("volatile, relaxed, acquire and release accesses") {
  const buffer<u32> words({5, 6, 7, 0, 0, 0});
  u32* p = words.get();
  launch(1, 1, [=] __device__ {
    static_cast<volatile u32*>(p)[3] = *static_cast<volatile u32*>(p);
    __threadfence_block();
    __threadfence();
    asm volatile(
        "{.reg .u32 t; ld.relaxed.gpu.u32 t, [%0+4]; st.relaxed.cta.u32 [%0+16], t; "
        "fence.acq_rel.gpu;"
        "ld.acquire.sys.u32 t, [%0+8]; st.release.sys.u32 [%0+20], t;}" ::"l"(p)
        : "memory");
  });
  CHECK(words.read() == std::vector<u32>{5, 6, 7, 5, 6, 7});
}

TEST_CASE("device variables start with their initialisers") {
  const auto found = on_device<double>(8, [] __device__(int k) {
    const double all[] = {1.0 * table[k % 2 + 2],
                          1.0 * table[k % 2 + 4],
                          1.0 * *into_table,
                          1.0 * greeting[k % 4],
                          scalar,
                          1.0 * coefficients[k % 3],
                          1.0 * *packed.target,
                          1.0 * __isConstant(coefficients + k % 3)};
    return all[k];
  });
  CHECK(found == std::vector<double>{30, 0, 20, 'l', -0.375, -3, 30, 1});
}

TEST_CASE("each block has its own static and dynamic shared memory") {
  const buffer<u32> results(20 * 64);
  u32* out = results.get();
  launch(
      20, 64,
      [=] __device__ {
        __shared__ u32 fixed[64];
        alignas(32) extern __shared__ u32 dynamic[];
        u32 bytes;
        asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
        fixed[threadIdx.x] = blockIdx.x;
        dynamic[threadIdx.x] = threadIdx.x;
        __syncthreads();
        out[blockIdx.x * 64 + threadIdx.x] =
            bytes + 64 * fixed[63 - threadIdx.x] + dynamic[threadIdx.x ^ 1];
      },
      256);
  CHECK(results.read() == tabulate(20 * 64, [](u32 k) { return 256 + (k ^ 1); }));
}

#if TEST_ARCHITECTURE >= 800
TEST_CASE("cache policies change no load, store or atomic") {
  const buffer<u32> words({5, 6, 7, 8, 0, 0, 0, 0});
  launch(1, 1, [p = words.get()] __device__ {
    asm volatile(
        "{.reg .b64 whole, part, range, converted; .reg .u32 a, b, c, d;"
        "createpolicy.fractional.L2::evict_first.b64 whole;"
        "createpolicy.fractional.L2::evict_last.L2::evict_unchanged.b64 part, 0.5;"
        "createpolicy.range.global.L2::evict_last.L2::evict_first.b64 range, [%0], 16, 32;"
        "createpolicy.cvt.L2.b64 converted, 0x10F0000000000000;"
        "ld.global.L1::evict_last.L2::cache_hint.L2::128B.v4.b32 {a, b, c, d}, [%0], part;"
        "st.global.L1::evict_first.L2::cache_hint.v4.b32 [%0+16], {d, c, b, a}, whole;"
        "atom.global.add.L2::cache_hint.u32 a, [%0], 10, range;"
        "red.global.add.L2::cache_hint.u32 [%0+4], a, converted;}" ::"l"(
            __cvta_generic_to_global(p))
        : "memory");
  });
  CHECK(words.read() == std::vector<u32>{15, 11, 7, 8, 8, 7, 6, 5});
}

TEST_CASE("a prefetch never faults") {
  const buffer<u32> word(std::vector<u32>{5});
  launch(1, 1, [p = word.get()] __device__ {
    for (const u32* address : {p, p + (1 << 28)}) {
      asm volatile(
          "prefetch.L1 [%0]; prefetchu.L1 [%0+1]; prefetch.global.L2 [%1+3];"
          "prefetch.global.L2::evict_last [%1];" ::"l"(address),
          "l"(__cvta_generic_to_global(address)));
    }
    ++*p;
  });
  CHECK(word.read() == std::vector<u32>{6});
}
#endif
