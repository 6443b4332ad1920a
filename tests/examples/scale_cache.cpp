// The scale cache example: its reference, its results, its twin, and each trigger of its bugs.
#include "twins/scale_cache.hpp"

#include "scale_cache/problem.hpp"
#include "support/device.hpp"

using example::relative_error;
using scale_cache::bug;
using scale_cache::problem;
using scale_cache::shape;

namespace {

void check_results(const problem& p) {
  for (const example::comparison& c : p.comparisons()) {
    INFO(std::string(c.name), " at M=", p.s.M, " K=", p.s.K, " N=", p.s.N, " O=", p.s.O);
    CHECK(c.error() <= c.tolerance);
  }
}

fl::fault fault_with(bug which, const shape& s) {
  const problem p(s, which);
  return fault_of([&] { p.run(which); });
}

void check_overrun_of_red(const shape& s, unsigned threads) {
  const fl::fault f = fault_with(bug::block_size, s);
  expect(f, kind::out_of_bounds, "red", {f.thread[0]}, {256}, "red[t] = largest");
  CHECK(f.space == fl::memory_space::shared);
  CHECK(f.dim == 0);
  CHECK(f.thread[0] >= 256);
  CHECK(f.thread[0] < threads);
  CHECK(f.count == s.M * (threads - 256));
  CHECK(contains(f.function, "quantise_kernel"));
}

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

TEST_CASE("the fixed kernels match the reference") {
  for (const shape& s : shapes) {
    const problem p(s);
    p.run();
    check_results(p);
  }
}

TEST_CASE("the twin matches the reference") {
  for (const shape& s : shapes) {
    const problem p(s);
    twin::scale_cache::run(p);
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

TEST_CASE("MIXQ's launch is clean and right with 512 features") {
  const problem p({1, 512, 8, 0}, bug::block_size);
  CHECK(faults_of([&] { p.run(bug::block_size); }).empty());
  check_results(p);
}

TEST_CASE("more than 256 threads overrun the shared array" * if_checked()) {
  check_overrun_of_red({1, 544, 8, 0}, 272);
  check_overrun_of_red({1, 1024, 8, 0}, 512);
}

TEST_CASE("the reported size overruns it in every block" * if_checked()) {
  check_overrun_of_red({13, 4096, 8, 0}, 512);
}

TEST_CASE("1024 rows fit MIXQ's cache") {
  const problem p({1024, 16, 2, 0}, bug::cache_rows);
  CHECK(faults_of([&] { p.run(bug::cache_rows); }).empty());
  check_results(p);
}

TEST_CASE("1025 rows overrun it" * if_checked()) {
  const fl::fault f = fault_with(bug::cache_rows, {1025, 512, 8, 0});
  expect(f, kind::out_of_bounds, "x_scale", {1024}, {1024}, "x_scale[m] = scale");
  CHECK(f.block[0] == 1024);
  CHECK(f.thread[0] == 0);
  CHECK(f.count == 1);
}

TEST_CASE("an outlier column of K is caught in every row, not only the last" * if_checked()) {
  const fl::fault f = fault_with(bug::outlier_column, {3, 512, 8, 1});
  expect(f, kind::out_of_bounds, "xn", {512}, {512}, "= row[column]");
  CHECK(f.count == 3);
}

TEST_CASE("a misaligned row is caught at its first wide load" * if_checked()) {
  const problem p({2, 512, 8, 0}, bug::misaligned_row);
  const std::vector<fl::fault> faults = faults_of([&] { p.run(bug::misaligned_row); });
  REQUIRE(!faults.empty());
  const fl::fault& f = faults.front();
  CHECK(f.kind == kind::misaligned);
  CHECK(f.name == "x");
  CHECK(f.alignment == 16);
  CHECK(f.block[0] == 1);
  CHECK(contains(source_of(f), "values = x8[c]"));
}

TEST_CASE("the fixed form refuses the data of each latent bug") {
  check_refused("x_scale has room for 1024 rows, and needs 1025",
                [] { problem({1025, 16, 1, 0}, bug::cache_rows).run(); });
  check_refused("the pitch of x is 20", [] { problem({2, 16, 1, 0}, bug::misaligned_row).run(); });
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
