// The forms that check a range once: fl::tile, fl::thread_x and fl::required.
#include <algorithm>
#include <random>

#include "support/device.hpp"

namespace {

// A function of the program's own, which fl::tile must not take the place of.
template <int Rows, int Columns>
__device__ int tile(fl::tensor<const int, 2> x, long long i, long long j) {
  return x(i * Rows, j * Columns);
}

template <int Bound>
__global__ void number_threads(int* numbers) {
  const int t = fl::thread_x<Bound>();  // faults
  numbers[threadIdx.x] = t;
}

// The threads below the bound get their own numbers, and each of the others faults.
template <int Bound>
void check_thread_x(int block) {
  CAPTURE(Bound);
  CAPTURE(block);
  const device_buffer<int> got(std::vector<int>(block, -1));
  const auto faults = faults_of([&] { number_threads<Bound><<<1, block>>>(got.data()); });
  std::vector<int> expected = ramp<int>(std::min(block, Bound));
  expected.resize(block, -1);
  CHECK(got.to_host() == expected);
  REQUIRE(faults.size() == (block > Bound ? 1 : 0));
  if (block <= Bound) return;
  const fl::fault& f = faults.front();
  expect(f, kind::assertion, "", {}, {});
  CHECK(f.count == block - Bound);
  CHECK(f.message == "fl::thread_x needs a thread below its bound, with threadIdx.x = " +
                         std::to_string(f.thread[0]) + ", bound = " + std::to_string(Bound) +
                         ", blockDim.x = " + std::to_string(block));
}

struct tile_trial {
  int rows, columns, top, left, i, j;
};

// A thread that faults ends, and leaves its -1.
__global__ void read_tiles(const tile_trial* all, fl::ptr<const int> data, int* values) {
  const int n = blockIdx.x * blockDim.x + threadIdx.x;
  const tile_trial t = all[n];
  const fl::tensor<const int, 2, fl::offset32, fl::required> x(data, {t.rows, t.columns});
  values[n] = fl::tile<2, 3>(x, t.top, t.left)(t.i, t.j);
}

}  // namespace

TEST_CASE("a tile is a view of part of a view, a row or an array") {
  const device_buffer<int> data(ramp<int>(120));
  const auto p = bound(data, "p");
  run([=] __device__ {
    const fl::tensor<int, 3> x(p, {4, 5, opaque(6)});
    const auto block = fl::tile<2, 3, 4>(x, 2, opaque(2), 2U);
    DEVICE_CHECK(block(0, 0, 0) == 74 && block(1, 2, 3) == 119 && block[1][0][1] == 105);
    DEVICE_CHECK(block.size() == 24 && block.extent(2) == 4 && block.stride(0) == 30);
    DEVICE_CHECK(fl::tile<2, 2>(x, 3, 1, 1)(1, 1) == 104 && fl::tile<6>(x, 1, 4, 0)[5] == 59);
    DEVICE_CHECK(fl::tile<2, 2>(x[3], 1, 1)(1, 1) == 104 && fl::tile<2>(block, 1, 1, 1)[1] == 112);
    const fl::span<int> in_a_row = fl::tile<4>(x, 1, 4, 2);
    DEVICE_CHECK(in_a_row.subspan(1, 3)[2] == 59);
    DEVICE_CHECK(fl::load<int2>(block, 0, 1, 2).y == 83);

    const fl::strided<const int, 2, fl::offset32, fl::read_only> flipped(p + 119, {6, 5}, {-1, -6});
    DEVICE_CHECK(fl::tile<2, 2>(flipped, 4, 3)(1, 1) == 90);

    fl::array<int, 4, 4> own{};
    fl::tile<2, 2>(own, opaque(2), 1)(1, 0) = 7;
    DEVICE_CHECK(own[3][1] == 7 && fl::tile<4>(own[3], 0)[1] == 7);

    DEVICE_CHECK(tile<2, 3>(fl::tensor<int, 2>(p, {10, 12}), 1, 1) == 27);
  });
}

TEST_CASE("a tile that leaves its view faults where it is made" * if_checked()) {
  const device_buffer<int> data(ramp<int>(120));
  const fl::tensor<int, 3> x(data.data(), {4, 5, 6}, "x");

  fl::fault f = caught([=] __device__ { fl::tile<2, 4>(x, 1, 3, opaque(3)); });  // faults
  expect(f, kind::out_of_bounds, "x", {1, 3, 3}, {4, 5, 6});
  CHECK(f.dim == 2);
  CHECK(f.message == "The range is 4 elements from index 3, which is 1 too many.");

  f = caught([=] __device__ { fl::tile<2, 4>(x[1], opaque(4), 0); });  // faults
  CHECK(expect(f, kind::out_of_bounds, "x", {1, 4, 0}, {4, 5, 6}).dim == 1);
  f = caught([=] __device__ { fl::tile<2, 4>(x, opaque(4), 0, 0); });  // faults
  CHECK(expect(f, kind::out_of_bounds, "x", {4, 0, 0}, {4, 5, 6}).dim == 0);
  f = caught([=] __device__ { fl::tile<7>(x, 0, 0, opaque(0U)); });  // faults
  CHECK(expect(f, kind::out_of_bounds, "x", {0, 0, 0}, {4, 5, 6}).dim == 2);

  // This element is inside x, and outside the tile.
  f = caught([=] __device__ { fl::tile<2, 4>(x, 0, 0, 0)(1, opaque(4)) = 0; });  // faults
  expect(f, kind::out_of_bounds, "x", {1, 4}, {2, 4});
}

