// The block_sparse example without fixes/look_ahead.patch: a read with no guard.
#include "block_sparse_checks.hpp"

using block_sparse::dsd;

namespace {

void check_look_ahead(const problem& p, int table_size) {
  const fl::fault f = fault_of([&] { p.run_dsd(); });
  expect(f, kind::out_of_bounds, "lut", {table_size}, {table_size}, "start + 2 * (x + 2)");
  CHECK(f.access == fl::access_kind::read);
  CHECK(f.dim == 0);
  CHECK(contains(f.function, "dsd_kernel"));
  CHECK(f.block[0] == p.H * p.pattern.rows - 1);
  CHECK(f.count == p.Z * 128);
}

}  // namespace

TEST_CASE("one block makes the look-ahead read past the table" * if_checked()) {
  check_look_ahead(problem(full_layout(1, 1), {1, 64, 64}), 10);
}

TEST_CASE("the reported size does too" * if_checked()) {
  check_look_ahead(problem(full_layout(1, 94), {8, 64, 64}), 382);
}

TEST_CASE("only the last row does" * if_checked()) {
  check_look_ahead(problem(full_layout(3, 2), {1, 32, 8}), 26);
}

TEST_CASE("with one more pair of padding, the look-ahead is clean and right") {
  const problem p(full_layout(2, 2), {1, 64, 64});
  std::vector<int> padded = p.lut.to_host();
  padded.insert(padded.end(), {0, 0});
  const device_buffer<int> lut(padded);
  p.run_sdd();
  CHECK(faults_of([&] {
          dsd(p.s_view(), p.v_view(), {lut.data(), lut.size()}, p.o_view());
        }).empty());
  check_results(p);
}
