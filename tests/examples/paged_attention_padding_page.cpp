// The paged attention example without fixes/padding_page.patch: it reads the table's padding.
#include "paged_attention/problem.hpp"
#include "support/device.hpp"

using paged_attention::problem;

TEST_CASE("the padding page of a shorter sequence is reported" * if_checked()) {
  const problem p({{40, 20}, 2, 1});
  const std::vector<fl::fault> faults = faults_of([&] { p.run(); });
  REQUIRE(faults.size() == 2);
  CHECK(faults[1].kind == kind::unwritten);  // The faulting threads have exited.
  const fl::fault& f = faults[0];
  expect(f, kind::out_of_bounds, "keys", {-1}, {5, 2, 16, 128}, "p.keys[page]");
  CHECK(f.block[1] == 1);
  CHECK(contains(f.hint, "padding"));
  CHECK(contains(f.arguments, R"("block_table" [2, 3])"));
}

TEST_CASE("sequences with equally many pages hide the bug") {
  const problem p({{40, 33}, 2, 1});
  p.run();
  const example::comparison out = p.result();
  CHECK(out.error() <= out.tolerance);
}
