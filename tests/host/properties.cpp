// Seeded random accesses on the host.
#include <numeric>

#include "support/shapes.hpp"
#include "support/trials.hpp"

TEST_CASE("an access throws if and only if it is bad, and otherwise reads the right element") {
  alignas(16) int data[trials::buffer_size];
  std::iota(std::begin(data), std::end(data), 0);
  const auto buffer = fl::bind(data, trials::buffer_size, "buffer");

  for (const trials::trial& t : trials::draw_many(40000, 1)) {
    std::optional<int> actual;
    try {
      actual = trials::read(t, buffer);
    } catch (const fl::error& e) {
      REQUIRE(e.faults().at(0).name == "buffer");
    }
    REQUIRE(actual.value_or(-1) == trials::model(t).value_or(-1));
  }
}

TEST_CASE("a shape is refused if and only if it is negative or too large" * if_checked()) {
  const char data = 0;
  for (const shapes::shape& s : shapes::draw_many(4000, 3)) {
    if (shapes::is_legal(s)) {
      REQUIRE_NOTHROW(shapes::make(s, &data));
    } else {
      const bool negative = *std::min_element(s.extents, s.extents + 5) < 0;
      const fl::fault f = thrown_by([&] { shapes::make(s, &data); });
      REQUIRE(contains(f.message, negative ? "a negative extent" : "is too large"));
    }
  }
}

TEST_CASE("a 128-bit index is compared whole" * if_checked()) {
  int data[4] = {0, 1, 2, 3};
  const fl::span<int> s(data, 4, "s");
  CHECK(s[trials::wide{3}] == 3);
  CHECK_THROWS_AS(s[(trials::wide{1} << 64) + 1], fl::error);
  CHECK_THROWS_AS(s.data()[-(trials::wide{1} << 64)] = 0, fl::error);
}
