// The chunk_scan example without fixes/narrow_binding.patch: a view with 32-bit offsets.
#include "chunk_scan_checks.hpp"

TEST_CASE("32-bit offsets are refused at binding for 115713 tokens, in every build") {
  const fl::fault f = thrown_by([] { long_sequence(115713).run(); });
  INFO(fl::to_string(f));
  CHECK(f.kind == kind::bad_binding);
  CHECK(f.name == "step");
  CHECK(f.extents == numbers{1, 115713, 1});
  CHECK(contains(f.message, "2147614720"));
}

TEST_CASE("32-bit offsets are accepted where they fit") {
  const problem p(one_chunk(8));
  p.run(tiling::t64x64);
  check_results(p);
}
