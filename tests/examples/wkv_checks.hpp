// What the tests of the wkv example share with those of its bugs.
#pragma once

#include "support/device.hpp"
#include "wkv/problem.hpp"

using example::relative_error;

inline void check_results(const wkv::problem& p) {
  const auto actual = p.results();
  const auto expected = p.expected();
  CHECK(relative_error(actual.y, expected.y) <= p.tolerance());
  CHECK(relative_error(actual.gr, expected.gr) <= p.tolerance());
  CHECK(relative_error(actual.gk, expected.gk) <= p.tolerance());
  CHECK(relative_error(actual.gv, expected.gv) <= p.tolerance());
  CHECK(relative_error(actual.gw, expected.gw) <= p.tolerance());
  CHECK(relative_error(actual.gu, expected.gu) <= p.tolerance());
}
