// Atomics and cache-hint accesses take an fl::ptr.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

// A user's own overload, which keeps the precision of its operand.
static __device__ void atomicAdd(__half* p, float value) { *p = __half2float(*p) + value; }

#include "support/device.hpp"

using u16 = unsigned short;
using u64 = unsigned long long;

// Runs `call` on p[1], which holds 6, and checks the value that it leaves. Then one past the end.
#define CHECK_ON_POINTER(T, call, left, access_made)           \
  {                                                            \
    const device_buffer<T> data(std::vector<T>{T(0), T(6)});   \
    const auto base = bound(data, "p");                        \
    const int index = 1;                                       \
    run([=] __device__ {                                       \
      const auto p = base + index;                             \
      call;                                                    \
    });                                                        \
    CHECK(static_cast<double>(data.to_host()[1]) == (left));   \
    if (checked) {                                             \
      const fl::fault f = caught([=] __device__ {              \
        const auto p = base + index + 1;                       \
        call;                                                  \
      });                                                      \
      expect(f, kind::out_of_bounds, "p", {2}, {2}, "CHECK_"); \
      CHECK(f.line == __LINE__);                               \
      CHECK(f.access == fl::access_kind::access_made);         \
    }                                                          \
  }

#define CHECK_SCOPE(T, name, left, ...) \
  CHECK_ON_POINTER(T, DEVICE_CHECK(name(p, __VA_ARGS__) == T(6)), left, write)

#define CHECK_ATOMIC(T, name, left, ...)          \
  CHECK_SCOPE(T, name, left, __VA_ARGS__)         \
  CHECK_SCOPE(T, name##_block, left, __VA_ARGS__) \
  CHECK_SCOPE(T, name##_system, left, __VA_ARGS__)

#define CHECK_LOAD(T, name) CHECK_ON_POINTER(T, DEVICE_CHECK(name(p) == T(6)), 6, read)
#define CHECK_STORE(T, name) CHECK_ON_POINTER(T, name(p, T(9)), 9, write)

TEST_CASE("every atomic, in every scope") {
  CHECK_ATOMIC(int, atomicAdd, 9, 3);
  CHECK_ATOMIC(int, atomicSub, 2, 4);
  CHECK_ATOMIC(int, atomicExch, -1, -1);
  CHECK_ATOMIC(int, atomicMin, -4, -4);
  CHECK_ATOMIC(int, atomicMax, 8, 8);
  CHECK_ATOMIC(unsigned, atomicInc, 0, 6);
  CHECK_ATOMIC(unsigned, atomicDec, 5, 9);
  CHECK_ATOMIC(int, atomicAnd, 2, 3);
  CHECK_ATOMIC(int, atomicOr, 7, 3);
  CHECK_ATOMIC(int, atomicXor, 5, 3);
  CHECK_ATOMIC(int, atomicCAS, 1, 6, 1);
}

TEST_CASE("atomics on other types, whose operands convert as they do for CUDA's") {
  CHECK_SCOPE(float, atomicAdd, 7, 1);
  CHECK_SCOPE(double, atomicAdd, 6.5, 0.5F);
  CHECK_SCOPE(u64, atomicMax, 10, 10);
  CHECK_SCOPE(u16, atomicCAS, 2, u16{6}, u16{2});
  CHECK_SCOPE(__half, atomicAdd, 8, __half(2));
  CHECK_SCOPE(__nv_bfloat16, atomicAdd, 8, __nv_bfloat16(2));
}

TEST_CASE("an overload that the user declared first is chosen as it is for a raw pointer") {
  const device_buffer<__half> data(std::vector{__half(-60000.F)});
  const auto p = bound(data, "p");
  run([=] __device__ { atomicAdd(p, 70000.F); });
  CHECK(__half2float(data.to_host()[0]) == 10000);
}

TEST_CASE("every cache-hint load and store") {
  CHECK_LOAD(float, __ldg);
  CHECK_LOAD(__half, __ldg);
#ifdef __NVCC__
  CHECK_LOAD(int, __ldca);
  CHECK_LOAD(int, __ldcg);
  CHECK_LOAD(double, __ldcs);
  CHECK_LOAD(int, __ldcv);
  CHECK_LOAD(short, __ldlu);
  CHECK_STORE(int, __stcg);
  CHECK_STORE(float, __stcs);
  CHECK_STORE(__half, __stwb);
  CHECK_STORE(u64, __stwt);
#endif
}

TEST_CASE("on shared arrays, const pointers and vectors") {
  const device_buffer<float> data(ramp<float>(6));
  const fl::ptr<const float> p = bound(data, "p");
  run(
      [=] __device__ {
        __shared__ fl::array<int, 2> histogram;
        histogram[threadIdx.x % 2] = 0;
        __syncthreads();
        atomicAdd(histogram + threadIdx.x % 2, 1);
        __syncthreads();
        DEVICE_CHECK(histogram[1] == 32 && __ldg(fl::cast<float4>(p)).w == 3);
      },
      {1, 64});
  if (!checked) return;
  const fl::fault f = caught([=] __device__ { __ldg(fl::cast<float4>(p) + 1); });  // faults
  CHECK(expect(f, kind::out_of_bounds, "p", {4}, {6}).width == 16);
}
