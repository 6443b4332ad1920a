// Steps through the tokens of one head at a time.
#include "chunk_scan/reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>

namespace chunk_scan {
namespace {

using matrix = std::vector<double>;  // [P, S]

// One head of one batch entry.
struct head {
  const shape& s;
  const host_inputs<double>& in;
  std::size_t b, h;

  std::size_t scalar(int t) const { return (b * s.L + t) * s.H + h; }
  std::size_t channels(int t) const { return scalar(t) * s.P; }
  std::size_t group(int t) const { return ((b * s.L + t) * s.G + h * s.G / s.H) * s.S; }
  matrix zeros() const { return matrix(static_cast<std::size_t>(s.P) * s.S); }

  void decay(matrix& m, int t) const {
    const double factor = std::exp(in.step[scalar(t)] * in.A[h]);
    for (double& value : m) value *= factor;
  }

  void add_outer(matrix& m, double scale, const double* left, const double* right) const {
    for (int p = 0; p < s.P; ++p) {
      for (int n = 0; n < s.S; ++n) m[p * s.S + n] += scale * left[p] * right[n];
    }
  }

  void advance(matrix& state, int t) const {
    decay(state, t);
    add_outer(state, in.step[scalar(t)], &in.x[channels(t)], &in.Bm[group(t)]);
  }

  double skip(int p) const {
    if (in.D.empty()) return 0;
    return in.D.size() == in.A.size() ? in.D[h] : in.D[h * s.P + p];
  }

  void forward(std::vector<double>& out) const {
    matrix state = zeros();
    for (int t = 0; t < s.L; ++t) {
      advance(state, t);
      for (int p = 0; p < s.P; ++p) {
        const std::size_t at = channels(t) + p;
        const double* const row = &state[p * s.S];
        out[at] = std::inner_product(row, row + s.S, &in.Cm[group(t)], skip(p) * in.x[at]);
        if (!in.z.empty()) out[at] *= in.z[at] / (1 + std::exp(-in.z[at]));
      }
    }
  }

  // Writes the gradient of tokens [first, end) to ddA[0] onwards.
  void backward(int first, int end, double* ddA) const {
    std::vector<matrix> before{zeros()};
    for (int t = first; t + 1 < end; ++t) {
      before.push_back(before.back());
      advance(before.back(), t);
    }
    matrix adjoint = zeros();
    for (int t = end - 1; t >= first; --t) {
      add_outer(adjoint, 1, &in.dout[channels(t)], &in.Cm[group(t)]);
      decay(adjoint, t);
      ddA[t - first] =
          std::inner_product(adjoint.begin(), adjoint.end(), before[t - first].begin(), 0.0);
    }
  }
};

}  // namespace

host_results<double> reference(const shape& s, const host_inputs<double>& in) {
  const std::size_t padded = (static_cast<std::size_t>(s.L) + s.Q - 1) / s.Q * s.Q;
  host_results<double> results{std::vector<double>(in.x.size()),
                               std::vector<double>(padded * s.B * s.H)};
  for (std::size_t n = 0; n < static_cast<std::size_t>(s.B) * s.H; ++n) {
    const head one{s, in, n / s.H, n % s.H};
    one.forward(results.out);
    for (int first = 0; first < s.L; first += s.Q) {
      one.backward(first, std::min(first + s.Q, s.L), &results.ddA[n * padded + first]);
    }
  }
  return results;
}

}  // namespace chunk_scan
