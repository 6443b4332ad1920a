// Each switch removes its own checks and no others. This file is built with several settings.
//
// Every case is harmless when its check is off: it strays within a larger buffer, or only forms
// an address.
#include <climits>

#include "support/device.hpp"

#ifndef WANTED  // A digit for each switch.
#define WANTED "1111"
#endif

namespace {

template <class Body>
void check_switch(bool on, kind what, Body body, unsigned threads = 1) {
  const auto faults = faults_of([&] { launch(body, {1, threads, 16}); });
  REQUIRE(faults.size() == (on ? 1 : 0));
  if (on) CHECK(faults.front().kind == what);
}

}  // namespace

TEST_CASE("each check follows its own switch") {
  const device_buffer<int> data(ramp<int>(64));
  const auto p = fl::bind(data.data(), 16, "p");
  const fl::tensor<int, 2> x(p, {4, 4});
  int* raw = data.data();

  constexpr bool bounds = WANTED[0] == '1';
  check_switch(bounds, kind::out_of_bounds, [=] __device__ { opaque(p[16]); });
  check_switch(bounds, kind::out_of_bounds, [=] __device__ { opaque(x(0, 4)); });
  check_switch(bounds, kind::out_of_bounds, [=] __device__ { opaque(x[4][0]); });
  check_switch(bounds, kind::out_of_bounds, [=] __device__ { opaque(fl::cast<int4>(p)[4].x); });
  check_switch(bounds, kind::out_of_bounds, [=] __device__ { fl::checked_raw<16>(p, 17); });
  check_switch(bounds, kind::out_of_bounds, [=] __device__ { fl::limit(p, 17); });
  check_switch(bounds, kind::bad_binding, [=] __device__ { fl::span<int>(p, 17); });
  check_switch(bounds, kind::bad_binding, [=] __device__ { fl::dynamic_shared<int>(0, 5); });
  check_switch(bounds, kind::out_of_bounds, [=] __device__ { fl::tile<2, 2>(x, 0, 3); });
  check_switch(bounds, kind::bad_binding,
               [] __device__ { fl::span<int, fl::required>(fl::ptr<int>{}, 1); });
  check_switch(bounds, kind::assertion, [] __device__ { fl::thread_x<1>(); }, 2);
  check_switch(bounds, kind::absent, [=] __device__ { fl::checked_raw(fl::ptr<int>{}, 1); });

  constexpr bool alignment = WANTED[1] == '1';
  check_switch(alignment, kind::misaligned, [=] __device__ { fl::checked_raw<16>(p + 1, 4); });
  check_switch(alignment, kind::misaligned,
               [=] __device__ { fl::checked_raw<8>(x, {1, 1}, {1, 2}); });
  check_switch(alignment, kind::misaligned, [=] __device__ { (void)&fl::cast<int4>(p + 1)[0]; });
  check_switch(alignment, kind::bad_binding,
               [=] __device__ { fl::bind(reinterpret_cast<int2*>(raw + 1), 1); });

  constexpr bool offsets = WANTED[2] == '1';
  check_switch(offsets, kind::offset_overflow,
               [] __device__ { opaque<unsigned>(fl::u32{UINT_MAX} + opaque(1)); });
  check_switch(offsets, kind::offset_overflow, [] __device__ { fl::narrow<short>(opaque(70000)); });
  check_switch(offsets, kind::bad_binding,
               [=] __device__ { fl::span<int, fl::offset32>(raw, 1LL << 32); });

  constexpr bool values = WANTED[3] == '1';
  check_switch(values, kind::bad_value, [=] __device__ { fl::expect_range(x, 0, 3, 1, 0); });
  check_switch(values, kind::bad_value, [=] __device__ { fl::expect_range(p, 0, 3, 4); });
  check_switch(values, kind::assertion, [=] __device__ { FAULTLINE_ASSERT(p[1] == 0); });
}
