// Every atomic function: what it stores and returns, and that contending threads lose no update.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>

#include "harness.cuh"

namespace {

__device__ ulonglong2 cells[1 << 13];

// What an atomic leaves in a cell that held `a`; all ones if it did not return `a`.
template <class T, class Operation>
__device__ T apply(T a, Operation operation) {
  T* cell = reinterpret_cast<T*>(&cells[blockIdx.x * blockDim.x + threadIdx.x]);
  *cell = a;
  const T old = operation(cell);
  return old == a || a != a ? *cell : static_cast<T>(-1);  // NOLINT(misc-redundant-expression)
}

template <class T>
struct adder {
  T* total;
  T step;

  __device__ void operator()() const { atomicAdd(total, step); }
};

// The total of one addition by each of 256 threads.
template <class T>
T add_from_all(T zero, T step) {
  const buffer<T> total(std::vector<T>{zero});
  launch(4, 64, adder<T>{total.get(), step});
  return total.read()[0];
}

}  // namespace

#define CHECK_ATOMIC(T, arity, call, ...) \
  CHECK_OVER(T, arity, edge_values<T>(), apply(a, [=](T* p) { return call; }), __VA_ARGS__)

TEST_CASE_TEMPLATE("integer atomics", T, s32, u32, u64) {
  CHECK_ATOMIC(T, 2, atomicAdd(p, b), static_cast<u64>(a) + b);
  CHECK_ATOMIC(T, 2, atomicMin(p, b), std::min(a, b));
  CHECK_ATOMIC(T, 2, atomicMax_block(p, b), std::max(a, b));
  CHECK_ATOMIC(T, 2, atomicAnd_system(p, b), a & b);
  CHECK_ATOMIC(T, 2, atomicOr(p, b), a | b);
  CHECK_ATOMIC(T, 2, atomicXor_block(p, b), a ^ b);
  CHECK_ATOMIC(T, 2, atomicExch_system(p, b), static_cast<void>(a), b);
  CHECK_ATOMIC(T, 3, atomicCAS(p, b, c), a == b ? c : a);
}

TEST_CASE("atomics that exist for one type") {
  CHECK_ATOMIC(u32, 2, atomicSub(p, b), a - b);
  CHECK_ATOMIC(u32, 2, atomicInc(p, b), a >= b ? 0 : a + 1);
  CHECK_ATOMIC(u32, 2, atomicDec_system(p, b), a == 0 || a > b ? b : a - 1);
  CHECK_ATOMIC(s64, 2, atomicMin(p, b), std::min(a, b));
  CHECK_ATOMIC(u16, 3, atomicCAS(p, b, c), a == b ? c : a);
  CHECK_ATOMIC(float, 2, atomicExch(p, b), static_cast<void>(a), b);
  CHECK_ATOMIC(double, 2, atomicAdd_system(p, b), a + b);
}

TEST_CASE("an f32 addition flushes subnormals in global memory, and not in shared memory") {
  const auto flushed = [](float a) { return std::isnormal(a) || !std::isfinite(a) ? a : a * 0; };
  CHECK_ATOMIC(float, 2, atomicAdd(p, b), flushed(flushed(a) + flushed(b)));
  check_over<float, 2>(
      edge_values<float>(),
      [] __device__(float a, float b) {
        __shared__ float sums[64];
        sums[threadIdx.x] = a;
        atomicAdd(&sums[threadIdx.x], b);
        return sums[threadIdx.x];
      },
      std::plus<float>{});
}

TEST_CASE("contending additions all count") {
  CHECK(add_from_all(0, 3) == 768);
  CHECK(add_from_all(1.F, 0.5F) == 129);
  CHECK(__half2float(add_from_all<__half>(0.F, 0.5F)) == 128);
  const auto halves = add_from_all<__half2>({0.F, 0.F}, {1.F, -2.F});
  CHECK(__low2float(halves) == 256);
  CHECK(__high2float(halves) == -512);
#if TEST_ARCHITECTURE >= 800
  CHECK(__bfloat162float(add_from_all<__nv_bfloat16>(0.F, 1.F)) == 256);
  CHECK(__high2float(add_from_all<__nv_bfloat162>({0.F, 0.F}, {1.F, -2.F})) == -512);
#endif
#if TEST_ARCHITECTURE >= 900
  const float2 two = add_from_all<float2>({}, {1, 2});
  const float4 four = add_from_all<float4>({}, {1, 2, 3, 4});
  CHECK(std::vector{two.x, two.y} == std::vector<float>{256, 512});
  CHECK(std::vector{four.x, four.y, four.z, four.w} == std::vector<float>{256, 512, 768, 1024});
#endif
}

TEST_CASE("red updates without a result") {
  const buffer<u32> total(1);
  launch(2, 32, [p = total.get()] __device__ {
    asm volatile("red.relaxed.gpu.add.u32 [%0], 5;" ::"l"(p) : "memory");
  });
  CHECK(total.read()[0] == 320);
}

#if TEST_ARCHITECTURE >= 900 && __CUDACC_VER_MAJOR__ >= 13
TEST_CASE("128-bit exchange and compare-and-swap") {
  const buffer<ulonglong2> values({{1, 2}, {}, {}, {}});
  launch(1, 1, [p = values.get()] __device__ {
    p[1] = atomicCAS(p, ulonglong2{1, 9}, ulonglong2{7, 7});
    p[2] = atomicCAS(p, ulonglong2{1, 2}, ulonglong2{3, 4});
    p[3] = atomicExch(p, ulonglong2{5, 6});
  });
  std::vector<u64> found;
  for (const ulonglong2 value : values.read()) found.insert(found.end(), {value.x, value.y});
  CHECK(found == std::vector<u64>{5, 6, 1, 2, 1, 2, 3, 4});
}
#endif
