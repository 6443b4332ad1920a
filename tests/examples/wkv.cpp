// The WKV example: its reference, its results, its twin, and each trigger of its bug.
#include "twins/wkv.hpp"

#include "support/device.hpp"
#include "wkv/problem.hpp"

using example::relative_error;

namespace {

void check_results(const wkv::problem& p) {
  const auto actual = p.results();
  const auto expected = p.expected();
  CHECK(relative_error(actual.y, expected.y) <= p.tolerance());
  CHECK(relative_error(actual.gr, expected.gr) <= p.tolerance());
  CHECK(relative_error(actual.gk, expected.gk) <= p.tolerance());
  CHECK(relative_error(actual.gv, expected.gv) <= p.tolerance());
  CHECK(relative_error(actual.gw, expected.gw) <= p.tolerance());
  CHECK(relative_error(actual.gu, expected.gu) <= p.tolerance());
}

// Only the kernels that hold the bug, which at these sizes saves the emulator minutes.
fl::fault decay_fault(int batch, int tokens, int heads) {
  const wkv::problem p(batch, tokens, heads);
  return fault_of([&] {
    wkv::backward_decay(p.in(), p.over(p.gy, "gy"), p.over(p.gw, "gw"),
                        p.over(p.workspace, "workspace"), wkv::bug::token_limit);
  });
}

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

TEST_CASE("the fixed kernels match the reference") {
  for (const auto& s : shapes) {
    CAPTURE(s.tokens);
    const wkv::problem p(s.batch, s.tokens, s.heads);
    p.run(wkv::bug::none);
    check_results(p);
  }
}

TEST_CASE("the twin matches the reference") {
  for (const auto& s : shapes) {
    CAPTURE(s.tokens);
    const wkv::problem p(s.batch, s.tokens, s.heads);
    twin::wkv::run(p);
    check_results(p);
  }
}

TEST_CASE("the faulty form is clean and right from 2 to 256 tokens") {
  for (const int tokens : {2, 3, 256}) {
    const wkv::problem p(1, tokens, 1);
    CHECK(faults_of([&] { p.run(wkv::bug::token_limit); }).empty());
    check_results(p);
  }
}

TEST_CASE("257 tokens overrun the per-thread array" * if_checked()) {
  const wkv::problem p(1, 257, 1);
  const fl::fault f = fault_of([&] { p.run(wkv::bug::token_limit); });
  expect(f, kind::out_of_bounds, "buf", {254}, {254}, "buf[t - 2] =");
  CHECK(contains(f.file, "examples/wkv/kernels.cuh"));
  CHECK(contains(f.function, "decay_kernel"));
  CHECK(f.space == fl::memory_space::local);
  CHECK(f.dim == 0);
  CHECK(f.thread[0] < 64);
}

TEST_CASE("the reported sizes overrun it in every thread" * if_checked()) {
  const fl::fault f = decay_fault(4, 4096, 2);
  expect(f, kind::out_of_bounds, "buf", {4093}, {254}, "buf[t - 2] =");
  CHECK(f.count == 4 * 2 * 64);
  expect(decay_fault(8, 488, 4), kind::out_of_bounds, "buf", {485}, {254}, "buf[t - 2] =");
}

TEST_CASE("one token makes the faulty form read time 1" * if_checked()) {
  const fl::fault f = decay_fault(1, 1, 1);
  expect(f, kind::out_of_bounds, "e", {0, 1, f.thread[0]}, {1, 1, 64}, "z * e(b, at(t), c)");
  CHECK(f.dim == 1);
  CHECK(f.access == fl::access_kind::read);
}

TEST_CASE("empty input launches nothing") {
  const wkv::problem no_tokens(2, 0, 1);
  no_tokens.run(wkv::bug::none);
  CHECK(no_tokens.gu.to_host() == std::vector<float>(128, 0));
  CHECK_NOTHROW(wkv::problem(0, 5, 1).run(wkv::bug::none));
  CHECK_NOTHROW(wkv::problem(1, 5, 0).run(wkv::bug::none));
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
