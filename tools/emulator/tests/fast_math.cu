// Built with --use_fast_math and -lineinfo: the approximate instructions, among debug annotations.
#include <cmath>

#include "harness.cuh"

#define CHECK_NEAR(expression)                                                           \
  check_over<float, 1>(                                                                  \
      tabulate(60, [](int k) { return static_cast<float>(k + 1) / 20; }),                \
      [] __device__(float a) { return expression; }, [](float a) { return expression; }, \
      [](float found, float expected) {                                                  \
        return found == doctest::Approx(expected).epsilon(1e-4);                         \
      })

TEST_CASE("approximate functions") {
  CHECK_NEAR(expf(a));
  CHECK_NEAR(logf(a));
  CHECK_NEAR(sinf(a));
  CHECK_NEAR(cosf(a));
  CHECK_NEAR(sqrtf(a));
  CHECK_NEAR(1 / sqrtf(a));
  CHECK_NEAR(1 / a);
  CHECK_NEAR(powf(a, 2.5F) / (1 + a));
  CHECK_NEAR(tanhf(a + 4));
}

TEST_CASE("subnormals are flushed, and fast division gives up on huge divisors") {
  const buffer<float> values({1e-40F, 1e-20F, 0x1p127F});
  const float* x = values.get();
  const auto results = on_device<float>(3, [=] __device__(int k) {
    const float all[] = {x[0] * x[2], x[1] * x[1], x[2] / (x[2] + 1)};
    return all[k];
  });
  CHECK(results == std::vector<float>(3, 0));
}