TEST_CASE("a tile of an absent view is legal until it is accessed") {
  const fl::tensor<int, 2> none(static_cast<int*>(nullptr), {4, 4}, "none");
  run([=] __device__ { DEVICE_CHECK(fl::tile<2, 2>(none, opaque(3), 1).size() == 4); });
  if (!checked) return;
  const fl::fault f = caught([=] __device__ { fl::tile<2, 2>(none, 1, 1)(0, 1) = 0; });  // faults
  expect(f, kind::absent, "none", {0, 1}, {2, 2});
}

TEST_CASE("a tile's element is read if and only if it and the tile are inside" * if_checked()) {
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed)
  const auto around = [&](int high) {
    const int extremes[] = {INT_MIN, INT_MIN + 2, INT_MAX - 2, INT_MAX - 1, INT_MAX, -1};
    return random() % 16 == 0 ? extremes[random() % 6] : static_cast<int>(random() % (high + 1));
  };
  std::vector<tile_trial> all(4096);
  std::vector<int> expected;
  for (tile_trial& t : all) {
    const auto size = [&] { return static_cast<int>(random() % 12); };
    t = {size(), size(), around(4), around(4), around(2), around(3)};
    const bool fits =
        t.top >= 0 && t.top + 2LL <= t.rows && t.left >= 0 && t.left + 3LL <= t.columns;
    const bool is_in_tile = t.i >= 0 && t.i < 2 && t.j >= 0 && t.j < 3;
    expected.push_back(fits && is_in_tile ? (t.top + t.i) * t.columns + t.left + t.j : -1);
  }
  REQUIRE(std::count(expected.begin(), expected.end(), -1) < 3700);

  const device_buffer<tile_trial> trials(all);
  const device_buffer<int> data(ramp<int>(121)), values(std::vector<int>(all.size(), -1));
  faults_of([&] { read_tiles<<<32, 128>>>(trials.data(), bound(data, "x"), values.data()); });
  CHECK(values.to_host() == expected);
}

TEST_CASE("thread_x is threadIdx.x under any bound") {
  check_thread_x<1>(1);
  check_thread_x<96>(96);
  check_thread_x<256>(256);
  check_thread_x<257>(257);
  check_thread_x<1000>(33);
  check_thread_x<1024>(1024);
}

TEST_CASE("a thread at or above its bound faults" * if_checked()) {
  check_thread_x<1>(2);
  check_thread_x<96>(97);
  check_thread_x<256>(512);
  check_thread_x<1000>(1024);
}

TEST_CASE("a block may have more threads than the bound, if they do not ask") {
  run(
      [] __device__ {
        if (threadIdx.x < 64) DEVICE_CHECK(fl::thread_x<64>() == static_cast<int>(threadIdx.x));
      },
      {1, {96, 2}});
}

TEST_CASE("a required view may be null only if it is empty") {
  const device_buffer<int> data(ramp<int>(12));
  const auto p = bound(data, "p");
  const auto null = fl::bind(static_cast<int*>(nullptr), 12, "null");
  using matrix = fl::tensor<int, 2, fl::required>;
  const fl::tensor<int, 2> present(p, {3, 4}), absent(null, {3, 4});
  run([=] __device__ {
    DEVICE_CHECK(matrix(p, {3, 4})(2, 3) == 11 && matrix(present)[1][1] == 5);
    DEVICE_CHECK(matrix(null, {3, opaque(0)})[2].empty());
  });
  if (!checked) return;

  fl::fault f = caught([=] __device__ { matrix(null, {3, 4}); });  // faults
  expect(f, kind::bad_binding, "null", {}, {3, 4});
  CHECK(contains(f.message, "Shape [3, 4] has null data, and the view is fl::required."));
  f = caught([=] __device__ { fl::span<int, fl::required>(null + 4, 1); });  // faults
  expect(f, kind::bad_binding, "null", {}, {1});
  f = caught([=] __device__ { fl::strided<int, 1, fl::required>(null, {3}, {4}); });  // faults
  expect(f, kind::bad_binding, "null", {}, {3});
  f = caught([=] __device__ { static_cast<void>(matrix(absent)); });  // faults
  expect(f, kind::bad_binding, "null", {}, {3, 4});
  f = thrown_by([] { matrix(static_cast<int*>(nullptr), {3, 4}, "raw"); });  // faults
  expect(f, kind::bad_binding, "raw", {}, {3, 4});

  // No part of an empty one has an element, though any range of an absent view is legal.
  const fl::span<int, fl::required> empty(null, 0);
  f = caught([=] __device__ { empty[opaque(0)] = 0; });  // faults
  expect(f, kind::absent, "null", {0}, {0});
  f = caught([=] __device__ { empty.subspan(0, opaque(1)); });  // faults
  expect(f, kind::out_of_bounds, "null", {0}, {0});
  f = caught([=] __device__ { fl::tile<1>(empty, opaque(0)); });  // faults
  expect(f, kind::out_of_bounds, "null", {0}, {0});
}
