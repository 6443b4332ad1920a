// Binary cross entropy plus Dice in double precision, one element at a time.
#pragma once

#include <vector>

namespace bce {

struct expectation {
  double loss, entropy, dice;
  std::vector<double> dp;
};

// For probabilities p and targets t, of which there is at least one.
expectation reference(const std::vector<double>& p, const std::vector<double>& t);

}  // namespace bce
