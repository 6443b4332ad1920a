#include <faultline/interop/mdspan.hpp>

#include "support/device.hpp"

namespace {

namespace cs = cuda::std;
using extents = cs::dextents<int, 2>;

template <class T, class Layout = cs::layout_right>
using checked_matrix = cs::mdspan<T, extents, Layout, fl::accessor<T>>;

static_assert(checked || sizeof(checked_matrix<float>) == sizeof(cs::mdspan<float, extents>));
static_assert(std::is_trivially_copyable_v<checked_matrix<float>>);

}  // namespace

TEST_CASE("from_mdspan keeps each layout's elements") {
  std::vector<int> data = ramp<int>(24);
  const auto right = fl::from_mdspan(cs::mdspan<int, cs::extents<short, 2, 3>>(data.data()));
  static_assert(std::is_same_v<decltype(right), const fl::tensor<int, 2, fl::shape<2, 3>>>);
  CHECK(right(1, 2) == 5);

  const cs::mdspan<const int, extents, cs::layout_left> columns(data.data(), 2, 3);
  const auto left = fl::from_mdspan<fl::offset32>(columns, "left");
  static_assert(std::is_same_v<decltype(left), const fl::strided<const int, 2, fl::offset32>>);
  CHECK(left(0, 2) == 4);

  const cs::layout_stride::mapping<extents> gaps(extents(2, 3), cs::array<int, 2>{12, 2});
  CHECK(fl::from_mdspan(cs::mdspan<int, extents, cs::layout_stride>(data.data(), gaps))(1, 2) ==
        16);
}

TEST_CASE("to_mdspan keeps a view's elements") {
  std::vector<int> data = ramp<int>(24);
  const fl::tensor<int, 3, fl::offset32> x(data.data(), {2, 3, 4}, "x");
  CHECK(fl::to_mdspan(x)(1, 2, 3) == 23);
  CHECK(fl::to_mdspan(x[1])(1, 1) == 17);
  const auto part = fl::to_mdspan(x.subview(2, 1, 2));
  CHECK(part.extent(2) == 2);
  CHECK(part(1, 1, 1) == 18);
  CHECK(fl::to_mdspan(fl::strided<int, 2>(data.data(), {1, 4}, {0, 2}))(0, 3) == 6);
}

TEST_CASE("static extents and constants convert to each other") {
  std::vector<int> data = ramp<int>(24);
  const fl::tensor<int, 2, fl::shape<fl::dynamic, 4>> x(data.data(), {6, 4});
  const auto m = fl::to_mdspan(x);
  static_assert(decltype(m)::rank_dynamic() == 1 && decltype(m)::static_extent(1) == 4);
  static_assert(std::is_same_v<const decltype(fl::from_mdspan(m)), decltype(x)>);
  CHECK(m(5, 3) == 23);
  CHECK(fl::from_mdspan(m)(4, 1) == 17);
  const fl::strided<int, 2, fl::shape<3, 4>, fl::unit_stride> rows(data.data(), {3, 4}, {8, 1});
  CHECK(fl::from_mdspan(fl::to_mdspan(rows))(2, 1) == 17);
  static_assert(decltype(fl::to_mdspan(rows))::rank_dynamic() == 0);
}

TEST_CASE("an mdspan cannot have a stride of zero or less" * if_checked()) {
  int data[4] = {};
  const fl::strided<const int, 2> x(data, {3, 4}, {0, 1}, "x");
  const fl::fault f = thrown_by([&] { fl::to_mdspan(x); });  // faults
  CHECK(contains(expect(f, kind::assertion, "", {}, {}).message, "dim = 0, stride = 0"));
}

TEST_CASE("a kernel reads and writes through the accessor, and converts both ways") {
  const device_buffer<int> data(ramp<int>(6));
  const checked_matrix<int> m(bound(data, "m"), 2, 3);
  run([=] __device__ {
    const checked_matrix<const int> constant = m;
    m(1, 2) = constant(0, 1) + 10;
    DEVICE_CHECK(fl::to_mdspan(fl::from_mdspan(m))(1, 0) == 3);
    DEVICE_CHECK(*m.accessor().offset(m.data_handle(), 4) == 4);
  });
  CHECK(data.to_host()[5] == 11);
}

TEST_CASE("the accessor reports an offset outside the buffer" * if_checked()) {
  const device_buffer<int> data(6);
  const checked_matrix<int, cs::layout_left> m(fl::bind(data.data(), 6, "m"), 2, 3);
  const std::string line = "mdspan.cu:" + std::to_string(__LINE__ - 1);
  const fl::fault past = caught([=] __device__ { m(1, opaque(3)) = 0; });
  CHECK(contains(expect(past, kind::out_of_bounds, "m", {7}, {6}, "").bound_at, line));
  CHECK(past.file.empty());
  CHECK(caught([=] __device__ { m(opaque(-1), 0) = 0; }).index == numbers{-1});
}

TEST_CASE("a view sees the overrun into the next row that the accessor cannot" * if_checked()) {
  const device_buffer<int> data(ramp<int>(6));
  const checked_matrix<int> m(bound(data, "m"), 2, 3);
  run([=] __device__ { DEVICE_CHECK(m(0, opaque(3)) == 3); });
  const auto overrun = [=] __device__ { fl::from_mdspan(m)(0, opaque(3)) = 0; };  // faults
  expect(caught(overrun), kind::out_of_bounds, "m", {0, 3}, {2, 3});
}

TEST_CASE("from_mdspan refuses extents larger than the pointer, at its caller" * if_checked()) {
  int data[6] = {};
  const checked_matrix<int> m(fl::bind(data, 6, "m"), 3, 3);
  const fl::fault f = thrown_by([&] { fl::from_mdspan(m, "x"); });  // faults
  expect(f, kind::bad_binding, "x", {}, {3, 3});
}

static __global__ void takes_matrix(checked_matrix<int>) {}

TEST_CASE("a launch judges the memory of an mdspan" * if_checked()) {
  const device_buffer<int> data(6);
  const checked_matrix<int> longer(fl::bind(data.data(), 7, "m"), 2, 3);
  const fl::fault f = thrown_by([&] { fl::launch(takes_matrix, 1, 1)(longer); });  // faults
  expect(f, kind::bad_binding, "m", {}, {7});
}
