// The bce example without fixes/nan_probability.patch: one NaN in the input.
#include "bce_checks.hpp"

TEST_CASE("the reported NaN is found with its four coordinates" * if_checked()) {
  const problem p({8, 1, 256, 256});
  const fl::fault f = fault_of([&] { p.run(); });
  CHECK(std::isnan(check_bad_value(f, "p", {0, 0, 192, 0}, p.size)));
  CHECK(f.block[0] == 96);
  CHECK(f.thread[0] == 0);
  CHECK(f.count == 1);
}

TEST_CASE("without checks one NaN reaches the loss and every gradient" * doctest::skip(checked)) {
  const problem p({3, 2, 5, 7});
  p.run();
  const auto dp = p.dp.to_host();
  CHECK(std::isnan(p.result.to_host().front().loss));
  CHECK(std::all_of(dp.begin(), dp.end(), [](float x) { return std::isnan(x); }));
}
