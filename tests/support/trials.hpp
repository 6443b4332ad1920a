// Random accesses through views and pointers, and a 128-bit model of which ones are bad. The host
// and the device run the same trials.
#pragma once

#include <limits>
#include <optional>
#include <random>

#include "support/faults.hpp"

namespace trials {

using wide = __int128_t;

inline constexpr int buffer_size = 512;  // Of ints, aligned to 16 bytes.

struct alignas(16) quad {
  int lanes[4];
};

enum class form : unsigned char { pointer, tensor, strided, narrow_strided, rows, subview, count };

struct trial {
  form how;
  bool four_wide;
  int index_type;
  std::int64_t start;  // Added to the pointer first.
  std::int64_t extents[3], strides[3], index[3];
  int dim;
  std::int64_t first, count;  // Of the subview.
};

// Calls `f` with a zero of the numbered integer type.
#ifdef __NVCC__
#pragma nv_exec_check_disable
#endif
template <class F>
FAULTLINE_HOST_DEVICE auto with_index_type(int number, F f) {
  switch (number) {
    case 0: return f(std::int8_t{});
    case 1: return f(std::uint8_t{});
    case 2: return f(std::int16_t{});
    case 3: return f(std::uint16_t{});
    case 4: return f(std::int32_t{});
    case 5: return f(std::uint32_t{});
    case 6: return f(std::int64_t{});
    default: return f(std::uint64_t{});
  }
}

// The value that a trial reads from a buffer that holds 0, 1, 2...
template <class I>
FAULTLINE_HOST_DEVICE int read_as(const trial& t, fl::ptr<const int> buffer) {
  const auto i = static_cast<I>(t.index[0]), j = static_cast<I>(t.index[1]);
  const auto k = static_cast<I>(t.index[2]);
  const auto read = [&](const auto& x, auto... index) {
    return t.four_wide ? fl::load<quad>(x, index...).lanes[0] : fl::load(x, index...);
  };
  const fl::ptr<const int> p = buffer + t.start;
  const auto& [a, b, c] = t.extents;
  if (t.how == form::pointer) return t.four_wide ? read(p, k) : p[k];
  if (t.how == form::tensor) return read(fl::tensor<const int, 3>(p, {a, b, c}), i, j, k);

  const fl::strided<const int, 3> x(p, {a, b, c}, {t.strides[0], t.strides[1], t.strides[2]});
  if (t.how == form::narrow_strided)
    return read(fl::strided<const int, 3, fl::offset32>(x), i, j, k);
  if (t.how == form::rows) return read(x[i][j], k);
  if (t.how == form::subview) return read(x.subview(t.dim, t.first, t.count), i, j, k);
  return t.four_wide ? read(x, i, j, k) : x(i, j, k);
}

FAULTLINE_HOST_DEVICE inline int read(const trial& t, fl::ptr<const int> buffer) {
  return with_index_type(t.index_type,
                         [&](auto zero) { return read_as<decltype(zero)>(t, buffer); });
}

// The element that an index names in a trial's view, or nothing if the view or the index is bad.
inline std::optional<wide> element_of_view(const trial& t, const wide (&index)[3], int width) {
  wide at = t.start, lowest = at, highest = at, size = 1;
  for (int d = 2; d >= 0; --d) {
    wide extent = t.extents[d];
    const wide stride = t.how == form::tensor ? size : t.strides[d];
    size *= extent;
    if (extent <= 0 || size > std::numeric_limits<std::int64_t>::max()) return std::nullopt;
    (stride < 0 ? lowest : highest) += (extent - 1) * stride;
    if (lowest < 0 || highest >= buffer_size) return std::nullopt;
    if (t.how == form::subview && d == t.dim) {
      if (t.first < 0 || t.count < 0 || wide{t.first} + t.count > extent) return std::nullopt;
      at += t.first * stride, extent = t.count;
    }
    const int covered = d == 2 ? width : 1;
    if (index[d] < 0 || index[d] + covered > extent || (covered > 1 && stride != 1))
      return std::nullopt;
    at += index[d] * stride;
  }
  return at;
}

// The element that a trial reads, or nothing if it must fault.
inline std::optional<int> model(const trial& t) {
  const int width = t.four_wide ? 4 : 1;
  wide index[3];
  for (int d = 0; d < 3; ++d) {
    index[d] = with_index_type(
        t.index_type, [&](auto zero) -> wide { return static_cast<decltype(zero)>(t.index[d]); });
  }
  // As on a raw pointer, size_t(-1) steps back.
  const wide at = t.how == form::pointer ? wide{t.start} + static_cast<std::int64_t>(index[2])
                                         : element_of_view(t, index, width).value_or(-1);
  if (at < 0 || at + width > buffer_size || at % width != 0) return std::nullopt;
  return static_cast<int>(at);
}

// Mostly small numbers near the edges, so that many trials are good, and some extremes.
inline trial draw(std::mt19937_64& random) {
  const auto between = [&](std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random() % (high - low + 1));
  };
  const auto usually = [&](std::int64_t low, std::int64_t high) {
    if (random() % 24 != 0) return between(low, high);
    if (random() % 2 == 0) return random() % 2 == 0 ? low - 1 : high + 1;
    const int powers[] = {7, 8, 15, 16, 31, 32, 61, 62, 63};
    const std::uint64_t extreme = (std::uint64_t{1} << powers[random() % 9]) + between(-1, 1);
    return static_cast<std::int64_t>(random() % 2 == 0 ? extreme : 0 - extreme);
  };
  trial t{};
  t.how = static_cast<form>(random() % static_cast<int>(form::count));
  t.four_wide = random() % 3 == 0;
  t.index_type = static_cast<int>(random() % 8);
  t.start = usually(0, buffer_size - 1);
  t.dim = static_cast<int>(random() % 3);
  t.first = usually(0, 2), t.count = usually(1, 4);
  for (int d = 0; d < 3; ++d) {
    t.extents[d] = usually(1, d == 2 ? 12 : 5);
    t.strides[d] = d == 2 && random() % 2 == 0 ? 1 : usually(-16, 16);
    t.index[d] = usually(0, t.extents[d] > 0 && t.extents[d] < 99 ? t.extents[d] - 1 : 3);
  }
  return t;
}

// A release build gets only the good trials.
inline std::vector<trial> draw_many(std::size_t count, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<trial> all;
  std::size_t good = 0;
  for (std::size_t n = 0; n < count; ++n) {
    const trial t = draw(random);
    good += model(t).has_value();
    if (checked || model(t)) all.push_back(t);
  }
  REQUIRE((good > count / 5 && good < count * 4 / 5));
  return all;
}

}  // namespace trials
