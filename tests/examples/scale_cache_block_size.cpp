// The scale_cache example without fixes/block_size.patch: up to 512 threads.
#include "scale_cache_checks.hpp"

namespace {

void check_overrun_of_red(const shape& s, unsigned threads) {
  const fl::fault f = fault_at(s);
  expect(f, kind::out_of_bounds, "red", {f.thread[0]}, {256}, "red[t] = largest");
  CHECK(f.space == fl::memory_space::shared);
  CHECK(f.dim == 0);
  CHECK(f.thread[0] >= 256);
  CHECK(f.thread[0] < threads);
  CHECK(f.count == s.M * (threads - 256));
  CHECK(contains(f.function, "quantise_kernel"));
}

}  // namespace

TEST_CASE("MIXQ's launch is clean and right with 512 features") {
  const problem p({1, 512, 8, 0});
  CHECK(faults_of([&] { p.run(); }).empty());
  check_results(p);
}

TEST_CASE("more than 256 threads overrun the shared array" * if_checked()) {
  check_overrun_of_red({1, 544, 8, 0}, 272);
  check_overrun_of_red({1, 1024, 8, 0}, 512);
}

TEST_CASE("the reported size overruns it in every block" * if_checked()) {
  check_overrun_of_red({13, 4096, 8, 0}, 512);
}
