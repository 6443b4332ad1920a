// The same for CUDA's libraries. libcu++ comes after our header here, and before it in
// compile/test_headers.py.
#include "support/device.hpp"

// clang-format off
#include <cuda/std/limits>
// clang-format on

#include "modes/limits.hpp"

template struct limits_agree<cuda::std::numeric_limits>;

// `call` has the same type and value whether `n` is checked or not.
#define DEVICE_CHECK_SAME(value, call)                                           \
  {                                                                              \
    const auto with = [](auto n) { return call; };                               \
    static_assert(std::is_same_v<decltype(with(fl::i32{})), decltype(with(0))>); \
    DEVICE_CHECK(with(fl::i32{value}) == with(value));                           \
  }

TEST_CASE("limits in a kernel") {
  run([] __device__ {
    auto best = cuda::std::numeric_limits<fl::i32>::max();
    for (const int n : {9, 5, 7}) best = min(best, n);
    DEVICE_CHECK(best == 5);
  });
}

static __device__ void compare_math() {
  DEVICE_CHECK_SAME(3, pow(1.1F, n));
  DEVICE_CHECK_SAME(3, pow(1.1, n));
  DEVICE_CHECK_SAME(3, std::pow(1.1F, n));
  DEVICE_CHECK_SAME(3, powf(1.1F, n));
  DEVICE_CHECK_SAME(3, ldexp(1.1F, n));
  DEVICE_CHECK_SAME(-3, abs(n));
}

TEST_CASE("CUDA's mathematical functions") {
  run([] __device__ { compare_math(); });
}
