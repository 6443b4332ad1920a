// The chunk_scan example without fixes/token_offset.patch: a 32-bit product.
#include "chunk_scan_checks.hpp"

TEST_CASE("a 32-bit token offset wraps at 115713 tokens" * if_checked()) {
  const long_sequence s(115713);
  const fl::fault f = fault_of([&] { s.run(); });
  expect(f, kind::offset_overflow, "", {}, {}, "fl::i32{first} * s.token");
  CHECK(f.operands == std::vector<fl::number>{std::int64_t{115712}, std::int64_t{18560}});
  CHECK(f.value == fl::number{std::int64_t{-2147352576}});
  CHECK(f.block[0] == 452);
}

TEST_CASE("a 32-bit token offset is clean and right at 115712 tokens") {
  const long_sequence s(115712);
  CHECK(faults_of([&] { s.run(); }).empty());
  s.check();
}
