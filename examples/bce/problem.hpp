// Random probabilities and targets on the device, with room for every result.
#pragma once

#include "bce/bce.hpp"
#include "bce/reference.hpp"
#include "common/device_buffer.hpp"
#include "common/numbers.hpp"

namespace bce {

struct host_inputs {
  std::vector<float> p, t;
};

// Sigmoids of random logits, and a mask in which one pixel in five has changed.
inline host_inputs random_inputs(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  host_inputs in{example::uniform(random, count, -4, 4), example::uniform(random, count, 0, 1)};
  for (float& p : in.p) p = 1 / (1 + std::exp(-p));
  for (float& t : in.t) t = t < 0.2F ? 1 : 0;
  return in;
}

struct problem {
  explicit problem(const shape& s) : problem(s, random_inputs(size_of(s), 1)) {}
  problem(const shape& s, host_inputs values) : size(s), host(std::move(values)) {}

  shape size;
  int n = size_of(size);
  host_inputs host;
  example::device_buffer<float> p{host.p}, t{host.t}, dp{p.size()};
  example::device_buffer<sums> partials{std::size_t{max_blocks}};
  example::device_buffer<summary> result{std::size_t{1}};

  // Overwrites one probability on the device only, so the reference still has the good input.
  void spoil(std::int64_t index, float value) const {
    fl::check(cudaMemcpy(p.data() + index, &value, sizeof value, cudaMemcpyHostToDevice));
  }

  void run_loss(cudaStream_t on = nullptr) const {
    loss(size, fl::bind(p.data(), p.size(), "p"), fl::bind(t.data(), t.size(), "t"),
         fl::bind(partials.data(), partials.size(), "partials"),
         fl::bind(result.data(), 1, "result"), on);
  }

  void run_gradient(cudaStream_t on = nullptr) const {
    gradient(size, fl::bind(p.data(), p.size(), "p"), fl::bind(t.data(), t.size(), "t"),
             fl::bind(result.data(), 1, "result"), fl::bind(dp.data(), dp.size(), "dp"), on);
  }

  void run(cudaStream_t on = nullptr) const {
    run_loss(on);
    run_gradient(on);
  }

  expectation expected() const {
    return reference({host.p.begin(), host.p.end()}, {host.t.begin(), host.t.end()});
  }

  // No term of a sum is negative, so each rounding costs at most one part in 2^24 of it. There are
  // up to 64 from the logarithms and the two reductions, and one for each of a thread's elements.
  double tolerance() const { return std::ldexp(64 + n / (max_blocks * 128.0), -24); }
};

}  // namespace bce
