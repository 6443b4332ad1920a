// Copies under their raw names check their whole range. CUDA's headers come after the library's
// here, so libcu++'s are called with no cuda::. They come before it in pipeline_copies.cu.
#include "support/device.hpp"

// clang-format off
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda_pipeline.h>
// clang-format on

namespace cg = cooperative_groups;

namespace {

using aligned_16 = cuda::aligned_size_t<16>;
using block_barrier = cuda::barrier<cuda::thread_scope_block>;

// Each copies `count` floats, and waits for them. `alignment` is what the call needs, in bytes.

struct by_pipeline {
  static constexpr int alignment = 16;
  template <class To, class From>
  static __device__ void copy(To&& to, From&& from, int count) {
    auto pipeline = cuda::make_pipeline();
    pipeline.producer_acquire();
    memcpy_async(to, from, aligned_16(4 * count), pipeline);  // faults
    pipeline.producer_commit();
    pipeline.consumer_wait();
  }
};

struct by_group_and_pipeline {
  static constexpr int alignment = 4;
  template <class To, class From>
  static __device__ void copy(To&& to, From&& from, int count) {
    auto pipeline = cuda::make_pipeline();
    pipeline.producer_acquire();
    memcpy_async(cg::this_thread(), to, from, 4 * count, pipeline);  // faults
    pipeline.producer_commit();
    pipeline.consumer_wait();
  }
};

__device__ block_barrier& new_barrier() {
  alignas(block_barrier) __shared__ char storage[sizeof(block_barrier)];
  auto* const barrier = reinterpret_cast<block_barrier*>(storage);
  init(barrier, 1);
  return *barrier;
}

struct by_barrier {
  static constexpr int alignment = 4;
  template <class To, class From>
  static __device__ void copy(To&& to, From&& from, int count) {
    block_barrier& done = new_barrier();
    memcpy_async(to, from, sizeof(float) * count, done);  // faults
    done.arrive_and_wait();
  }
};

struct by_group_and_barrier {
  static constexpr int alignment = 16;
  template <class To, class From>
  static __device__ void copy(To&& to, From&& from, int count) {
    block_barrier& done = new_barrier();
    memcpy_async(cg::this_thread_block(), to, from, aligned_16(4 * count), done);  // faults
    done.arrive_and_wait();
  }
};

struct by_group_in_bytes {
  static constexpr int alignment = 16;
  template <class To, class From>
  static __device__ void copy(To&& to, From&& from, int count) {
    cg::memcpy_async(cg::this_thread_block(), to, from, aligned_16(4 * count));  // faults
    cg::wait(cg::this_thread_block());
  }
};

struct by_group_in_elements {
  static constexpr int alignment = 4;
  template <class To, class From>
  static __device__ void copy(To&& to, From&& from, int count) {
    cg::memcpy_async(cg::this_thread_block(), to, 1000, from, fl::i32{count});  // faults
    cg::wait(cg::this_thread_block());
  }
};

struct by_unqualified_name {
  static constexpr int alignment = 4;
  template <class To, class From>
  static __device__ void copy(To&& to, From&& from, int count) {
    memcpy_async(cg::this_thread_block(), to, from, 4 * count);  // faults
    cg::wait(cg::this_thread_block());
  }
};

struct by_primitive {
  static constexpr int alignment = 16;
  template <class To, class From>
  static __device__ void copy(To&& to, From&& from, int count) {
    if (count != 0) __pipeline_memcpy_async(to, from, 4 * count);  // faults
    __pipeline_commit();
    __pipeline_wait_prior(0);
  }
};

struct by_memcpy {
  static constexpr int alignment = 1;
  template <class To, class From>
  static __device__ void copy(To&& to, From&& from, int count) {
    memcpy(to, from, count * sizeof(float));  // faults
  }
};

// Copies x[from...] to tile[to...], of which only `room` elements are bound.
template <class Form>
__global__ void stage(fl::ptr<const float> x, int from, int to, int count, int room,
                      fl::ptr<float> out) {
  alignas(16) __shared__ float tile[8];
  for (float& element : tile) element = -1;
  Form::copy(fl::bind(+tile, room, "tile") + to, x + from, count);
  for (int i = 0; i < 8; ++i) out[i] = tile[i];
}

// Copies x[0...3] through each kind of operand in turn.
template <class Form>
__global__ void relay(const float* raw, fl::ptr<float> x, fl::ptr<float> out) {
  alignas(16) __shared__ fl::array<float, 4> array;
  alignas(16) __shared__ fl::array<float, 2, 4> rows;
  alignas(16) __shared__ float plain[3][4];
  Form::copy(array, raw, 4);
  Form::copy(rows[1], x, 4);
  Form::copy(plain[0], x, 4);
  Form::copy(fl::view(plain[1], "plain"), raw, 4);
  Form::copy(plain[2], raw, 4);
  for (int i = 0; i < 4; ++i) out[i] = array[i] + rows[1][i] + plain[0][i] + plain[1][i];
  for (int i = 0; i < 4; ++i) out[4 + i] = plain[2][i];
}

template <class Form>
__global__ void overfill(const float* raw) {
  alignas(16) __shared__ fl::array<float, 3> array;
  Form::copy(array, raw, 4);
}

}  // namespace

