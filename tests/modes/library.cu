// The same for CUDA's libraries. libcu++ comes after our header here, and before it in
// compile/test_headers.py.
#include "support/device.hpp"

// clang-format off
#include <cuda/std/limits>
// clang-format on

#include "modes/limits.hpp"
#include "modes/same_call.hpp"

template struct limits_agree<cuda::std::numeric_limits>;

#define DEVICE_CHECK_SAME(value, call) CHECK_SAME_WITH(DEVICE_CHECK, value, call)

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
