// Random inputs for the small kernels.
#pragma once

#include "common/device_buffer.hpp"
#include "common/numbers.hpp"
#include "small.hpp"

namespace small {

// `count` floats in each of a, b and c, and as many random positions in them.
struct problem {
  explicit problem(int size) : count(size) {}

  int count;
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed)
  example::device_buffer<float> a{draw()}, b{draw()}, c{draw()};
  example::device_buffer<int> index{positions()};

 private:
  std::vector<float> draw() { return example::uniform(random, count, -1, 1); }

  std::vector<int> positions() {
    std::vector<int> all(count);
    for (int& i : all) i = static_cast<int>(random() % count);
    return all;
  }
};

inline float4* vectors_of(const example::device_buffer<float>& floats) {
  return reinterpret_cast<float4*>(floats.data());
}

}  // namespace small
