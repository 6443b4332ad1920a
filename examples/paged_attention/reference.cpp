#include "paged_attention/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace paged_attention {

row reference(const row& query, const std::vector<row>& keys, const std::vector<row>& values,
              double scale) {
  row out(query.size());
  if (keys.empty()) return out;
  row weights;
  for (const row& key : keys) {
    weights.push_back(scale * std::inner_product(key.begin(), key.end(), query.begin(), 0.0));
  }
  const double top = *std::max_element(weights.begin(), weights.end());
  for (double& weight : weights) weight = std::exp(weight - top);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (std::size_t token = 0; token < values.size(); ++token) {
    for (std::size_t i = 0; i < out.size(); ++i)
      out[i] += weights[token] / total * values[token][i];
  }
  return out;
}

}  // namespace paged_attention
