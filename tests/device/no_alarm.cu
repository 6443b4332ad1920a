// Correct code that looks suspicious. It must be clean, and give the same results in both modes.
#include <cuda_pipeline_primitives.h>

#include "support/device.hpp"

TEST_CASE("a pointer is bumped past the end, and not read again") {
  const device_buffer<int> data(ramp<int>(10));
  const auto p = bound(data, "p");
  run([=] __device__ {
    int sum = 0;
    fl::ptr<const int> at = p;
    for (int left = 10; left > 0; left -= 4, at += 4) sum += *at;
    DEVICE_CHECK(sum == 0 + 4 + 8 && at - p == 12);
  });
}

TEST_CASE("an address comes before its guard, and a base lies before its buffer") {
  const device_buffer<int> data(ramp<int>(10));
  const auto biased = bound(data, "p") - 1000;
  run(
      [=] __device__ {
        const fl::ptr<const int> mine = biased + 1000 + threadIdx.x;
        const auto wide = fl::cast<int2>(biased);
        if (threadIdx.x < 10) DEVICE_CHECK(*mine == threadIdx.x && wide[504].y == 9);
      },
      {1, 32});
}

TEST_CASE("the masked lanes of an asynchronous copy hold wild addresses") {
  const device_buffer<int> data(ramp<int>(8));
  const auto p = bound(data, "p");
  run(
      [=] __device__ {
        alignas(16) __shared__ fl::array<int, 32, 4> stage;
        const bool live = threadIdx.x < 2;
        const int* from = fl::checked_raw_if<16>(live, p + threadIdx.x * (live ? 4 : 1000000), 4);
        __pipeline_memcpy_async(&stage[threadIdx.x][0], from, 16, live ? 0 : 16);
        __pipeline_commit();
        __pipeline_wait_prior(0);
        DEVICE_CHECK(stage[threadIdx.x][3] == (live ? 4 * threadIdx.x + 3 : 0));
      },
      {1, 32});
}

TEST_CASE("two sections of dynamic shared memory overlap") {
  run(
      [] __device__ {
        fl::dynamic_shared<float>(0, 4, "reals")[2] = 1;
        DEVICE_CHECK(fl::dynamic_shared<unsigned>(8, 2, "bits")[0] == 0x3f800000);
      },
      {1, 1, 16});
}

TEST_CASE("empty and absent tensors go untouched") {
  const fl::tensor<float, 2> nothing(nullptr, {0, 7}, "empty");
  const fl::strided<float, 2> absent(nullptr, {4, 7}, {0, 0}, "absent");
  const auto none = fl::bind(static_cast<float*>(nullptr), 0, "none");
  run([=] __device__ {
    for (int i = 0; i < nothing.extent(0); ++i) nothing(i, 0) = 0;
    if (absent.data()) absent(0, 0) = 0;
    DEVICE_CHECK(nothing.empty() && absent[3].size() == 7 && absent.subview(1, 2, 3).size() == 12);
    DEVICE_CHECK(!fl::tensor<float, 2>(none, {4, 7}).data() && !fl::checked_raw(none, 0));
    DEVICE_CHECK(!fl::limit(none, 5) && fl::span<float>{}.empty());
  });
}

TEST_CASE("stride 0 is fine for reading, and on a dimension of extent 1") {
  const device_buffer<int> data(ramp<int>(3));
  const fl::strided<const int, 2> broadcast(data.data(), {50, 3}, {0, 1}, "broadcast");
  const fl::strided<int, 2> row(data.data(), {1, 3}, {0, 1}, "row");
  run([=] __device__ {
    row(0, 2) = 9;
    DEVICE_CHECK(broadcast(49, 2) == 9);
  });
}

TEST_CASE("a small int indexes a pointer deep inside a huge buffer") {
  const std::int64_t size = (1LL << 32) + 64;
  const device_buffer<char> data(size);
  const auto p = bound(data, "p");
  run([=] __device__ {
    (p + (size - 8))[opaque(7)] = 1, (p + size)[opaque(-2)] = 2;
    DEVICE_CHECK(p[size - 1] == 1 && p[size - 2] == 2);
  });
}

TEST_CASE("three floats are read at a 4-byte boundary") {
  const device_buffer<float> data(ramp<float>(7));
  const fl::span<float> s(data.data(), 7, "s");
  run([=] __device__ {
    DEVICE_CHECK(fl::load<float3>(s, 1).z == 3 && fl::cast<float3>(s.data() + 1)[1].z == 6);
  });
}
