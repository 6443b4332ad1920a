// The paged attention example: its reference, its results, its baseline, and what it refuses.
#include "baselines/paged_attention.hpp"

#include "paged_attention/problem.hpp"
#include "support/device.hpp"

using paged_attention::batch;
using paged_attention::problem;

namespace {

// No token, one, a page less one, a whole page, a page and one, and several pages.
const std::vector<batch>& batches() {
  static const std::vector<batch> all{
      {{0, 1, 15, 16, 17, 100}, 2, 2}, {{33}, 1, 1}, {{48, 32}, 1, 3}};
  return all;
}

void check_result(const problem& p) {
  const example::comparison out = p.result();
  CHECK(out.error() <= out.tolerance);
}

}  // namespace

TEST_CASE("the reference gives a case worked by hand") {
  // The scores are 0 and log 3, so the weights are a quarter and three quarters.
  const auto out =
      paged_attention::reference({1, 0}, {{0, 5}, {2 * std::log(3.0), 7}}, {{4, 0}, {8, -4}}, 0.5);
  CHECK(example::relative_error(out, std::vector{7.0, -3.0}) < 1e-15);
}

TEST_CASE("the kernel and its baseline match the reference") {
  for (const batch& size : batches()) {
    const problem p(size);
    CHECK(faults_of([&] { p.run(); }).empty());
    check_result(p);
    fl::check(cudaMemset(p.out.data(), 0xff, p.out.size() * sizeof(__half)));
    baseline::paged_attention::run(p);
    check_result(p);
  }
}

TEST_CASE("an empty batch launches nothing, and shapes that disagree are refused") {
  CHECK(faults_of([] { problem({{}, 2, 2}).run(); }).empty());
  const problem p({{20, 3}, 2, 2});
  paged_attention::params wrong = p.bound();
  wrong.lengths = wrong.lengths.slice(0, 1);
  CHECK_THROWS_WITH(paged_attention::decode(wrong), "lengths has shape [1], and needs [2].");
  wrong = p.bound();
  wrong.heads_per_cache_head = 1;
  CHECK_THROWS_AS(paged_attention::decode(wrong), std::invalid_argument);
}

TEST_CASE("a page that the cache does not have is reported" * if_checked()) {
  const problem p({{20, 3}, 1, 1});
  fl::check(cudaMemcpy(p.block_table.data() + 1, &p.pages, sizeof(int), cudaMemcpyHostToDevice));
  const std::vector<fl::fault> faults = faults_of([&] { p.run(); });
  REQUIRE(faults.size() == 2);
  expect(faults[0], kind::out_of_bounds, "keys", {3}, {3, 1, 16, 128}, "p.keys[page]");
  CHECK(faults[1].kind == kind::unwritten);  // The faulting threads have exited.
}
