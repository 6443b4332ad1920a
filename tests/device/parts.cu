// Constant extents, and the parts of a view: what each addresses, and how its faults lead back.
#include "support/device.hpp"

namespace {

using pages = fl::tensor<int, 3, fl::shape<fl::dynamic, 2, 8>>;
using pitched = fl::strided<int, 2, fl::unit_stride>;

template <class T>
__host__ __device__ T first_of(fl::span<const T> values) {
  return values[0];
}

template <class T>
__host__ __device__ void clear_first(fl::span<T> values) {
  values[0] = 0;
}

__device__ int last_of(fl::span<const int> row, int past) {
  return row[row.size() - 1 + past];  // faults
}

template <class Part, class Expected>
constexpr bool is = std::is_same_v<std::remove_const_t<Part>, Expected>;

void check_whole(const fl::fault& f, const numbers& extents, const numbers& start,
                 const numbers& index) {
  INFO(f);
  CHECK(f.whole_extents == extents);
  CHECK(f.part_start == start);
  CHECK(f.whole_index == index);
  CHECK(contains(source_at(f.formed_at), "// made"));
}

}  // namespace

TEST_CASE("each kind of part addresses the elements that it names") {
  const device_buffer<int> data(ramp<int>(64));
  const pages x(data.data(), {4, 2, 8}, "x");
  const pitched y(data.data(), {3, 8}, {16, 1}, "y");
  const fl::strided<int, 3, fl::offset32, fl::shape<4, fl::dynamic, 8>> z = x;
  run([=] __device__ {
    DEVICE_CHECK(x(3, 1, 7) == 63 && x[2][1][3] == 43 && z(3, 1, 7) == 63 && y(2, 3) == 35);
    DEVICE_CHECK(x.extent(2) == 8 && x.stride(0) == 16 && y.stride(1) == 1 && z.size() == 64);
    DEVICE_CHECK(x.slice(1, 3)(1, 0, 2) == 34 && x.slice(1, 3).extent(0) == 2);
    DEVICE_CHECK(y.slice(1, 3)(0, 2) == 18 && z.slice(3, 4)(0, 1, 0) == 56);
    DEVICE_CHECK(x.slice(9, 9).empty() && !x.empty() && pages{}.empty());
    DEVICE_CHECK(x.reshape({8, 8})(5, 1) == 41 && x[1].reshape({16})[9] == 25);
    DEVICE_CHECK(y[2].reshape({2, 4})(1, 1) == 37 && z.reshape({64})[63] == 63);
    DEVICE_CHECK(x.transpose(0, 2)(7, 1, 2) == 47 && y.transpose(1, 0)(3, 2) == 35);
    DEVICE_CHECK(x.transpose(1, 1)(1, 0, 2) == 18 && x.subview(2, 4, 2)(1, 1, 1) == 29);
    DEVICE_CHECK(fl::vectors<int4>(x)(3, 1, 1).w == 63 && fl::vectors<int4>(x).extent(2) == 2);
    DEVICE_CHECK(fl::vectors<int4>(y)(2, 1).x == 36 && fl::vectors<int2>(x[1][1])[3].y == 31);
    DEVICE_CHECK(fl::cast<int4>(y[1])[1].x == 20 && fl::tile<4>(y, 1, 2)[3] == 21);
    DEVICE_CHECK(first_of(x.reshape({8, 8})[3]) == 24 && first_of(y[2]) == 32);

    int sum = 0;
    for (const int value : x[1][0].slice(1, 4)) sum += value;
    DEVICE_CHECK(sum == 17 + 18 + 19);
    alignas(8) fl::array<int, 2, 2> local{1, 2, 3, 4};
    fl::vectors<int2>(local)(1, 0) = {7, 8};
    clear_first(fl::view(local)[0]);
    DEVICE_CHECK(local[1][1] == 8 && local[0][0] == 0);
  });
}

TEST_CASE("a part keeps the constants that still hold") {
  const pages x{};
  const pitched y{};
  static_assert(is<decltype(x.slice(0, 0)), pages>);
  static_assert(is<decltype(y.slice(0, 0)), pitched>);
  static_assert(is<decltype(y.subview(1, 0, 0)), pitched>);
  static_assert(is<decltype(y.transpose(0, 1)), fl::strided<int, 2>>);
  static_assert(is<decltype(x.reshape({0, 1})), fl::tensor<int, 2>>);
  static_assert(
      is<decltype(fl::vectors<int4>(x)), fl::tensor<int4, 3, fl::shape<fl::dynamic, 2, 2>>>);
  static_assert(std::is_base_of_v<fl::tensor<int, 2, fl::shape<2, 8>>, decltype(x[0])>);
  static_assert(std::is_base_of_v<fl::span<int>, decltype(y[0])>);
  static_assert(std::is_trivially_copyable_v<pages> && std::is_trivially_copyable_v<pitched>);
  CHECK((x.reshape({0, 3}).empty() && fl::vectors<int4>(y).empty() && y.transpose(0, 1).empty()));
}

