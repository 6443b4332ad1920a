// fl::i32, fl::u32 and fl::narrow in kernels. host/integers.cpp tries every mix of types and
// values.
#include <algorithm>
#include <climits>

#include "support/device.hpp"

using fl::i32;
using fl::u32;

// The statement overflows, with `big` = INT_MAX, `top` = UINT_MAX and `one` = 1, all checked.
#define CHECK_OVERFLOWS(statement, op)                                                    \
  {                                                                                       \
    const fl::fault f = caught([] __device__ {                                            \
      [[maybe_unused]] i32 big = opaque(INT_MAX), low = opaque(INT_MIN), one = opaque(1); \
      [[maybe_unused]] u32 top = opaque(UINT_MAX), zero = opaque(0U);                     \
      [[maybe_unused]] int plain = opaque(INT_MAX);                                       \
      opaque(static_cast<long long>(statement));                                          \
    });                                                                                   \
    expect(f, kind::offset_overflow, "", {}, {}, #statement);                             \
    CHECK(f.operation == (op));                                                           \
  }

TEST_CASE("checked integers are ordinary integers") {
  const device_buffer<int> data(ramp<int>(64));
  const auto p = bound(data, "p");
  const fl::tensor<int, 2> x(data.data(), {i32{8}, u32{8}}, "x");
  int* raw = data.data();
  run(
      [=] __device__ {
        i32 lane = threadIdx.x;
        const u32 eight = 8;
        DEVICE_CHECK(p[lane] == lane && *(p + lane) == lane && *(lane + p) == lane);
        DEVICE_CHECK(raw[lane] == lane && *(lane + raw) == lane &&
                     x(lane / 8, lane % eight) == lane);
        DEVICE_CHECK(min(lane, 5) == (lane < 5 ? +lane : i32{5}) && max(3, lane) >= 3);
        DEVICE_CHECK(min(lane, eight) <= eight && max(lane, lane) == lane);
        DEVICE_CHECK(lane * 0.5F == static_cast<float>(lane) / 2 && 2.0 * lane == lane + lane);
        DEVICE_CHECK(u32{5} + opaque(-1) == 4U && (-lane << 1) == -2 * lane &&
                     (lane >> 1 | 64) >= 64);

        i32 sum = lane;
        for (i32 step = 16; step > 0; step >>= 1) sum += __shfl_xor_sync(~0U, sum, step);
        DEVICE_CHECK(sum == 31 * 32 / 2 && __shfl_sync(~0U, lane, 7) == 7);
        DEVICE_CHECK(__shfl_up_sync(~0U, lane, 1) == max(lane - 1, 0));
        DEVICE_CHECK(__shfl_down_sync(~0U, lane, 1, 32) == min(lane + 1, 31));

        const i32 before = lane;
        DEVICE_CHECK(lane++ == before && ++lane == before + 2 && lane-- == before + 2);
        DEVICE_CHECK(--lane == before && fl::narrow<short>(lane) == fl::narrow<i32>(1LL * before));
        DEVICE_CHECK(static_cast<unsigned>(eight) * 0x80000000U == 0);  // A wrap on purpose.
      },
      {1, 32});
}

TEST_CASE("a checked integer is loaded and stored as the built-in one") {
  const device_buffer<int> data(std::vector{-1, -1, -1});
  const fl::span<int> s(data.data(), 3, "s");
  run([=] __device__ {
    fl::store(i32{21} * 2, s.data(), 0);
    fl::store(u32{7}, s, 2);
    DEVICE_CHECK(fl::load<i32>(s, 2) == 7);
  });
  CHECK(data.to_host() == std::vector{42, -1, 7});
}

struct divisor {
  int value;
  friend __device__ int operator/(int n, divisor d) { return n / d.value; }
};

TEST_CASE("a user's operator on int takes a checked integer") {
  run([] __device__ { DEVICE_CHECK(i32{9} / divisor{2} == 4); });
}

TEST_CASE("every operator checks, and names its line" * if_checked()) {
  CHECK_OVERFLOWS(big + one, "+");
  CHECK_OVERFLOWS(big + 1, "+");
  CHECK_OVERFLOWS(1 + big, "+");
  CHECK_OVERFLOWS(top + 1U, "+");
  CHECK_OVERFLOWS(low - 1, "-");
  CHECK_OVERFLOWS(zero - one, "-");
  CHECK_OVERFLOWS(threadIdx.x - one, "-");
  CHECK_OVERFLOWS(-low, "-");
  CHECK_OVERFLOWS(big * 2, "*");
  CHECK_OVERFLOWS(short{2} * big, "*");
  CHECK_OVERFLOWS(top * top, "*");
  CHECK_OVERFLOWS(big * LLONG_MAX, "*");
  CHECK_OVERFLOWS(one << 31, "<<");
  CHECK_OVERFLOWS(2U << (one * 31), "<<");
  CHECK_OVERFLOWS(big += 1, "+");
  CHECK_OVERFLOWS(big += 1LL, "+");
  CHECK_OVERFLOWS(plain += one, "+");
  CHECK_OVERFLOWS(zero -= 1, "-");
  CHECK_OVERFLOWS(big *= big, "*");
  CHECK_OVERFLOWS(top <<= 1, "<<");
  CHECK_OVERFLOWS(++big, "+");
  CHECK_OVERFLOWS(top++, "+");
  CHECK_OVERFLOWS(--zero, "-");
  CHECK_OVERFLOWS(low--, "-");
  CHECK_OVERFLOWS(fl::narrow<int>(1LL << 31), "narrow");
  CHECK_OVERFLOWS(fl::narrow<u32>(low), "narrow");
}

TEST_CASE("a result stays checked" * if_checked()) {
  CHECK_OVERFLOWS(big / 2 * 3, "*");
  CHECK_OVERFLOWS(INT_MAX % (big - 1) * INT_MAX * 2, "*");
  CHECK_OVERFLOWS((big >> 1 & ~1) * 4, "*");
  CHECK_OVERFLOWS(~zero + 1, "+");
  CHECK_OVERFLOWS(min(big, INT_MAX) + 1, "+");
  CHECK_OVERFLOWS(max(1, big) + 1, "+");
  CHECK_OVERFLOWS(__shfl_sync(1, big, 0) + 1, "+");
}

TEST_CASE("the record has the operands and the wrapped value" * if_checked()) {
  const fl::fault f = caught([] __device__ { opaque<int>(i32{opaque(115712)} * 18560); });
  CHECK(f.operands == std::vector{whole(115712), whole(18560)});
  CHECK(f.value == whole(-2147352576));
  CHECK(f.element_type == "int");
  CHECK(f.message == "115712 * 18560 overflows int, and wraps to -2147352576");
}
