// The standard library gives a checked integer what it gives the built-in one.
#include <cmath>
#include <cstdlib>
#include <limits>

#include "modes/limits.hpp"
#include "modes/same_call.hpp"
#include "support/faults.hpp"

template struct limits_agree<std::numeric_limits>;

#define CHECK_SAME(value, call) CHECK_SAME_WITH(CHECK, value, call)

TEST_CASE("<cmath> computes in double") {
  CHECK_SAME(3, std::pow(1.1F, n));
  CHECK_SAME(3, std::pow(n, 0.3F));
  CHECK_SAME(3, std::pow(n, n));
  CHECK_SAME(3, std::pow(1.1L, n));
  CHECK_SAME(16777221, std::fmod(1e9F, n));
  CHECK_SAME(16777221, std::fmax(1.F, n));
  CHECK_SAME(3, std::atan2(1.F, n));
  CHECK_SAME(3, std::hypot(1.F, n));
  CHECK_SAME(3, std::hypot(1.F, 2.F, n));
  CHECK_SAME(3, std::fma(1.1F, n, 1.F));
  CHECK_SAME(3, std::ldexp(1.1F, n));
}

TEST_CASE("abs and to_string") {
  CHECK_SAME(-3, std::abs(n));
  CHECK_SAME(-3, std::to_string(n));
  CHECK(std::to_string(fl::u32{~0U}) == "4294967295");
}
