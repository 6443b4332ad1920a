#include "scale_cache/reference.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace scale_cache {
namespace {

// The dot product of row i of a and row j of b.
double dot(const std::vector<double>& a, std::ptrdiff_t i, const std::vector<double>& b,
           std::ptrdiff_t j, int length) {
  const auto first = a.begin() + i * length;
  return std::inner_product(first, first + length, b.begin() + j * length, 0.0);
}

}  // namespace

host_activations reference_quantise(const shape& s, const std::vector<double>& x,
                                    const std::vector<double>& gamma, const std::vector<int>& ind) {
  host_activations out;
  std::vector<double> row(s.K);
  for (std::ptrdiff_t m = 0; m < s.M; ++m) {
    const double rms = std::sqrt(dot(x, m, x, m, s.K) / s.K + epsilon);
    for (int c = 0; c < s.K; ++c)
      row[c] = std::clamp<double>(x[m * s.K + c] / rms * gamma[c], -largest_value, largest_value);

    for (const int column : ind) {
      out.xo.push_back(row.at(column));
      row[column] = 0;
    }

    double scale = 0;
    for (const double value : row) scale = std::max(scale, std::abs(value) / 127);
    out.x_scale.push_back(scale);
    for (const double value : row) {
      out.xn.push_back(value);
      out.xq.push_back(scale > 0 ? value / scale : 0);
    }
  }
  return out;
}

std::vector<double> reference_multiply(const shape& s, const host_activations& a,
                                       const host_weights& w) {
  std::vector<double> y;
  for (int m = 0; m < s.M; ++m) {
    for (int n = 0; n < s.N; ++n) {
      y.push_back(a.x_scale[m] * w.w_scale[n] * dot(a.xq, m, w.wq, n, s.K) +
                  dot(a.xo, m, w.wo, n, s.O));
    }
  }
  return y;
}

}  // namespace scale_cache
