// What the tests of the bce example share with those of its bugs.
#pragma once

#include "bce/problem.hpp"
#include "support/device.hpp"

using bce::problem;

// Returns the value that the record holds.
inline double check_bad_value(const fl::fault& f, const char* name, const numbers& index,
                              const bce::shape& s) {
  expect(f, kind::bad_value, name, index, {s.batch, s.channels, s.height, s.width},
         std::string("fl::expect_range(") + name + "i, 0, 1");
  CHECK(f.range == std::vector<fl::number>{0.0, 1.0});
  return std::get<double>(f.value.value_or(0.0));
}
