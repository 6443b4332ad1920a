// The scale cache example: its reference, its results and its baseline.
#include "baselines/scale_cache.hpp"

#include "scale_cache_checks.hpp"

using example::relative_error;

namespace {

template <class Call>
void check_refused(const char* message, Call call) {
  CHECK_THROWS_WITH_AS(call(), doctest::Contains(message), std::invalid_argument);
}

const std::vector<shape> shapes{{1, 16, 1, 0},     {3, 48, 5, 1},     {64, 512, 64, 16},
                                {65, 80, 130, 17}, {2, 2064, 7, 300}, {13, 4096, 33, 0},
                                {1, 11008, 3, 128}};

}  // namespace

TEST_CASE("the reference gives a case worked by hand") {
  const shape s{1, 4, 1, 1};  // The row's root mean square is 500, which swamps epsilon.
  const auto a = scale_cache::reference_quantise(s, {100, -500, 700, 500}, {5, 2, 10, 0.5}, {2});
  CHECK(relative_error(a.xn, std::vector{1., -2., 0., 0.5}) < 1e-10);
  CHECK(relative_error(a.xo, std::vector{14.}) < 1e-10);
  CHECK(relative_error(a.x_scale, std::vector{2. / 127}) < 1e-10);
  CHECK(relative_error(a.xq, std::vector{63.5, -127., 0., 31.75}) < 1e-10);
  const auto y = scale_cache::reference_multiply(s, a, {{9, 3, 8, 4}, {0.25}, {2}});
  CHECK(relative_error(y, std::vector{(9 - 6 + 2) * 0.25 + 14 * 2}) < 1e-10);
}

TEST_CASE("the kernels match the reference") {
  for (const shape& s : shapes) {
    const problem p(s);
    p.run();
    check_results(p);
  }
}

TEST_CASE("the baseline matches the reference") {
  for (const shape& s : shapes) {
    const problem p(s);
    baseline::scale_cache::run(p);
    check_results(p);
  }
}

TEST_CASE("x may be cut from a wider tensor") {
  const problem p({3, 48, 4, 0}, scale_cache::random_data({3, 64, 4, 0}));
  p.run();
  check_results(p);
}

TEST_CASE("extreme rows stay finite and in range") {
  const shape s{1, 16, 2, 0};
  auto data = scale_cache::random_data(s);
  const auto run_with = [&](float x, float gamma) {
    data.x.assign(16, 0.F);
    data.x[0] = x;
    data.gamma.assign(16, gamma);
    const problem p(s, data);
    p.run();
    return p.results();
  };

  const auto zeros = run_with(0, 1);
  CHECK(zeros.x_scale[0] == 0);
  CHECK(zeros.xq == std::vector<double>(16, 0));

  const auto huge = run_with(-1, 60000);
  CHECK(huge.xn[0] == __half2float(__float2half(-scale_cache::largest_value)));
  CHECK(huge.xq[0] == -127);

  const auto tiny = run_with(1, 44 * 0x1p-24F);  // xn is 176 of the least subnormal.
  CHECK(tiny.x_scale[0] == 0x1p-24);
  CHECK(tiny.xq[0] == 127);
}

TEST_CASE("the launchers refuse the data of each latent bug") {
  const shape many_rows{1025, 16, 1, 0};
  auto small_cache = scale_cache::random_data(many_rows);
  small_cache.cache_rows = 1024;
  check_refused("x_scale has room for 1024 rows, and needs 1025",
                [&] { problem(many_rows, small_cache).run(); });
  check_refused("the pitch of x is 20",
                [] { problem({2, 16, 1, 0}, scale_cache::random_data({2, 20, 1, 0})).run(); });
  check_refused("column 16 is not in [0, 16)", [] { scale_cache::check_outliers({3, 16}, 16); });
  check_refused("column -1 is not in", [] { scale_cache::check_outliers({-1}, 16); });
  check_refused("column 3 is listed twice", [] { scale_cache::check_outliers({3, 5, 3}, 16); });
}

TEST_CASE("shapes that the kernels do not support are refused") {
  const problem p({2, 32, 2, 0});
  const auto multiplying = [&](shape s) {
    return [&p, s] { scale_cache::multiply(s, p.quantised(), p.layer(), p.out()); };
  };
  check_refused("K is 24, and needs to be a positive multiple of 16", multiplying({2, 24, 2, 0}));
  check_refused("none may be negative", multiplying({2, 32, -1, 0}));
  check_refused("33 outlier columns among only 32", multiplying({2, 32, 2, 33}));
  check_refused("sums can overflow", multiplying({2, 1 << 17, 2, 0}));
  check_refused("a grid holds 4194240", multiplying({1 << 22, 32, 2, 0}));
  check_refused("y has 65536 rows of 32768", multiplying({1 << 16, 32, 1 << 15, 0}));
  check_refused("x_scale has room for 2 rows", multiplying({3, 32, 2, 0}));

  auto shifted = p.in();
  shifted.x += 1;
  check_refused("x needs to start on a 16-byte boundary",
                [&] { scale_cache::quantise(p.s, shifted, p.quantised()); });
}

TEST_CASE("empty input launches nothing") {
  CHECK(faults_of([] { problem({0, 32, 4, 2}).run(); }).empty());
  const problem no_outputs({2, 32, 0, 2});
  no_outputs.run();
  check_results(no_outputs);
}
