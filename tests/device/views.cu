// Views: their addresses, their parts, their options and their records.
#include <cuda/std/span>

#include "support/device.hpp"

namespace {

template <class T>
__device__ T sum_of(fl::span<T> values) {
  std::remove_const_t<T> sum = 0;
  for (int i = 0; i < values.size(); ++i) sum += values[i];
  return sum;
}

__device__ int corner_of(fl::strided<const int, 2> matrix) { return matrix(0, 0); }

template <class Row, class View>
__device__ Row replaced_if(bool condition, Row row, const View& view) {
  if (condition) static_cast<View&>(row) = view;
  return row;
}

static_assert(std::is_trivially_copyable_v<fl::tensor<float, 3>>);
static_assert(std::is_trivially_copyable_v<fl::strided<float, 8, fl::offset32>>);
static_assert(checked || sizeof(fl::tensor<float, 3>) == 8 + 3 * 8);
static_assert(checked || sizeof(fl::strided<float, 3>) == 8 + 6 * 8);
static_assert(!std::is_convertible_v<fl::span<const int>, fl::span<int>>);
static_assert(std::is_same_v<decltype(fl::span<const int>{}[0]), const int&>);

}  // namespace

TEST_CASE("a tensor is row-major, whatever its options") {
  const device_buffer<int> data(ramp<int>(24));
  const auto p = bound(data, "p");
  const fl::tensor<int, 3> x(data.data(), {2, 3U, std::size_t{4}}, "x");
  run([=] __device__ {
    DEVICE_CHECK(x(1, 2, 3) == 23 && x[1][0][2] == 14 && x[1](1, 1) == 17 && &x(0, 1, 0) == p + 4);
    DEVICE_CHECK(x.rank() == 3 && x.size() == 24 && x.extent(1) == 3 && x.size(2) == 4);
    DEVICE_CHECK(x.stride(0) == 12 && x.stride(1) == 4 && x.stride(2) == 1 && x.data()[23] == 23);
    DEVICE_CHECK(x[1].extent(0) == 3 && x[1].size() == 12 && sum_of(x[0][1]) == 4 + 5 + 6 + 7);
    DEVICE_CHECK(corner_of(x[1]) == 12 && *(x[1][1] + 2) == 18);

    const fl::tensor<const int, 2, fl::read_only, fl::offset32> a(p, {opaque(4), opaque(6)});
    const fl::tensor<const int, 2, fl::offset32, fl::read_only> b = a;
    const fl::tensor<const int, 2> c = b;
    DEVICE_CHECK(a(3, 5) == 23 && b[2][1] == 13 && c(1, 0) == 6 && a.stride(0) == 6);

    const fl::tensor<int, 8> deep(p, {2, 1, 3, 1, 1, 2, 1, 2});
    DEVICE_CHECK(deep(1, 0, 2, 0, 0, 1, 0, 1) == 23 && deep[1][0][1][0][0][0][0][1] == 17);
  });
}

TEST_CASE("strides may be wide, zero or negative") {
  const device_buffer<int> data(ramp<int>(24));
  const auto p = bound(data, "p");
  run([=] __device__ {
    const fl::strided<int, 2> transposed(p, {6, 4}, {1, 6});
    const fl::strided<const int, 2> broadcast(p + 2, {1000, 3}, {0, 1});
    const fl::strided<int, 2, fl::offset32> flipped(p + 23, {4, 3}, {-6, -2});
    const fl::strided<int, 1, fl::overlapping> one(p + 7, {5}, {0});
    DEVICE_CHECK(transposed(5, 1) == 11 && transposed[2][3] == 20 && transposed[2].stride(0) == 6);
    DEVICE_CHECK(broadcast(999, 2) == 4 && broadcast.size() == 3000 && one[4] == 7);
    DEVICE_CHECK(flipped(3, 2) == 1 && *flipped.data() == 23 && flipped.data()[-22] == 1);

    const fl::strided<int, 3> dense(p, {4, 1, 6}, {6, 99, 1});
    DEVICE_CHECK(fl::tensor<const int, 3>(dense)(3, 0, 1) == 19);
  });
}

