// A row x[b] that is changed through a reference to its base is the view that it was given.
#include <numeric>
#include <utility>

#include "support/faults.hpp"

namespace {

struct alignas(8) two_ints {
  int first, second;
};

struct ramp {
  ramp() { std::iota(std::begin(data), std::end(data), 0); }
  alignas(16) int data[64];
};

// Out of line, as in another file, so that no test depends on what the compiler can see.
template <class View>
[[gnu::noinline]] void assign(View& target, const std::common_type_t<View>& value) {
  target = value;
}

void outside(const char* name, const numbers& index, const numbers& extents, const fl::fault& f) {
  expect(f, kind::out_of_bounds, name, index, extents);
}

// `row` has rank 2, and any shape at first.
template <class View, class Row>
void check_changed_matrix(Row row) {
  ramp other;
  assign<View>(row, fl::tensor<int, 2>(other.data + 8, {5, 6}, "y"));
  CHECK(row(4, 5) == 37);
  CHECK(row[4][5] == 37);
  CHECK(fl::load(row, 4, 5) == 37);
  CHECK(fl::load<two_ints>(row[4], 4).second == 37);
  CHECK(fl::checked_raw<16>(row, {2, 0}, {3, 6}) == other.data + 20);
  CHECK(fl::expect_range(row, 37, 37, 4, 5) == 37);
  CHECK(fl::expect_finite(row[1], 1) == 15);
  fl::store(two_ints{-1, -2}, row, 1, 2);
  CHECK(other.data[17] == -2);
  if (!checked) return;

  outside("y", {4, 6}, {5, 6}, thrown_by([&] { row(4, 6) = 0; }));            // faults
  outside("y", {4, 6}, {5, 6}, thrown_by([&] { row[4][6] = 0; }));            // faults
  outside("y", {5}, {5, 6}, thrown_by([&] { row[5]; }));                      // faults
  outside("y", {1, 6}, {5, 6}, thrown_by([&] { fl::store(0, row[1], 6); }));  // faults
  fl::fault f = thrown_by([&] { fl::check_tile(row, {3, 0}, {3, 2}); });      // faults
  CHECK(expect(f, kind::out_of_bounds, "y", {3, 0}, {5, 6}).dim == 0);
  CHECK(contains(f.message, "3 elements from index 3"));
  f = thrown_by([&] { fl::check_tile<16>(row[1], {1}, {2}); });  // faults
  CHECK(contains(expect(f, kind::misaligned, "y", {1, 1}, {5, 6}).message, "12 modulo 16"));
  f = thrown_by([&] { fl::expect_range(row[2], 0, 1, 3); });  // faults
  CHECK(expect(f, kind::bad_value, "y", {2, 3}, {5, 6}).value == whole(23));
}

}  // namespace

TEST_CASE("a changed row of any kind of view checks and accesses its new elements") {
  ramp memory;
  const fl::tensor<int, 3> x(memory.data, {2, 2, 4}, "x");
  check_changed_matrix<fl::tensor<int, 2>>(x[1]);
  check_changed_matrix<fl::strided<int, 2>>(fl::strided<int, 3>(x)[1]);
  check_changed_matrix<fl::tensor<int, 2, fl::offset32>>(fl::tensor<int, 3, fl::offset32>(x)[1]);
  check_changed_matrix<fl::tensor<int, 2>>(fl::tensor<int, 4>(memory.data, {2, 2, 2, 2})[1][1]);
  fl::array<int, 2, 2, 4> storage{};
  check_changed_matrix<fl::tensor<int, 2>>(storage[1]);
}

TEST_CASE("a row that has lost its front is shorter") {
  ramp memory;
  auto row = fl::tensor<int, 2>(memory.data, {2, 4}, "x")[1];
  assign<fl::span<int>>(row, row.subspan(2, 2));
  CHECK((row[0] == 6 && fl::load(row, 1) == 7 && *(row + 1) == 7));
  CHECK(fl::cast<two_ints>(row)[0].first == 6);
  if (!checked) return;
  outside("x", {2}, {2}, thrown_by([&] { row[2] = 0; }));                       // faults
  outside("x", {2}, {2}, thrown_by([&] { fl::cast<two_ints>(row)[1] = {}; }));  // faults
}

TEST_CASE("rows that are swapped as spans trade their elements") {
  fl::array<int, 2, 2> a{1, 2, 3, 4};
  auto first = a[0];
  auto second = a[1];
  std::swap<fl::span<int>>(first, second);
  CHECK((first[0] == 3 && second(1) == 2 && fl::load(first, 1) == 4));
}

TEST_CASE("a row gives its parent's record until any one thing in it changes" * if_checked()) {
  ramp memory;
  const fl::strided<int, 2> x(memory.data, {2, 4}, {4, 1}, "x");
  using line = fl::strided<int, 1>;
  const auto record_after = [&](const line& value) {
    auto row = x[1];
    assign<line>(row, value);
    return thrown_by([&] { row[4] = 0; });  // faults
  };
  outside("x", {1, 4}, {2, 4}, record_after(x[1]));
  outside("x", {4}, {4}, record_after(x[0]));
  outside("x", {4}, {3}, record_after(x[1].subview(0, 0, 3)));
  outside("y", {4}, {4}, record_after(line(memory.data + 4, {4}, {1}, "y")));
  expect(record_after({}), kind::absent, "", {4}, {0});

  const fl::strided<int, 2> wide(memory.data, {2, 4}, {8, 2}, "x");
  auto row = wide[0];
  assign<line>(row, line(wide.data(), {4}, {1}));
  outside("x", {4}, {4}, thrown_by([&] { row[4] = 0; }));  // faults
}
