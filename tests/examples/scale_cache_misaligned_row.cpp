// The scale_cache example without fixes/misaligned_row.patch: a pitch of K + 4.
#include "scale_cache_checks.hpp"

TEST_CASE("a misaligned row is caught at its first wide load" * if_checked()) {
  const problem p({2, 512, 8, 0});
  const std::vector<fl::fault> faults = faults_of([&] { p.run(); });
  REQUIRE(!faults.empty());
  const fl::fault& f = faults.front();
  CHECK(f.kind == kind::misaligned);
  CHECK(f.name == "x");
  CHECK(f.alignment == 16);
  CHECK(f.block[0] == 1);
  CHECK(contains(source_of(f), "values = x8[c]"));
}
