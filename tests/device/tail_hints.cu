// The hint at a missing guard, whichever thread past the end is the one that is recorded.
#include <set>

#include "emulator/control.hpp"
#include "support/device.hpp"

namespace {

__device__ int along(int axis) {
  if (axis == 0) return blockIdx.x * blockDim.x + threadIdx.x;
  return axis == 1 ? blockIdx.y * blockDim.y + threadIdx.y : blockIdx.z * blockDim.z + threadIdx.z;
}

// `size` along one axis, and 1 along the others.
dim3 only(int axis, unsigned size) {
  return {axis == 0 ? size : 1, axis == 1 ? size : 1, axis == 2 ? size : 1};
}

bool hints_at_guard(const fl::fault& f) { return contains(f.hint, "guard"); }

template <class Body>
__global__ void one_thread(Body body, unsigned chosen) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  if (block * blockDim.x * blockDim.y * blockDim.z + thread == chosen) body();
}

// Runs `body` under many schedules, and then once for each thread by itself, so that every thread
// that faults is recorded.
template <class Body>
std::vector<fl::fault> every_record(Body body, launch_shape shape) {
  std::vector<fl::fault> records;
  for (unsigned seed = 0; seed < 20; ++seed) {
    emulator::set_seed(seed);
    records.push_back(caught(body, shape));
  }
  const auto& [grid, block, bytes] = shape;
  const unsigned threads = grid.x * grid.y * grid.z * block.x * block.y * block.z;
  for (unsigned chosen = 0; chosen < threads; ++chosen) {
    const auto faults = faults_of([&] { one_thread<<<shape.grid, shape.block>>>(body, chosen); });
    records.insert(records.end(), faults.begin(), faults.end());
  }
  return records;
}

template <class Body>
void check_tail(Body body, launch_shape shape) {
  std::set<numbers> indices;
  for (const fl::fault& f : every_record(body, shape)) {
    CHECK_MESSAGE(hints_at_guard(f), fl::to_string(f));
    indices.insert(f.index);
  }
  CHECK(indices.size() > 1);
}

template <class Body>
void check_wild(Body body, launch_shape shape) {
  for (const fl::fault& f : every_record(body, shape)) {
    CHECK_MESSAGE(!hints_at_guard(f), fl::to_string(f));
  }
}

}  // namespace

TEST_CASE("a pointer's tail, along each axis" * if_checked()) {
  const device_buffer<int> data(40);
  const auto p = bound(data, "p");
  for (const int axis : {0, 1, 2}) {
    const auto body = [=] __device__ { p[along(axis)] = 0; };
    check_tail(body, {1, only(axis, 64)});
    check_tail(body, {only(axis, 5), only(axis, 16)});  // With whole blocks to spare.
  }
  check_tail([=] __device__ { p[along(0)] = 0; }, {1, 256});
}

TEST_CASE("the tail of each dimension of a view, along each axis" * if_checked()) {
  const device_buffer<int> data(8 * 8 * 8);
  for (const int dim : {0, 1, 2}) {
    const fl::tensor<int, 3> x(data.data(), {dim == 0 ? 5 : 8, dim == 1 ? 5 : 8, dim == 2 ? 5 : 8});
    for (const int turn : {0, 1, 2}) {
      check_tail(
          [=] __device__ { x(along(turn), along((turn + 1) % 3), along((turn + 2) % 3)) = 0; },
          {{2, 2, 2}, {4, 4, 4}});
    }
  }
}

TEST_CASE("the tail of each dimension of a flattened index" * if_checked()) {
  const device_buffer<int> data(8 * 8 * 8);
  for (const int axis : {0, 1, 2}) {
    const int width = axis == 0 ? 5 : 8, height = axis == 1 ? 5 : 8, depth = axis == 2 ? 5 : 8;
    const auto p = fl::bind(data.data(), width * height * depth, "p");
    check_tail([=] __device__ { p[(along(2) * height + along(1)) * width + along(0)] = 0; },
               {{2, 2, 2}, {4, 4, 4}});
  }
  const auto p = fl::bind(data.data(), 19 * 21, "p");
  check_tail([=] __device__ { p[along(1) * 21 + along(0)] = 0; }, {{2, 2}, {16, 16}});
  check_tail([=] __device__ { p[along(0) * 21 + along(1)] = 0; }, {{2, 2}, {16, 16}});
  check_tail([=] __device__ { p[blockIdx.x * 21 + threadIdx.x] = 0; }, {19, 32});
}

