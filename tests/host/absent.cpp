// Every access through a pointer or a view made with {} is absent, and no shape upsets a diagnosis.
#include <climits>

#include "support/faults.hpp"

namespace {

template <class Body>
void check_absent(Body body) {
  const fl::fault f = thrown_by(body);
  INFO(fl::to_string(f));
  CHECK(f.kind == kind::absent);
  CHECK(f.hint.empty());
}

void check_pointer(fl::ptr<const float> p) {
  float copy[2];
  check_absent([&] { return p[1]; });
  check_absent([&] { return *(p - 1); });
  check_absent([&] { return fl::cast<double>(p)[1]; });
  check_absent([&] { return fl::cast<char>(p)[-1]; });
  check_absent([&] { return fl::limit(p, 2)[0]; });
  check_absent([&] { return fl::span<const float>(p, 2)[0]; });
  check_absent([&] { fl::load<double>(p, 0); });
  check_absent([&] { fl::checked_raw<16>(p, 4); });
  check_absent([&] { fl::expect_finite(p, 0); });
  check_absent([&] { memcpy(copy, p, sizeof copy); });
}

// There is one `Index` for each dimension.
template <int... Index, class View>
void check_view(const View& x) {
  check_absent([&] { return x(Index...); });
  check_absent([&] { return x.subview(0, 1, 2)(Index...); });
  check_absent([&] { fl::load<double>(x, Index...); });
  check_absent([&] { fl::checked_raw<16>(x, {Index...}, {(Index * 0 + 2)...}); });
  check_absent([&] { fl::expect_range(x, 0, 1, Index...); });
  check_pointer(x.data());
}

}  // namespace

TEST_CASE("any access through {} is absent" * if_checked()) {
  check_pointer({});
  check_view<0>(fl::span<float>{});
  check_view<1>(fl::span<float>{}.subspan(4, 4));
  check_view<1, 0>(fl::tensor<const float, 2, fl::read_only, fl::offset32>{});
  check_view<0, -1, 2>(fl::strided<float, 3, fl::offset32>{});
  check_view<0, 0, 0, 0, 0, 0, 0, 0>(fl::tensor<float, 8>{});
  check_view<1, 0>(
      fl::tensor<const float, 2, fl::read_only, fl::offset32>(fl::strided<float, 2>{}));
  check_view<0, -1, 2>(fl::strided<float, 3, fl::offset32>(fl::tensor<float, 3>{}));
  check_view<1, 1>(fl::strided<float, 3>{}[-1]);

  const fl::tensor<float, 3> x{};
  check_absent([&] { fl::store(1.F, x[1], 2, 3); });
  check_absent([&] { memset(x[1][2], 0, 4); });
  expect(thrown_by([&] { x[1][2][3] = 0; }), kind::absent, "", {1, 2, 3}, {0, 0, 0});  // faults
}

TEST_CASE("a part of {} is legal until it is accessed") {
  const fl::tensor<float, 2> bias{};
  CHECK(!bias[3].data());
  CHECK(!bias.subview(0, 3, 1).data());
  CHECK(bias[3].subspan(0, 4).size() == 4);
  if (!checked) return;
  CHECK(thrown_by([&] { bias[3].subspan(0, -1); }).kind == kind::out_of_bounds);
}

TEST_CASE("extents and strides of 0, -1 and the extremes all have a diagnosis" * if_checked()) {
  const char data[1] = {};
  constexpr std::int64_t edges[] = {0, 1, -1, LLONG_MIN, LLONG_MAX};
  for (const std::int64_t extent : edges) {
    for (const std::int64_t stride : edges) {
      for (const std::int64_t index : edges) {
        const fl::fault f = thrown_by([&] {
          return fl::strided<const char, 3>(data, {extent, 1, 1}, {stride, stride, -1})(index,
                                                                                        index, -1);
        });
        CHECK(f.extents == numbers{extent, 1, 1});
      }
    }
  }
}
