// Finds the addresses that may hold a distance between two pointers, which ranks cannot show.
//
// In `peer + (p - heap)`, only p may be known as a pointer, and yet the sum lies in peer's buffer.
// That takes a subtracted term and two added ones, any of which may be a pointer. Such a sum is
// left unchecked, unless nvcc has shown its base by converting that to a state space before adding
// to it.
#pragma once

#include "origins.hpp"

namespace faultline_run {

// By register.
std::vector<bool> find_doubtful_sums(const function& f, const origins& found);

}  // namespace faultline_run