TEST_CASE("tails of vectors, rows, warps, tiles and loops" * if_checked()) {
  const device_buffer<float> data(30 * 33);
  const auto p = fl::bind(data.data(), 150, "p");
  const auto rows = bound(data, "rows");
  const fl::tensor<float, 2> x(data.data(), {5, 100}, "x");
  check_tail([=] __device__ { fl::cast<float4>(p)[along(0)] = {}; }, {1, 64});
  check_tail([=] __device__ { fl::store(float2{}, p, 2 * along(0)); }, {2, 64});
  check_tail(
      [=] __device__ {
        for (int k = 0; k < 4; ++k) p[4 * along(0) + k] = 0;
      },
      {1, 64});
  check_tail(
      [=] __device__ {
        for (int k = 0; k < 33; ++k) rows[33 * along(0) + k] = 0;
      },
      {1, 64});
  check_tail(
      [=] __device__ {
        for (int i = threadIdx.x; i < 192; i += 64) p[i] = 0;
      },
      {1, 64});
  check_tail([=] __device__ { (p + 7)[along(0)] = 0; }, {3, 64});
  check_tail([=] __device__ { x(along(0) / 32, threadIdx.x % 32) = 0; }, {2, 128});
  check_tail([=] __device__ { x(0, 64 * blockIdx.x + 4 * (threadIdx.x / 16)) = 0; }, {2, 256});
}

TEST_CASE("tails with an offset, in blocks that are larger than what is left" * if_checked()) {
  const device_buffer<int> data(148);
  const auto p = bound(data, "p");
  const auto few = fl::limit(p, 23);
  for (const int axis : {0, 1, 2}) {
    check_tail([=] __device__ { few[along(axis) + 1] = 0; }, {1, only(axis, 64)});
  }
  check_tail(
      [=] __device__ {
        for (int k = 0; k < 4; ++k) (p + 100)[4 * along(0) + k] = 0;
      },
      {1, 64});
}

TEST_CASE("a wild index gets no such hint" * if_checked()) {
  const device_buffer<int> data(1000);
  const auto p = bound(data, "p");
  const fl::tensor<int, 2> x(data.data(), {25, 40}, "x");
  for (const std::int64_t wild :
       {-7LL, 4093LL, 123456LL, 1000000LL, 1LL << 20, 1LL << 40, 1LL << 62}) {
    CAPTURE(wild);
    check_wild([=] __device__ { p[wild] = 0; }, {2, 128});
    check_wild([=] __device__ { p[wild] = 0; }, {{2, 2, 2}, {4, 4, 2}});
    check_wild([=] __device__ { x(wild, 0) = 0; }, {{2, 2}, {8, 8}});
  }
  check_wild([=] __device__ { p[70001 + along(0)] = 0; }, {2, 128});
  check_wild([=] __device__ { p[1003] = 0; }, {1, 1});
}

TEST_CASE("a range gets the hint only if it is numbered by its thread or its block" *
          if_checked()) {
  const device_buffer<int> data(100);
  const fl::span<int> x(data.data(), 100, "x");
  check_tail([=] __device__ { x.slice(48 * blockIdx.x, 48 * blockIdx.x + 48); }, {4, 8});
  check_tail([=] __device__ { fl::tile<8>(x, 8 * along(0)); }, {1, 32});
  check_wild([=] __device__ { x.slice(0, opaque(128)); }, {4, 32});
  check_wild([=] __device__ { x.slice(70, opaque(110)); }, {4, 32});
  check_wild([=] __device__ { x.slice(3, opaque(101)); }, {2, 4});
  check_wild([=] __device__ { x.slice(5, 5)[opaque(0)] = 0; }, {4, 32});
}

TEST_CASE("a hint fits the launch and the array" * if_checked()) {
  const device_buffer<int> data(148);
  const auto p = bound(data, "p");
  const auto body = [=] __device__ { p[along(0) + 100] = 0; };
  for (const fl::fault& f : every_record(body, {1, 64})) CHECK(!contains(f.hint, "last block"));
  CHECK(caught([=] __device__ { fl::limit(p, 1)[1] = 0; }, {1, 1}).hint.empty());
  check_wild(
      [=] __device__ {
        fl::array<int, 64> own{};
        if (threadIdx.x == 60) p[0] = own[threadIdx.x + 10];
      },
      {2, 64});
}
