// The scale_cache example without fixes/cache_rows.patch: a cache of 1024 scales.
#include "scale_cache_checks.hpp"

TEST_CASE("1024 rows fit MIXQ's cache") {
  const problem p({1024, 16, 2, 0});
  CHECK(faults_of([&] { p.run(); }).empty());
  check_results(p);
}

TEST_CASE("1025 rows overrun it" * if_checked()) {
  const fl::fault f = fault_at({1025, 512, 8, 0});
  expect(f, kind::out_of_bounds, "x_scale", {1024}, {1024}, "x_scale[m] = scale");
  CHECK(f.block[0] == 1024);
  CHECK(f.thread[0] == 0);
  CHECK(f.count == 1);
}
