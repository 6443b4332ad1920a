// Seeded pointers and int indices, around each edge of the 32-bit test of p[i].
#pragma once

#include <climits>
#include <cstdint>
#include <random>
#include <vector>

namespace reaches {

// The subscript `index`, on a pointer that is `position` elements into a buffer of `size`.
struct reach {
  std::int64_t size, position;
  int index;

  bool is_inside() const {
    const std::uint64_t at =
        static_cast<std::uint64_t>(position) + static_cast<std::uint64_t>(index);
    return at < static_cast<std::uint64_t>(size);
  }
};

// Sizes are from 0 to `max_size`. The arithmetic is unsigned, so that it may wrap.
inline std::vector<reach> draw_many(std::size_t count, unsigned seed, std::int64_t max_size) {
  std::mt19937_64 random(seed);
  const auto nudged = [&](std::uint64_t n) { return n + random() % 5 - 2; };
  const auto any_magnitude = [&] {
    const std::uint64_t bits = random();
    return bits >> random() % 64;
  };
  const auto edge = [&] {
    const std::uint64_t edges[] = {0, 1ULL << 31, 1ULL << 32, 1ULL << 63, any_magnitude()};
    const std::uint64_t n = nudged(edges[random() % 5]);
    return random() % 2 == 0 ? n : 0 - n;
  };
  std::vector<reach> all;
  while (all.size() < count) {
    const std::uint64_t size = edge();
    if (size > static_cast<std::uint64_t>(max_size)) continue;
    const std::uint64_t from = random() % 2 == 0 ? 0 : size;
    const std::uint64_t position = from + edge();
    const std::uint64_t indices[] = {edge(), nudged(0 - position), nudged(size - position)};
    all.push_back({static_cast<std::int64_t>(size), static_cast<std::int64_t>(position),
                   static_cast<int>(indices[random() % 3])});
  }
  return all;
}

}  // namespace reaches
