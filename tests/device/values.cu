// expect_range, expect_finite and FAULTLINE_ASSERT.
#include <cmath>
#include <limits>

#include "support/device.hpp"

namespace {
constexpr float infinity = std::numeric_limits<float>::infinity();
}

TEST_CASE("a value in range is returned") {
  const device_buffer<float> reals(std::vector{0.F, -0.F, 1.F, 0.1F, 3.4e38F, 0.5F});
  const device_buffer<unsigned> counts(std::vector{0U, 4000000000U});
  const fl::tensor<const float, 2> x(reals.data(), {2, 3}, "x");
  const auto p = bound(counts, "p");
  run([=] __device__ {
    for (int i = 0; i < 3; ++i) DEVICE_CHECK(fl::expect_range(x, 0, 1, 0, i) == x(0, i));
    DEVICE_CHECK(fl::expect_range(x[1], 0, 0.1, 0) == 0.1F &&
                 fl::expect_finite(x, 1, 1) == 3.4e38F);
    DEVICE_CHECK(fl::expect_range(p, -1, 0, 0) == 0 &&
                 fl::expect_range(p, 0, 5e9, 1) == 4000000000U);
    const fl::array<int, 2> a{-3, 4};
    DEVICE_CHECK(fl::expect_range(a, -3, 4U, 0) == -3 && fl::expect_finite(a, 1) == 4);
  });
}

TEST_CASE("a value out of range is reported with its index" * if_checked()) {
  for (const float bad : {1.0000001F, -1e-7F, infinity, std::nanf("")}) {
    const device_buffer<float> data(std::vector{0.F, 0.F, bad, 0.F});
    const fl::tensor<float, 2> x(data.data(), {2, 2}, "x");
    const fl::fault f = caught([=] __device__ { fl::expect_range(x[1], 0, 1, 0); });  // faults
    expect(f, kind::bad_value, "x", {1, 0}, {2, 2});
    const double value = std::get<double>(f.value.value_or(0.0));
    CHECK((value == bad || (std::isnan(value) && std::isnan(bad))));
    CHECK(f.range == std::vector<fl::number>{0.0, 1.0});
  }

  const device_buffer<int> pages(std::vector{0, -1});
  const auto p = bound(pages, "pages");
  const fl::fault f = caught([=] __device__ { fl::expect_range(p + 1, 0U, ~0U, 0); });  // faults
  CHECK(expect(f, kind::bad_value, "pages", {1}, {2}).message == "-1 is not in [0, 4294967295]");
}

TEST_CASE("NaN and the infinities are not finite" * if_checked()) {
  const device_buffer<double> data(std::vector<double>{infinity, -infinity, std::nan("")});
  const fl::span<double> s(data.data(), 3, "s");
  for (int i = 0; i < 4; ++i) {
    const fl::fault f = caught([=] __device__ { fl::expect_finite(s, i); });  // faults
    expect(f, i < 3 ? kind::bad_value : kind::out_of_bounds, "s", {i}, {3});
  }
}

TEST_CASE("a loaded value is reported at the coordinates of its flat index") {
  const device_buffer<float> data(std::vector<float>(31, 0.5F));
  const auto p = bound(data, "p") + 1;
  const std::size_t planes = 2;
  run([=] __device__ {
    DEVICE_CHECK(fl::expect_range(p[29], 0, 0.5, p, 29, {planes, 3, fl::i32{5}}) == 0.5F);
    DEVICE_CHECK(fl::expect_finite(p[0], p, 0, {30}) == 0.5F);
  });
  if (!checked) return;

  int flat = 0;
  for (int plane = 0; plane < 2; ++plane) {
    for (int row = 0; row < 3; ++row) {
      for (int column = 0; column < 5; ++column, ++flat) {
        const fl::fault f = caught([=] __device__ {
          fl::expect_range(p[flat], 0, 0.25, p, flat, {planes, 3, 5});  // faults
        });
        expect(f, kind::bad_value, "p", {plane, row, column}, {2, 3, 5});
        CHECK(f.message == "0.5 is not in [0, 0.25]");
      }
    }
  }

  const std::int64_t wide = 5000000000;
  fl::fault f = caught([=] __device__ {
    fl::expect_finite(p[0] * infinity, p, 6 * wide + 4999999999, {7, wide});  // faults
  });
  expect(f, kind::bad_value, "p", {6, 4999999999}, {7, wide});

  // The shape is only for the report, so one that is too small shows in the first dimension.
  f = caught([=] __device__ { fl::expect_range(p[29], 1, 2, p, 29, {2, 4}); });  // faults
  expect(f, kind::bad_value, "p", {7, 1}, {2, 4});
  f = caught([=] __device__ { fl::expect_range(p[-1], 1, 2, p, -1, {2, 3, 4}); });  // faults
  expect(f, kind::bad_value, "p", {-1, 2, 3}, {2, 3, 4});

  int labels[6] = {0, 0, 0, 0, 9, 0};
  const auto host = fl::bind(+labels, 6, "labels");
  f = thrown_by([&] { fl::expect_range(host[4], 0, 8, host, 4, {2, 3}); });  // faults
  expect(f, kind::bad_value, "labels", {1, 1}, {2, 3});
}

TEST_CASE("an assertion that holds evaluates its condition once if checked, and no value") {
  run([] __device__ {
    int conditions = 0, values = 0;
    FAULTLINE_ASSERT(++conditions > 0, ++values);
    DEVICE_CHECK(conditions == (checked ? 1 : 0) && values == 0);
  });
}

TEST_CASE("an assertion that fails records its values" * if_checked()) {
  fl::fault f = caught([] __device__ {
    const fl::i32 page = opaque(-7);
    FAULTLINE_ASSERT(page >= max(0, 1), page, 0.5F, ~0ULL);  // faults
  });
  expect(f, kind::assertion, "", {}, {});
  CHECK(f.operands == std::vector<fl::number>{whole(-7), 0.5, natural(~0ULL)});
  CHECK(f.message == "page >= max(0, 1), with page = -7, 0.5F = 0.5, ~0ULL = 18446744073709551615");

  f = caught([] __device__ { FAULTLINE_ASSERT(opaque(false)); });  // faults
  CHECK(expect(f, kind::assertion, "", {}, {}).message == "opaque(false)");
}

TEST_CASE("an assertion's message comes first, and its values keep their names" * if_checked()) {
  const auto with_values = [] __device__ {
    const int n = opaque(0);
    FAULTLINE_ASSERT(n > 0, "the sequence is empty, or gone", n, n + 1);  // faults
  };
  const fl::fault f = expect(caught(with_values), kind::assertion, "", {}, {});
  CHECK(f.message == "the sequence is empty, or gone: n > 0, with n = 0, n + 1 = 1");
  CHECK(f.operands == std::vector{whole(0), whole(1)});
  CHECK(thrown_by([] { FAULTLINE_ASSERT(sizeof(int) == 1, "why"); }).message ==
        "why: sizeof(int) == 1");
}
