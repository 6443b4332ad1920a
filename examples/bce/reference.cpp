// The gradient of Dice is taken by the quotient rule, not from the kernel's shorter form.
#include "bce/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bce {

expectation reference(const std::vector<double>& p, const std::vector<double>& t) {
  constexpr double smooth = 1e-5;
  const auto n = static_cast<double>(p.size());
  const auto surprise = [](double chance) { return std::min(-std::log(chance), 100.0); };
  const double above = 2 * std::inner_product(p.begin(), p.end(), t.begin(), 0.0) + smooth;
  const double below =
      std::accumulate(p.begin(), p.end(), smooth) + std::accumulate(t.begin(), t.end(), 0.0);

  expectation e{0, 0, above / below, {}};
  for (std::size_t i = 0; i < p.size(); ++i) {
    e.entropy += (t[i] * surprise(p[i]) + (1 - t[i]) * surprise(1 - p[i])) / n;
    const double of_entropy = (p[i] - t[i]) / std::max(p[i] - p[i] * p[i], 1e-12) / n;
    const double of_dice = (2 * t[i] * below - above) / (below * below);
    e.dp.push_back(of_entropy - of_dice);
  }
  e.loss = e.entropy + 1 - e.dice;
  return e;
}

}  // namespace bce