TEST_CASE("subspans, subviews, tiles and wide accesses") {
  const device_buffer<int> data(ramp<int>(32));
  const fl::span<int> s(cuda::std::span<int>(data.data(), 32), "s");
  run([=] __device__ {
    DEVICE_CHECK(s.subspan(30, 2)[1] == 31 && s.subspan(32, 0).empty());
    const fl::span<const int> pair(cuda::std::span<int, 2>(&s[4], 2));
    DEVICE_CHECK(sum_of(pair) == 9);

    const fl::tensor<int, 2> x(s.data(), {4, 8});
    const auto part = x.subview(1, 4, 4).subview(0, 1, 2);
    DEVICE_CHECK(part.extent(0) == 2 && part.stride(0) == 8 && part(1, 3) == 23);
    DEVICE_CHECK(fl::load<int4>(part, 1, 0).y == 21 && fl::load<int2>(x[3], 6).y == 31);
    DEVICE_CHECK(fl::checked_raw<32>(x, {2, 0}, {2, 8}) == &s[16]);
    DEVICE_CHECK(fl::checked_raw(x[1], {3}, {5}) == &s[11]);
    DEVICE_CHECK(fl::checked_raw_if<16>(false, x, {3, 7}, {4, 4}) == &s[31]);
    fl::store(int2{-5, -6}, part, 0, 2);
    DEVICE_CHECK(s[14] == -5 && s[15] == -6);
  });
}

TEST_CASE("offsets are 64-bit in every build") {
  const std::int64_t columns = (1LL << 30) + 8;
  const device_buffer<char> data(5 * columns);
  const fl::tensor<char, 2> x(data.data(), {5, columns}, "x");
  char* raw = data.data();
  run([=] __device__ {
    x(opaque(4), opaque(1 << 30)) = 42;
    DEVICE_CHECK(raw[4 * columns + (1 << 30)] == 42);
  });
}

TEST_CASE("each dimension is checked, and x[b][t] reports as x(b, t) does" * if_checked()) {
  const device_buffer<float> data(24);
  const fl::tensor<float, 3> x(data.data(), {2, 3, 4}, "x");
  const fl::strided<const float, 3> y = x;
  const auto dim_of = [](const numbers& index, const fl::fault& f) {
    return expect(f, kind::out_of_bounds, "x", index, {2, 3, 4}).dim;
  };
  // clang-format off
  CHECK(dim_of({2, 0, 0}, caught([=] __device__ { x(2, 0, 0) = 0; })) == 0);           // faults
  CHECK(dim_of({0, 3, 0}, caught([=] __device__ { x(0, 3, 0) = 0; })) == 1);           // faults
  CHECK(dim_of({1, 1, -1}, caught([=] __device__ { x(1, 1, -1) = 0; })) == 2);         // faults
  CHECK(dim_of({1, 1, -1}, caught([=] __device__ { x[1][1][-1] = 0; })) == 2);         // faults
  CHECK(dim_of({1, 1, -1}, caught([=] __device__ { x[1](1, -1) = 0; })) == 2);         // faults
  CHECK(dim_of({1, 2, 4}, caught([=] __device__ { opaque(y[1][2][4]); })) == 2);       // faults
  CHECK(dim_of({0, 9, 9}, caught([=] __device__ { opaque(y(0, 9, 9)); })) == 1);       // faults
  CHECK(dim_of({1, 3}, caught([=] __device__ { x[1][3]; })) == 1);                     // faults
  CHECK(dim_of({0, 1, 4}, caught([=] __device__ { fl::load(x[0][1], 4); })) == 2);     // faults
  CHECK(dim_of({0, 0, 3}, caught([=] __device__ { fl::load<float2>(x, 0, 0, 3); })) == 2);  // faults
  CHECK(dim_of({0, 3, 0}, caught([=] __device__ { fl::store(float4{}, x, 0, 3, 0); })) == 1);  // faults
  CHECK(dim_of({0, 2, 0}, caught([=] __device__ { x.subview(1, 2, 2); })) == 1);       // faults
  CHECK(dim_of({0, 0, 0}, caught([=] __device__ { y.subview(2, 0, -1); })) == 2);      // faults
  CHECK(dim_of({1, 2, 0}, caught([=] __device__ { fl::checked_raw(x[1], {2, 0}, {2, 4}); })) == 1);  // faults
  CHECK(dim_of({0, 0, 2}, caught([=] __device__ { fl::checked_raw_if(true, x, {0, 0, 2}, {1, 1, 3}); })) == 2);  // faults
  CHECK(dim_of({}, caught([=] __device__ { x.extent(3); })) == -1);                    // faults
  // clang-format on
}

