// Random shapes whose sizes lie near 2^63 and 2^64, and a 128-bit model of which ones are too
// large.
#pragma once

#include <algorithm>
#include <random>

#include "support/faults.hpp"

namespace shapes {

enum class form : unsigned char { matrix, tensor, of_ints, broadcast, count };

struct shape {
  form how;
  std::int64_t extents[5];
};

// Makes the view, of bytes that it never touches.
FAULTLINE_HOST_DEVICE inline void make(const shape& s, const char* data) {
  const auto& [a, b, c, d, e] = s.extents;
  const auto i = [](std::int64_t extent) { return static_cast<int>(extent); };
  using tensor = fl::tensor<const char, 5>;
  if (s.how == form::matrix) fl::tensor<const char, 2>(data, {a, b}, "x");
  if (s.how == form::tensor) tensor(data, {a, b, c, d, e}, "x");
  if (s.how == form::of_ints) tensor(data, {i(a), i(b), i(c), i(d), i(e)}, "x");
  if (s.how == form::broadcast) {
    fl::strided<const char, 5>(data, {a, b, c, d, e}, {0, 0, 0, 0, 0}, "x");
  }
}

inline bool is_legal(const shape& s) {
  constexpr __int128_t too_large = __int128_t{1} << 63;
  __int128_t size = 1;
  for (const std::int64_t extent : s.extents) {
    if (extent < 0) return false;
    size = std::min(size * extent, too_large);
  }
  return size < too_large;
}

inline shape draw(std::mt19937_64& random) {
  shape s{static_cast<form>(random() % static_cast<int>(form::count)), {1, 1, 1, 1, 1}};
  const int rank = s.how == form::matrix ? 2 : 5;
  const int widest = s.how == form::of_ints ? 30 : 62;
  // Each bit doubles one extent. 200 of them overflow a float too.
  const int bits = random() % 8 == 0 ? 200 : 62 + static_cast<int>(random() % 4);
  for (int bit = 0; bit < bits; ++bit) {
    std::int64_t& extent = s.extents[random() % rank];
    if (extent >> widest == 0) extent *= 2;
  }
  s.extents[random() % rank] += static_cast<int>(random() % 3) - 1;
  if (random() % 8 == 0) s.extents[random() % rank] = 0;
  if (random() % 16 == 0) s.extents[random() % rank] *= -1;
  return s;
}

inline std::vector<shape> draw_many(std::size_t count, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<shape> all(count);
  for (shape& s : all) s = draw(random);
  const auto legal = static_cast<std::size_t>(std::count_if(all.begin(), all.end(), is_legal));
  REQUIRE((legal > count / 5 && legal < count * 4 / 5));
  return all;
}

}  // namespace shapes
