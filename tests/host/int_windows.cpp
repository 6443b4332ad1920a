// The 32-bit test of p[i] gives the same answer as the 64-bit one. Only a kernel uses it, and
// tests/device/int_indices.cu tries it there.
#include <faultline/detail/pointer/int_window.hpp>

#include "support/faults.hpp"
#include "support/reaches.hpp"

TEST_CASE("a window excludes exactly the ints that lead outside the buffer") {
  using fl::detail::int_window;
  const std::vector<reaches::reach> all = reaches::draw_many(500000, 7, INT64_MAX);
  std::size_t inside = 0;
  for (reaches::reach r : all) {
    inside += r.is_inside();
    for (const int index : {r.index, INT_MIN, 0, INT_MAX}) {
      r.index = index;
      if (int_window::of(r.position, r.size).excludes(index) == r.is_inside() ||
          int_window::after_move(r.position, r.size).excludes(index) == r.is_inside()) {
        FAIL("size " << r.size << ", position " << r.position << ", index " << index);
      }
    }
  }
  CHECK(inside > all.size() / 10);
  CHECK(inside < all.size() * 9 / 10);
}

TEST_CASE("a window of zeros is empty") {
  for (const int i : {INT_MIN, -1, 0, 1, INT_MAX}) CHECK(fl::detail::int_window{}.excludes(i));
}
