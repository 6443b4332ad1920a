// Random WKV6 inputs on the device, with room for every result.
#pragma once

#include "common/device_buffer.hpp"
#include "common/numbers.hpp"
#include "wkv/reference.hpp"
#include "wkv/wkv.hpp"

namespace wkv {

// Random inputs, in the ranges that trained models have.
inline host_inputs<double> random_inputs(const shape& s, unsigned seed) {
  std::mt19937 random(seed);
  const auto draw = [&](std::size_t count, float low, float high) {
    const std::vector<float> values = example::uniform(random, count, low, high);
    return std::vector<double>(values.begin(), values.end());
  };
  const std::size_t channels = static_cast<std::size_t>(s.heads) * s.head_size;
  const std::size_t n = channels * s.batch * s.tokens;
  return {draw(n, -1, 1),  draw(n, -1, 1),        draw(n, -1, 1),
          draw(n, -6, -1), draw(channels, -1, 1), draw(n, -1, 1)};
}

struct problem {
  using buffer = example::device_buffer<float>;

  problem(int batch, int tokens, int heads)
      : B(batch), T(tokens), H(heads), host(random_inputs({B, T, H, head_size}, 1)) {}

  int B, T, H, C = H * head_size;
  host_inputs<double> host;
  buffer r = upload(host.r), k = upload(host.k), v = upload(host.v), u = upload(host.u);
  buffer e = upload(host.w, [](double w) { return -std::exp(w); }), gy = upload(host.gy);
  buffer y{r.size()}, gr{r.size()}, gk{r.size()}, gv{r.size()}, gw{r.size()}, workspace{r.size()};
  buffer gu{u.size() * B};

  sequence<float> over(const buffer& b, const char* name) const {
    return {b.data(), {B, T, C}, name};
  }

  inputs in() const {
    return {
        over(r, "r"), over(k, "k"), over(v, "v"), over(e, "e"), {u.data(), {H, head_size}, "u"}};
  }

  gradients out() const {
    return {
        over(gr, "gr"), over(gk, "gk"), over(gv, "gv"), over(gw, "gw"), {gu.data(), {B, C}, "gu"}};
  }

  void run(cudaStream_t stream = nullptr) const {
    forward(in(), over(y, "y"), stream);
    backward(in(), over(gy, "gy"), out(), over(workspace, "workspace"), stream);
  }

  host_results<float> results() const {
    return {y.to_host(), gr.to_host(), gk.to_host(), gv.to_host(), gw.to_host(), gu.to_host()};
  }

  host_results<double> expected() const { return reference({B, T, H, head_size}, host); }

  // A result is a sum of N terms, each carried through up to T rounded steps.
  double tolerance() const { return 2.0 * std::numeric_limits<float>::epsilon() * (T + head_size); }

 private:
  static buffer upload(const std::vector<double>& values, double (*map)(double) = nullptr) {
    std::vector<float> rounded;
    rounded.reserve(values.size());
    for (const double x : values)
      rounded.push_back(static_cast<float>(map != nullptr ? map(x) : x));
    return buffer(rounded);
  }
};

}  // namespace wkv
