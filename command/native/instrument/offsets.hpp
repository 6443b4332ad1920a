// What is known, before a kernel runs, of an address's distance from its root. An access that is
// sure to be in bounds needs no test, and one that is aligned whenever its root is needs less.
#pragma once

#include "origins.hpp"

namespace faultline_run {

struct interval {
  std::int64_t least;
  std::int64_t greatest;
};

class offsets {
 public:
  offsets(const function& f, const origins& found);

  // Both are for an address that has one term, and count from that.
  std::optional<interval> range_of(value address) const;
  bool is_multiple_of(value address, int alignment) const;

 private:
  std::optional<interval> range_of_integer(value v) const;
  std::optional<interval> range_given(int position) const;
  std::optional<interval> range_of_arithmetic(const instruction& i) const;
  int zeros_of_integer(value v) const;
  int zeros_given(int position, int name) const;

  const function* f_;
  const origins* origins_;
  std::vector<std::optional<interval>> ranges_;
  std::vector<int> zeros_;  // How many of each register's lowest bits are 0.
};

}  // namespace faultline_run