TEST_CASE_TEMPLATE("a copy checks both of its ranges", Form, by_pipeline, by_group_and_pipeline,
                   by_barrier, by_group_and_barrier, by_group_in_bytes, by_group_in_elements,
                   by_unqualified_name, by_primitive, by_memcpy) {
  const device_buffer<float> data(ramp<float>(16));
  const device_buffer<float> result(ramp<float>(8));
  const auto out = bound(result, "out");
  const auto copy = [&](int size, int from, int to, int count, int room) {
    return [=, x = fl::bind(data.data(), size, "x")] {
      stage<Form><<<1, 1>>>(x, from, to, count, room, out);
    };
  };

  CHECK(faults_of(copy(12, 8, 4, 4, 8)).empty());
  CHECK(result.to_host() == std::vector<float>{-1, -1, -1, -1, 8, 9, 10, 11});
  CHECK(faults_of(copy(12, 400, -400, 0, 8)).empty());
  CHECK(result.to_host() == std::vector<float>(8, -1));
  CHECK(faults_of([&] { relay<Form><<<1, 1>>>(data.data(), bound(data, "x"), out); }).empty());
  CHECK(result.to_host() == std::vector<float>{0, 4, 8, 12, 0, 1, 2, 3});
  if (Form::alignment < 16) {
    CHECK(faults_of(copy(12, 9, 1, 3, 4)).empty());
    CHECK(result.to_host() == std::vector<float>{-1, 9, 10, 11, -1, -1, -1, -1});
  }
  if (!checked) return;

  fl::fault f = expect(fault_of(copy(11, 8, 4, 4, 8)), kind::out_of_bounds, "x", {8}, {11});
  CHECK(f.access == fl::access_kind::read);
  CHECK(f.width == 16);
  f = expect(fault_of(copy(12, 8, 4, 4, 7)), kind::out_of_bounds, "tile", {4}, {7});
  CHECK(f.access == fl::access_kind::write);
  expect(fault_of(copy(12, -4, 0, 4, 8)), kind::out_of_bounds, "x", {-4}, {12});
  expect(fault_of([&] { overfill<Form><<<1, 1>>>(data.data()); }), kind::out_of_bounds, "", {0},
         {3});
  if (Form::alignment == 16) {
    CHECK(expect(fault_of(copy(12, 2, 0, 4, 8)), kind::misaligned, "x", {2}, {12}).alignment == 16);
    expect(fault_of(copy(12, 0, 1, 4, 8)), kind::misaligned, "tile", {1}, {8});
  }
}

TEST_CASE("a size that is no multiple of its promised alignment is copied in whole units") {
  const device_buffer<float> data(ramp<float>(8));
  const device_buffer<float> result(std::vector<float>(8));
  const auto six_of = [&](int size) {
    return [x = fl::bind(data.data(), size, "x"), out = bound(result, "out")] {
      stage<by_pipeline><<<1, 1>>>(x, 0, 0, 6, 8, out);
    };
  };
  CHECK(faults_of(six_of(8)).empty());
  CHECK(result.to_host() == ramp<float>(8));
  if (checked) expect(fault_of(six_of(7)), kind::out_of_bounds, "x", {0}, {7});
}

TEST_CASE("memcpy and memset count bytes, and need no alignment") {
  const device_buffer<unsigned char> data(ramp<unsigned char>(7));
  const fl::ptr<void> bytes = bound(data, "bytes");
  run([=] __device__ {
    unsigned word = 0;
    memcpy(&word, fl::cast<unsigned>(fl::cast<char>(bytes) + 3), sizeof word);
    DEVICE_CHECK(word == 0x06050403);
    DEVICE_CHECK(memset(bytes, 9, 2) == bytes);
    fl::array<int, 2, 2> square{{{1, 2}, {3, 4}}};
    memset(square, 0, 3 * sizeof(int));
    DEVICE_CHECK(square[1][0] == 0 && square[1][1] == 4);
    memset(fl::cast<char>(bytes) + 6, 8, 1);
  });
  CHECK(data.to_host() == std::vector<unsigned char>{9, 9, 2, 3, 4, 5, 8});
  if (!checked) return;
  const fl::fault f = caught([=] __device__ { memset(bytes, 0, opaque(8)); });  // faults
  CHECK(expect(f, kind::out_of_bounds, "bytes", {0}, {7}).access == fl::access_kind::write);
  expect(caught([=] __device__ { memset(bytes, 0, opaque(-1)); }),  // faults
         kind::out_of_bounds, "bytes", {0}, {7});
}

TEST_CASE("memcpy on the host") {
  int from[3] = {1, 2, 3};
  int to[4] = {};
  const auto p = fl::bind(+from, 3, "from");
  memcpy(to, p + 1, 2 * sizeof(int));
  CHECK(std::vector<int>(to, to + 4) == std::vector{2, 3, 0, 0});
  if (!checked) return;
  const fl::fault f = thrown_by([&] { memcpy(to, p + 1, 2 * sizeof(int) + 1); });  // faults
  expect(f, kind::out_of_bounds, "from", {1}, {3});
}