TEST_CASE("a part is checked against its own extents" * if_checked()) {
  const device_buffer<float> data(24);
  const fl::span<float> s(data.data(), 24, "s");
  const fl::tensor<float, 2> x(s.data(), {4, 6});
  const auto outside = [](const numbers& index, const numbers& extents, const fl::fault& f) {
    expect(f, kind::out_of_bounds, "s", index, extents);
  };
  outside({3}, {3}, caught([=] __device__ { s.subspan(4, 3)[3] = 0; }));              // faults
  outside({20}, {24}, caught([=] __device__ { s.subspan(20, 5); }));                  // faults
  outside({0, 2}, {4, 2}, caught([=] __device__ { x.subview(1, 1, 2)(0, 2) = 0; }));  // faults
  outside({6}, {6}, caught([=] __device__ { x[1].data()[6] = 0; }));                  // faults
  outside({24}, {24}, caught([=] __device__ { x.data()[24] = 0; }));                  // faults
}

TEST_CASE("a wide access is aligned, and its elements adjacent" * if_checked()) {
  const device_buffer<float> data(24);
  const fl::tensor<float, 2> x(data.data(), {4, 6}, "x");
  const fl::strided<float, 2> t(data.data(), {6, 4}, {1, 6}, "t");

  fl::fault f = caught([=] __device__ { fl::load<float4>(x, 1, 0); });  // faults
  expect(f, kind::misaligned, "x", {1, 0}, {4, 6});
  CHECK((f.width == 16 && f.alignment == 16 && f.access == fl::access_kind::read));
  CHECK(contains(f.message, "8 modulo 16"));

  f = caught([=] __device__ { fl::checked_raw<32>(x, {2, 0}, {2, 2}); });  // faults
  CHECK(expect(f, kind::misaligned, "x", {2, 0}, {4, 6}).alignment == 32);

  f = caught([=] __device__ { fl::store(float2{}, t, 0, 0); });  // faults
  CHECK(expect(f, kind::out_of_bounds, "t", {0, 0}, {6, 4}).access == fl::access_kind::write);
  CHECK(contains(f.message, "the last stride is 6"));
}

TEST_CASE("absent and empty views fault when accessed" * if_checked()) {
  const device_buffer<float> data(4);
  const fl::tensor<float, 2> mask(nullptr, {4, 4}, "mask");
  const fl::tensor<float, 2> empty(data.data(), {4, 0}, "empty");
  const auto element = caught([=] __device__ { mask(1, 2) = 0; });  // faults
  expect(element, kind::absent, "mask", {1, 2}, {4, 4});
  const auto part = caught([=] __device__ { mask.subview(0, 1, 2)[1][0] = 0; });  // faults
  expect(part, kind::absent, "mask", {1, 0}, {2, 4});
  const auto f = caught([=] __device__ { empty(0, 0) = 0; });  // faults
  expect(f, kind::out_of_bounds, "empty", {0, 0}, {4, 0});
}

TEST_CASE("any access through {} is absent" * if_checked()) {
  const fl::tensor<float, 3> x{};
  const fl::strided<const float, 2, fl::read_only, fl::offset32> y{};
  const auto absent = [](const numbers& index, const fl::fault& f) {
    expect(f, kind::absent, "", index, numbers(index.size(), 0));
  };
  absent({1, 2, 3}, caught([=] __device__ { x(1, 2, 3) = 0; }));                     // faults
  absent({1, 2, 3}, caught([=] __device__ { x[1][2][3] = 0; }));                     // faults
  absent({1, 2, 0}, caught([=] __device__ { fl::store(float4{}, x[1], 2, 0); }));    // faults
  absent({-1, 0}, caught([=] __device__ { fl::expect_finite(y[-1], 0); }));          // faults
  absent({0, 0}, caught([=] __device__ { fl::check_tile(y, {0, 0}, {2, 2}); }));     // faults
  absent({2}, caught([=] __device__ { fl::cast<float2>(x[1][1])[1] = float2{}; }));  // faults
  absent({1}, caught([] __device__ { fl::span<float>{}[1] = 0; }));                  // faults
  absent({1}, caught([] __device__ { fl::ptr<float>{}[1] = 0; }));                   // faults
}

TEST_CASE("a row that is changed through its base is the view that it was given") {
  const device_buffer<int> data(ramp<int>(32));
  const fl::tensor<int, 3> x(data.data(), {2, 2, 4}, "x");
  const fl::tensor<int, 2> y(data.data() + 20, {3, 4}, "y");
  run([=] __device__ {
    const auto row = replaced_if(opaque(true), x[1], y);
    DEVICE_CHECK(row(2, 3) == 31 && row[2][3] == 31 && fl::load<int4>(row, 2, 0).w == 31);
    DEVICE_CHECK(fl::expect_range(row[1], 24, 24, 0) == 24);
    __shared__ fl::array<int, 2, 2> tile;
    DEVICE_CHECK(replaced_if(opaque(true), tile[1], fl::span<int>(y[2]))[3] == 31);
  });
  if (!checked) return;
  auto f = caught([=] __device__ { replaced_if(opaque(true), x[1], y)[1][4] = 0; });  // faults
  expect(f, kind::out_of_bounds, "y", {1, 4}, {3, 4});
  f = caught([=] __device__ { replaced_if(opaque(false), x[1], y)[1][4] = 0; });  // faults
  expect(f, kind::out_of_bounds, "x", {1, 1, 4}, {2, 2, 4});
}