TEST_CASE("the host refuses a view that differs from its constants, in every build") {
  int data[64] = {};
  fl::fault f = thrown_by([&] { pages(data, {2, 4, 8}, "x"); });  // faults
  CHECK(expect(f, kind::bad_binding, "x", {}, {2, 4, 8}).dim == 1);
  CHECK(contains(f.message, "whose dim 1 is 2"));
  f = thrown_by([&] { pitched(data, {2, 4}, {1, 2}, "y"); });  // faults
  CHECK(contains(expect(f, kind::bad_binding, "y", {}, {2, 4}).message, "fl::unit_stride"));
  const fl::tensor<int, 3> plain(data, {4, 2, 4});
  CHECK(thrown_by([&] { pages{plain}; }).dim == 2);

  // No access uses these.
  CHECK(pitched(data, {4, 1}, {2, 9}).size() == 4);
  CHECK(pitched(data, {0, 4}, {2, 9}).empty());
  CHECK(pages(nullptr, {0, 0, 0}).empty());
}

TEST_CASE("a kernel refuses such a view too, and checks a constant extent" * if_checked()) {
  const device_buffer<int> data(64);
  const auto p = bound(data, "p");
  fl::fault f = caught([=] __device__ { pages(p, {4, 2, opaque(4)})(0, 0, 0) = 1; });  // faults
  CHECK(expect(f, kind::bad_binding, "p", {}, {4, 2, 4}).dim == 2);
  const pages x(p, {4, 2, 8});
  f = caught([=] __device__ { x(0, opaque(2), 0) = 1; });  // faults
  expect(f, kind::out_of_bounds, "p", {0, 2, 0}, {4, 2, 8});
  using fixed = fl::span<int, fl::shape<4>, fl::required>;
  expect(caught([] __device__ { fixed{}[opaque(1)] = 1; }), kind::absent, "", {1}, {4});  // faults
}

TEST_CASE("a fault in a slice has its line and its place in the whole" * if_checked()) {
  const device_buffer<int> data(64);
  const fl::tensor<int, 2> q(data.data(), {16, 4}, "q");
  fl::fault f = caught([=] __device__ {
    const auto sequence = q.slice(opaque(6), 9);  // made
    sequence(3, 1) = 1;                           // faults
  });
  check_whole(expect(f, kind::out_of_bounds, "q", {3, 1}, {3, 4}), {16, 4}, {6, 0}, {9, 1});
  CHECK(
      contains(fl::to_string(f), "whole [9, 1] of shape [16, 4], where the part starts at [6, 0]"));

  const auto from_host = q.slice(2, 12);
  f = caught([=] __device__ {
    const auto inner = from_host.slice(3, 6).subview(1, 1, 2);  // made
    inner[1][2] = 1;                                            // faults
  });
  check_whole(expect(f, kind::out_of_bounds, "q", {1, 2}, {3, 2}), {16, 4}, {5, 1}, {6, 3});

  f = caught([=] __device__ {
    q(0, 0) = last_of(q[5], 1);  // made
  });
  check_whole(expect(f, kind::out_of_bounds, "q", {4}, {4}), {16, 4}, {5, 0}, {5, 4});

  const auto tile = fl::tile<2, 2>(q, 4, 2);  // made
  f = thrown_by([&] { tile(2, 0) = 1; });     // faults
  check_whole(f, {16, 4}, {4, 2}, {6, 2});
}

TEST_CASE("so has one in vectors, a reshape, a transpose or a cast" * if_checked()) {
  const device_buffer<int> data(128);
  const fl::tensor<int, 3> kv(data.data(), {4, 4, 8}, "kv");
  fl::fault f = caught([=] __device__ {
    const auto vectors = fl::vectors<int4>(kv[1]).slice(2, 4);  // made
    vectors(1, 2) = {};                                         // faults
  });
  check_whole(expect(f, kind::out_of_bounds, "kv", {1, 2}, {2, 2}), {4, 4, 8}, {1, 2, 0},
              {1, 3, 8});
  CHECK(f.element_type == "int4");

  f = caught([=] __device__ {
    const auto square = kv[3][1].reshape({2, 4}).transpose(0, 1).slice(1, 3);  // made
    square(0, 2) = 1;                                                          // faults
  });
  check_whole(expect(f, kind::out_of_bounds, "kv", {0, 2}, {2, 2}), {4, 4, 8}, {3, 1, 0}, {});

  f = caught([=] __device__ {
    const auto row = fl::cast<int4>(kv[1][2]);  // made
    row[2] = {};                                // faults
  });
  check_whole(expect(f, kind::out_of_bounds, "kv", {8}, {8}), {4, 4, 8}, {1, 2, 0}, {});
  f = caught([=] __device__ { fl::cast<int4>(kv[1][2])[2] = {}; });
  CHECK(f.whole_extents == numbers{4, 4, 8});
  CHECK(f.part_start == numbers{1, 2, 0});

  f = caught([=] __device__ { kv.slice(2, 4)(0, 5, 2) = 1; });
  CHECK(contains(f.hint, "aliases element [1, 1, 2] of the part,"));
  f = caught([=] __device__ { kv[2](5, 2) = 1; });
  CHECK(contains(f.hint, "aliases element [3, 1, 2],"));
}

