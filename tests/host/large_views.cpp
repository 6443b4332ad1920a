// Views whose sizes and indices lie near 2^31 and 2^32, where the checks change from 32 bits to 64.
// They are views of bytes that are never touched.
#include <random>

#include "support/faults.hpp"

namespace {

using wide = __int128_t;

const char first_byte = 0;

// Small, or next to a power of two.
std::int64_t draw(std::mt19937_64& random, std::initializer_list<int> powers) {
  const int power = powers.begin()[random() % powers.size()];
  return (std::int64_t{1} << power) + static_cast<int>(random() % 5) - 2;
}

template <class Body>
bool is_accepted(Body body) {
  try {
    body();
  } catch (const fl::error&) {
    return false;
  }
  return true;
}

}  // namespace

TEST_CASE("a view is accepted if and only if it fits in its pointer" * if_checked()) {
  std::mt19937_64 random(6);  // NOLINT(bugprone-random-generator-seed)
  int fitting = 0;
  for (int trial = 0; trial < 4000; ++trial) {
    const auto size = [&] { return draw(random, {1, 1, 1, 2, 15, 16, 30, 31, 32}); };
    const std::int64_t a = size(), b = size(), c = size(), pitch = size();
    const std::int64_t count = draw(random, {16, 31, 32, 33, 48}), moved = draw(random, {0, 2, 16});
    const auto p = fl::bind(&first_byte, count, "p") + moved;
    const auto fits = [&](wide elements, wide last, bool offset32) {
      return elements == 0 ||
             (moved >= 0 && moved + last < count && (!offset32 || last <= INT32_MAX));
    };
    CAPTURE(trial);

    const wide dense = wide{a} * b * c;
    fitting += dense != 0 && fits(dense, dense - 1, false) ? 1 : 0;
    REQUIRE(is_accepted([&] { fl::span<const char>(p, a); }) == fits(a, a - 1, false));
    REQUIRE(is_accepted([&] { fl::tensor<const char, 3>(p, {a, b, c}); }) ==
            fits(dense, dense - 1, false));
    REQUIRE(is_accepted([&] { fl::tensor<const char, 3, fl::offset32>(p, {a, b, c}); }) ==
            fits(dense, dense - 1, true));

    const wide last = wide{a - 1} * pitch + wide{b - 1} * c, both = wide{a} * b;
    const bool can_count = both <= INT64_MAX;
    REQUIRE(is_accepted([&] { fl::strided<const char, 2>(p, {a, b}, {pitch, c}); }) ==
            (can_count && fits(both, last, false)));
    REQUIRE(is_accepted([&] { fl::strided<const char, 2, fl::offset32>(p, {a, b}, {pitch, c}); }) ==
            (can_count && fits(both, last, true)));
  }
  CHECK((fitting > 400 && fitting < 3600));
}

TEST_CASE("an element or a tile of a large view is accepted if and only if it is inside" *
          if_checked()) {
  std::mt19937_64 random(7);  // NOLINT(bugprone-random-generator-seed)
  for (int trial = 0; trial < 4000; ++trial) {
    const std::int64_t extent = draw(random, {1, 2, 31, 32});
    const fl::span<const char> x(&first_byte, extent, "x");
    const std::int64_t drawn = draw(random, {0, 31, 32}) - static_cast<int>(random() % 3);
    const auto check_with = [&](auto i) {
      CAPTURE(trial);
      REQUIRE(is_accepted([&] { static_cast<void>(&x[i]); }) == (wide{i} >= 0 && wide{i} < extent));
      REQUIRE(is_accepted([&] { fl::tile<3>(x, i); }) == (wide{i} >= 0 && wide{i} + 3 <= extent));
    };
    check_with(drawn);
    check_with(static_cast<int>(drawn));
    check_with(static_cast<unsigned>(drawn));
  }
}
