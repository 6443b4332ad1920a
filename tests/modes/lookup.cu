// A kernel calls the atomic, the min and the max that it would with built-in types. Where it
// cannot, it does not compile: see compile/test_mistakes.py.
#include <algorithm>
#include <climits>

// Overloads of the user's, each of which leaves its own mark. These come before our header.
template <class T, class Value>
static __device__ void atomicSub_block(T* p, Value /*value*/) {
  *p = 1;
}
static __device__ void atomicMin(float* p, float /*value*/) { *p = 2; }

#include "support/device.hpp"

struct own_half {
  float value;
};
static __device__ void atomicMax(float* p, float /*value*/) { *p = 3; }
static __device__ void atomicAdd(float* p, double /*value*/) { *p = 4; }
static __device__ void atomicExch(fl::ptr<float> p, double /*value*/) { *p = 5; }
static __device__ void atomicAdd(own_half* p, own_half /*value*/) { p->value = 6; }
template <class T>
static __device__ void atomicXor(T* p, T /*value*/) {
  p->value = 7;
}
// Our own call of this name must not find it.
__device__ void state_of(const fl::ptr<own_half>&) = delete;

namespace {

template <class Pointer, class Value>
__device__ void add(Pointer p, Value value) {
  atomicAdd(p, value);
}

namespace hiding {

__device__ void atomicAdd(fl::ptr<float> p, float value) { ::atomicAdd(p, 2 * value); }
__device__ void memset(fl::ptr<float> p, int /*value*/, long /*bytes*/) { *p = -1; }
__device__ int min(int /*a*/, int /*b*/) { return -2; }

__device__ void use(fl::ptr<float> p, fl::i32 i) {
  memset(p, 0, 4);
  atomicAdd(p, i);
  DEVICE_CHECK(*p == 9 && min(i, 3) == -2 && min(i, i) == -2);
  using ::atomicAdd;
  atomicAdd(p, 1.F);
  DEVICE_CHECK(*p == 10);
}

}  // namespace hiding
}  // namespace

TEST_CASE("a user's global overload of an atomic, before or after our header") {
  const device_buffer<float> data(std::vector{0.F});
  const auto p = bound(data, "p");
  run([=] __device__ {
    const auto half = fl::cast<own_half>(p);
    DEVICE_CHECK((atomicSub_block(p, 9), *p == 1));
    DEVICE_CHECK((atomicMin(p, fl::i32{9}), *p == 2));
    DEVICE_CHECK((atomicMax(p, 9.F), *p == 3));
    DEVICE_CHECK((atomicAdd(p, 9.F), *p == 12));
    DEVICE_CHECK((add(p, 9.0), *p == 4));
    DEVICE_CHECK((atomicExch(p, 9.0), *p == 5));
    DEVICE_CHECK((add(half, own_half{9}), *p == 6));
    DEVICE_CHECK((atomicXor(half, own_half{9}), *p == 7));
  });
  if (!checked) return;
  expect(caught([=] __device__ { ::atomicMax(p + 1, 1.F); }),  // faults
         kind::out_of_bounds, "p", {1}, {1});
}

TEST_CASE("a user's function that hides CUDA's") {
  const device_buffer<float> data(std::vector{0.F});
  const auto p = bound(data, "p");
  run([=] __device__ { hiding::use(p, 5); });
}

TEST_CASE("CUDA's min and max compare in the common type, and win over std's") {
  run([] __device__ {
    using namespace std;  // NOLINT(google-build-using-namespace)
    const fl::i32 i = -1;
    const fl::u32 u = 2;
    static_assert(is_same_v<decltype(min(i, short{})), fl::i32>);
    static_assert(is_same_v<decltype(::max(i, threadIdx.x)), fl::u32>);
    DEVICE_CHECK(min(i, u) == 2U && max(u, -1) == UINT_MAX && min(2U, i) == 2U);
    DEVICE_CHECK(min(i, i + 1) == -1 && max(u, u + 1) == 3U && max(i, 'a') == 'a');
  });
}