TEST_CASE("a whole that is too large to record still leaves the part's line" * if_checked()) {
  int data[2] = {};
  const auto deep = fl::tensor<int, 6>(data, {2, 1, 1, 1, 1, 1}).slice(1, 2);  // made
  check_whole(thrown_by([&] { deep[1]; }), {}, {}, {});
  const auto wide = fl::strided<const int, 1>(data, {1LL << 32}, {0}).slice(1, 2);  // made
  check_whole(thrown_by([&] { wide[1]; }), {}, {}, {});
}

TEST_CASE("a bad range is shown as a range" * if_checked()) {
  const device_buffer<int> data(64);
  const fl::tensor<int, 2> q(data.data(), {16, 4}, "q");
  fl::fault f = caught([=] __device__ { q.slice(12, opaque(0))(0, 0) = 1; });  // faults
  CHECK(expect(f, kind::out_of_bounds, "q", {12, 0}, {16, 4}).length == -12);
  CHECK(contains(fl::to_string(f), "dim 0: a range of -12 elements\n"));
  CHECK(contains(f.message, "from 12 to 0"));
  CHECK(!contains(fl::to_string(f), "[12, 0]"));
  f = caught([=] __device__ { q.slice(12, opaque(17))(0, 0) = 1; });  // faults
  CHECK(contains(fl::to_string(f), "dim 0: indices 12 to 16, extent 16\n"));
  CHECK(contains(fl::to_string(f), "index [12 to 16, 0] of shape [16, 4]"));
}

TEST_CASE("a reshape, a transpose and vectors each refuse what they cannot do" * if_checked()) {
  const device_buffer<int> data(64);
  const fl::tensor<int, 2> x(data.data(), {4, 6}, "x");
  const auto says = [](const fl::fault& f, kind what, const numbers& extents, const char* text) {
    CHECK(contains(expect(f, what, "x", {}, extents).message, text));
  };
  fl::fault f = caught([=] __device__ { x.reshape({5, opaque(5)}); });  // faults
  says(f, kind::bad_binding, {4, 6}, "cannot be reshaped to [5, 5]");
  f = thrown_by([&] { x.reshape({-4, -6}); });  // faults
  says(f, kind::bad_binding, {4, 6}, "to [-4, -6]");
  f = thrown_by([&] { x.reshape({(1LL << 62) + 6, 4}); });  // faults
  says(f, kind::bad_binding, {4, 6}, "the same product");
  f = caught([=] __device__ { x.transpose(0, 1).reshape({24}); });  // faults
  says(f, kind::bad_binding, {6, 4}, "is not contiguous");
  f = caught([=] __device__ { x.transpose(0, opaque(2)); });  // faults
  says(f, kind::out_of_bounds, {4, 6}, "no dimension 2");
  f = caught([=] __device__ { fl::vectors<int4>(x); });  // faults
  says(f, kind::bad_binding, {4, 6}, "not a whole number of vectors of 4");
  f = caught([=] __device__ { fl::vectors<int4>(x.subview(1, 0, 4)); });  // faults
  says(f, kind::bad_binding, {4, 4}, "a stride in dim 0");
  f = caught([=] __device__ { fl::vectors<int4>(x.transpose(0, 1)); });  // faults
  says(f, kind::bad_binding, {6, 4}, "does not end in a stride of 1");
  f = caught([=] __device__ { fl::vectors<int4>(x[1].slice(0, 4)); });  // faults
  says(f, kind::misaligned, {4}, "8 modulo 16");
  run([=] __device__ { fl::vectors<int4>(x.slice(2, 3).subview(1, 0, 4))(0, 0) = {}; });
}

TEST_CASE("a loop over an absent span faults at its own line" * if_checked()) {
  const fl::span<int> none(nullptr, 3, "none");
  const fl::fault f = caught([=] __device__ {
    for (int& value : none) value = 1;  // faults
  });
  expect(f, kind::absent, "none", {0}, {3});
}

TEST_CASE("a pointer into a part of an absent view counts from that part" * if_checked()) {
  const fl::tensor<int, 3> none(nullptr, {6, 4, 16}, "none");
  const auto is_at = [](const fl::fault& f, std::int64_t index) {
    expect(f, kind::absent, "none", {index}, {16});
  };
  is_at(caught([=] __device__ { *none[3][2].begin() = 1; }), 0);                       // faults
  is_at(caught([=] __device__ { fl::cast<int4>(none[3][2])[1] = {}; }), 4);            // faults
  is_at(caught([=] __device__ { fl::cast<char>(none[3][2] + 1)[8] = 1; }), 3);         // faults
  is_at(thrown_by([&] { fl::cast<int>(fl::cast<void>(none[3][2] + 5))[2] = 1; }), 7);  // faults
}