TEST_CASE("a part of an absent view has the same address in both modes, and is absent still") {
  const fl::tensor<float, 2> bias(nullptr, {4, 8}, "bias");
  run([=] __device__ {
    DEVICE_CHECK(!bias.data() && !bias[0].data() && bias[1].data() - bias.data() == 8);
#if __CUDA_ARCH__ < 1000  // Later targets take this offset from null for null, in both modes.
    DEVICE_CHECK(bias.subview(0, 1, 1).data());
#endif
    DEVICE_CHECK(fl::span<float>(bias.data() + 8, 8).data());
    DEVICE_CHECK(fl::bind(bias.data() + 8, 8) != nullptr);
  });
  if (!checked) return;
  CHECK(caught([=] __device__ { bias[1].data()[0] = 0; }).kind == kind::absent);
  CHECK(caught([=] __device__ { fl::span<float>(bias.data() + 8, 8)[0] = 0; }).kind ==
        kind::absent);
  CHECK(caught([=] __device__ { fl::bind(bias.data() + 8, 8)[0] = 0; }).kind == kind::absent);
}

TEST_CASE("a view of a cast pointer reports its own element type" * if_checked()) {
  const device_buffer<int> data(4);
  const auto p = bound(data, "p");
  CHECK(caught([=] __device__ { fl::span<float>(fl::cast<float>(p), 4)[4] = 0; }).element_type ==
        "float");
}

TEST_CASE("a bad view is refused in a kernel too" * if_checked()) {
  const device_buffer<float> data(24);
  const auto p = bound(data, "p");
  float* raw = data.data();
  const auto refused = [](const char* name, const numbers& shape, const char* why, fl::fault f) {
    CHECK(contains(expect(std::move(f), kind::bad_binding, name, {}, shape).message, why));
  };
  using matrix = fl::tensor<float, 2>;
  using narrow = fl::span<float, fl::offset32>;
  using strided = fl::strided<float, 1>;
  // clang-format off
  refused("p", {5, 5}, "elements 0 to 24 of a pointer that has 24", caught([=] __device__ { matrix(p, {5, 5}); }));  // faults
  refused("p", {24}, "elements 1 to 24", caught([=] __device__ { fl::span<float>(p + 1, 24); }));  // faults
  refused("v", {3}, "elements -1 to 1", caught([=] __device__ { strided(p + 1, {3}, {-1}, "v"); }));  // faults
  refused("m", {2, -1}, "negative extent", caught([=] __device__ { matrix(raw, {2, -1}, "m"); }));  // faults
  refused("n", {3000000000}, "offset 2999999999", caught([=] __device__ { narrow(raw, 3000000000, "n"); }));  // faults
  refused("z", {2}, "stride 0", caught([=] __device__ { strided(raw, {2}, {0}, "z"); }));  // faults
  refused("g", {2}, "not contiguous", caught([=] __device__ { fl::span<float>(strided(raw, {2}, {2}, "g")); }));  // faults
  refused("b", {30}, "elements 0 to 29", caught([=] __device__ { fl::bind(p, 30, "b"); }));  // faults
  // clang-format on
}

TEST_CASE("fl::check_tile checks a tile and touches nothing") {
  const device_buffer<float> data(ramp<float>(32));
  const fl::tensor<float, 2> x(data.data(), {4, 8}, "x");
  run([=] __device__ {
    fl::check_tile(x, {1, 3}, {3, 5});
    fl::check_tile<16>(x[3], {4}, {4});
    fl::check_tile(x, {99, -1}, {0, 8});
    const fl::array<int, 2, 3> a{};
    fl::check_tile(a, {0, 0}, {2, 3});
  });
  if (!checked) return;
  fl::fault f = caught([=] __device__ { fl::check_tile(x, {1, 3}, {3, 6}); });  // faults
  CHECK(expect(f, kind::out_of_bounds, "x", {1, 3}, {4, 8}).dim == 1);
  f = caught([=] __device__ { fl::check_tile<16>(x, {1, 2}, {1, 4}); });  // faults
  expect(f, kind::misaligned, "x", {1, 2}, {4, 8});
}
