// The WKV example: its reference, its results and its baseline.
#include "baselines/wkv.hpp"

#include "wkv_checks.hpp"

namespace {

const std::vector<wkv::shape> shapes{{1, 1, 1, 64}, {3, 1, 2, 64},  {2, 2, 1, 64},  {1, 3, 2, 64},
                                     {1, 4, 1, 64}, {2, 19, 3, 64}, {1, 257, 1, 64}};

}  // namespace

TEST_CASE("the reference's gradients agree with finite differences") {
  const wkv::shape shape{2, 6, 2, 3};
  auto in = wkv::random_inputs(shape, 7);
  for (double& w : in.w) w += 3;  // Strong decays, so that their gradient is large.
  const auto gradients = wkv::reference(shape, in);

  const auto loss = [&] {
    const auto y = wkv::reference(shape, in).y;
    return std::inner_product(y.begin(), y.end(), in.gy.begin(), 0.0);
  };
  const auto differences = [&](std::vector<double>& input) {
    constexpr double step = 1e-5;
    std::vector<double> slopes;
    for (double& x : input) {
      const double centre = x;
      x = centre + step;
      const double above = loss();
      x = centre - step;
      slopes.push_back((above - loss()) / (2 * step));
      x = centre;
    }
    return slopes;
  };
  std::vector<double> gu(in.u.size());
  for (std::size_t i = 0; i < gradients.gu.size(); ++i) gu[i % gu.size()] += gradients.gu[i];

  CHECK(relative_error(gradients.gr, differences(in.r)) < 1e-8);
  CHECK(relative_error(gradients.gk, differences(in.k)) < 1e-8);
  CHECK(relative_error(gradients.gv, differences(in.v)) < 1e-8);
  CHECK(relative_error(gradients.gw, differences(in.w)) < 1e-8);
  CHECK(relative_error(gu, differences(in.u)) < 1e-8);
}

TEST_CASE("the reference gives a case worked by hand") {
  const double halve = std::log(std::log(2.0));  // The raw decay for which d = 1/2.
  const auto y = wkv::reference({1, 3, 1, 1},
                                {{1, 2, 3}, {1, 1, 1}, {4, 5, 6}, {0, halve, 0}, {10}, {0, 0, 0}})
                     .y;
  CHECK(relative_error(y, std::vector{1. * (40 + 5 + 3), 2. * (4 + 50 + 6), 3. * (2 + 5 + 60)}) <
        1e-15);
}

TEST_CASE("the kernels match the reference") {
  for (const auto& s : shapes) {
    CAPTURE(s.tokens);
    const wkv::problem p(s.batch, s.tokens, s.heads);
    p.run();
    check_results(p);
  }
}

TEST_CASE("the baseline matches the reference") {
  for (const auto& s : shapes) {
    CAPTURE(s.tokens);
    const wkv::problem p(s.batch, s.tokens, s.heads);
    baseline::wkv::run(p);
    check_results(p);
  }
}

TEST_CASE("empty input launches nothing") {
  const wkv::problem no_tokens(2, 0, 1);
  no_tokens.run();
  CHECK(no_tokens.gu.to_host() == std::vector<float>(128, 0));
  CHECK_NOTHROW(wkv::problem(0, 5, 1).run());
  CHECK_NOTHROW(wkv::problem(1, 5, 0).run());
}

TEST_CASE("shapes that disagree are refused") {
  const wkv::problem p(1, 4, 1);
  CHECK_THROWS_WITH_AS(wkv::forward(p.in(), {p.y.data(), {1, 3, 64}}),
                       doctest::Contains("y has shape [1, 3, 64], and needs [1, 4, 64]"),
                       std::invalid_argument);
  auto in = p.in();
  in.r = {p.r.data(), {1, 4, 48}};
  CHECK_THROWS_WITH_AS(wkv::forward(in, p.over(p.y, "y")), doctest::Contains("multiple of 64"),
                       std::invalid_argument);
}
