#include "wkv/reference.hpp"

#include <cmath>
#include <cstddef>

namespace wkv {
namespace {

// One head of one batch entry.
class head_reference {
 public:
  head_reference(const shape& s, int b, int h, const host_inputs<double>& in,
                 host_results<double>& out)
      : s_(s), b_(b), h_(h), in_(in), out_(out), gw_steps_(s.tokens * s.head_size) {}

  void run() {
    const int N = s_.head_size;
    for (int t = 0; t < s_.tokens; ++t) {
      add_pair(t, t, {in_.u.begin() + h_ * N, in_.u.begin() + (h_ + 1) * N});
      for (const int step : {-1, 1}) {
        std::vector<double> weight(N, 1.0);
        for (int s = t + step; s >= 0 && s < s_.tokens; s += step) {
          add_pair(t, s, weight);
          for (int j = 0; j < N; ++j) weight[j] *= std::exp(-std::exp(in_.w[at(s, j)]));
        }
      }
    }
    for (int j = 0; j < N; ++j) {
      double spanning = 0;
      for (int t = 0; t < s_.tokens - 1; ++t) {
        spanning += gw_steps_[t * N + j];
        out_.gw[at(t, j)] = -std::exp(in_.w[at(t, j)]) * spanning;
      }
    }
  }

 private:
  std::size_t at(std::size_t t, int n) const {
    return ((b_ * s_.tokens + t) * s_.heads + h_) * s_.head_size + n;
  }

  // Token s's part in y[t], where weight[j] is u[j] or the decays strictly between s and t.
  void add_pair(int t, int s, const std::vector<double>& weight) {
    const int N = s_.head_size;
    double score = 0;
    double gscore = 0;
    for (int n = 0; n < N; ++n) {
      score += in_.r[at(t, n)] * weight[n] * in_.k[at(s, n)];
      gscore += in_.gy[at(t, n)] * in_.v[at(s, n)];
    }
    for (int n = 0; n < N; ++n) {
      const double gweight = gscore * in_.r[at(t, n)] * in_.k[at(s, n)];
      out_.y[at(t, n)] += score * in_.v[at(s, n)];
      out_.gv[at(s, n)] += score * in_.gy[at(t, n)];
      out_.gr[at(t, n)] += gscore * weight[n] * in_.k[at(s, n)];
      out_.gk[at(s, n)] += gscore * weight[n] * in_.r[at(t, n)];
      if (s == t) out_.gu[(b_ * s_.heads + h_) * N + n] += gweight;
      if (std::abs(s - t) < 2) continue;
      gw_steps_[((s < t ? s : t) + 1) * N + n] += gweight * weight[n];
      gw_steps_[(s < t ? t : s) * N + n] -= gweight * weight[n];
    }
  }

  shape s_;
  std::size_t b_;
  int h_;
  const host_inputs<double>& in_;
  host_results<double>& out_;
  // Differences of gw over time: a pair adds to every token between.
  std::vector<double> gw_steps_;
};

}  // namespace

host_results<double> reference(const shape& s, const host_inputs<double>& in) {
  const std::vector<double> zeros(in.r.size());
  host_results<double> out{zeros, zeros, zeros, zeros, zeros, {}};
  out.gu.resize(s.batch * in.u.size());
  for (int b = 0; b < s.batch; ++b) {
    for (int h = 0; h < s.heads; ++h) head_reference(s, b, h, in, out).run();
  }
  return out;
}

}  // namespace wkv
