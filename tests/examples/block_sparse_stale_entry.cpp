// The block_sparse example without fixes/stale_entry.patch: a column that k lacks.
#include "block_sparse_checks.hpp"

TEST_CASE("a stale table entry reads past the tokens of k" * if_checked()) {
  const problem p(full_layout(2, 3), {1, 64, 64});
  const fl::fault f = fault_of([&] { p.run_sdd(); });
  const unsigned t = f.thread[0];  // Threads 0 to 3 read token 192, the first that is missing.
  expect(f, kind::out_of_bounds, "k", {0, 0, 192 + t / 4, t % 4 * 8}, {1, 1, 192, 64},
         "col * BS + i");
  CHECK(f.dim == 2);
  CHECK(f.access == fl::access_kind::read);
  CHECK(f.block[0] == 5);
  CHECK(f.count == 128);
}
