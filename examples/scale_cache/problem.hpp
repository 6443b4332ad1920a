// A layer's inputs and weights on the device, with room for every result.
#pragma once

#include <utility>

#include "common/comparison.hpp"
#include "common/device_buffer.hpp"
#include "common/half.hpp"
#include "scale_cache/reference.hpp"

namespace scale_cache {

struct host_data {
  int pitch, cache_rows;
  std::vector<int> ind;
  std::vector<__half> x, gamma, w_scale, wo;
  std::vector<std::int8_t> wq;
};

// The outlier columns of x are 20 times the others.
inline host_data random_data(const shape& s, unsigned seed = 1) {
  std::mt19937 random(seed);
  host_data d{};
  d.pitch = s.K;
  d.cache_rows = s.M;

  for (std::int64_t o = s.O - 1; o >= 0; --o)
    d.ind.push_back(static_cast<int>(((o + 1) * s.K - 1) / s.O));
  check_outliers(d.ind, s.K);

  const std::size_t M = s.M, N = s.N;
  std::vector<float> x = example::uniform(random, M * d.pitch, -1, 1);
  for (std::size_t m = 0; m < M; ++m) {
    for (const int column : d.ind) x[m * d.pitch + column] *= 20;
  }
  d.x = example::to_halves(x);
  d.gamma = example::to_halves(example::uniform(random, s.K, 0.5, 1.5));

  d.w_scale = example::to_halves(example::uniform(random, N, 0x1p-12, 0x1p-10));
  d.wq.resize(N * s.K);
  for (auto& level : d.wq) level = static_cast<std::int8_t>(static_cast<int>(random() % 255) - 127);
  for (std::size_t n = 0; n < N; ++n) {
    for (const int column : d.ind)
      d.wo.emplace_back(static_cast<float>(d.wq[n * s.K + column]) * __half2float(d.w_scale[n]));
  }
  return d;
}

struct problem {
  using halves = example::device_buffer<__half>;
  using bytes = example::device_buffer<std::int8_t>;

  explicit problem(const shape& size) : s(size), host(random_data(size)) {}
  problem(const shape& size, host_data data) : s(size), host(std::move(data)) {}

  shape s;
  host_data host;
  halves x{host.x}, gamma{host.gamma}, w_scale{host.w_scale}, wo{host.wo};
  example::device_buffer<int> ind{host.ind};
  bytes wq{host.wq}, xq{rows_of(s.K)};
  halves xn{rows_of(s.K)}, xo{rows_of(s.O)}, y{rows_of(s.N)};
  halves x_scale{static_cast<std::size_t>(host.cache_rows)};

  inputs in() const {
    return {fl::bind(x.data(), x.size(), "x"), host.pitch,
            fl::bind(gamma.data(), gamma.size(), "gamma"), fl::bind(ind.data(), ind.size(), "ind")};
  }

  activations quantised() const {
    return {fl::bind(xn.data(), xn.size(), "xn"), fl::bind(xo.data(), xo.size(), "xo"),
            fl::bind(xq.data(), xq.size(), "xq"),
            fl::bind(x_scale.data(), x_scale.size(), "x_scale"), host.cache_rows};
  }

  weights layer() const {
    return {fl::bind(wq.data(), wq.size(), "wq"),
            fl::bind(w_scale.data(), w_scale.size(), "w_scale"),
            fl::bind(wo.data(), wo.size(), "wo")};
  }

  fl::ptr<__half> out() const { return fl::bind(y.data(), y.size(), "y"); }

  void run(cudaStream_t on = nullptr) const {
    quantise(s, in(), quantised(), on);
    multiply(s, quantised(), layer(), out(), on);
  }

  host_activations results() const {
    const std::vector<std::int8_t> levels = xq.to_host();
    std::vector<double> scales = example::to_doubles(x_scale.to_host());
    scales.resize(s.M);
    return {example::to_doubles(xn.to_host()),
            example::to_doubles(xo.to_host()),
            {levels.begin(), levels.end()},
            scales};
  }

  std::vector<example::comparison> comparisons() const {
    using example::to_doubles;
    std::vector<double> dense_x(rows_of(s.K));
    for (std::size_t i = 0; i < dense_x.size(); ++i)
      dense_x[i] = __half2float(host.x[i / s.K * host.pitch + i % s.K]);
    const host_activations actual = results();
    const host_activations exact = reference_quantise(s, dense_x, to_doubles(host.gamma), host.ind);
    const host_weights w{
        {host.wq.begin(), host.wq.end()}, to_doubles(host.w_scale), to_doubles(host.wo)};

    // `once` is the error of an fp32 sum that is rounded to fp16. A scale comes from two such
    // roundings. A quantised level comes from three, and is then off by up to half a step.
    const double once = example::half_roundoff + (s.K / 256.0 + s.O + 32) * example::float_roundoff;
    return {{"xn", actual.xn, exact.xn, once},
            {"xo", actual.xo, exact.xo, once},
            {"x_scale", actual.x_scale, exact.x_scale, 2 * once},
            {"xq", actual.xq, exact.xq, 3 * once + 0.5 / 127},
            {"y", to_doubles(y.to_host()), reference_multiply(s, actual, w), once}};
  }

 private:
  std::size_t rows_of(int columns) const { return static_cast<std::size_t>(s.M) * columns; }
};

}  // namespace scale_cache
