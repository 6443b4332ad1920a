// The wkv example without fixes/token_limit.patch: an array with room for 256 tokens.
#include "wkv_checks.hpp"

namespace {

// Only the kernels that hold the bug, which at these sizes saves the emulator minutes.
fl::fault decay_fault(int batch, int tokens, int heads) {
  const wkv::problem p(batch, tokens, heads);
  return fault_of([&] {
    wkv::backward_decay(p.in(), p.over(p.gy, "gy"), p.over(p.gw, "gw"),
                        p.over(p.workspace, "workspace"));
  });
}

}  // namespace

TEST_CASE("the faulty form is clean and right from 2 to 256 tokens") {
  for (const int tokens : {2, 3, 256}) {
    const wkv::problem p(1, tokens, 1);
    CHECK(faults_of([&] { p.run(); }).empty());
    check_results(p);
  }
}

TEST_CASE("257 tokens overrun the per-thread array" * if_checked()) {
  const wkv::problem p(1, 257, 1);
  const fl::fault f = fault_of([&] { p.run(); });
  expect(f, kind::out_of_bounds, "buf", {254}, {254}, "buf(t - 2) =");
  CHECK(contains(f.file, "examples/wkv/kernels.cuh"));
  CHECK(contains(f.function, "decay_kernel"));
  CHECK(f.space == fl::memory_space::local);
  CHECK(f.dim == 0);
  CHECK(f.thread[0] < 64);
}

TEST_CASE("the reported sizes overrun it in every thread" * if_checked()) {
  const fl::fault f = decay_fault(4, 4096, 2);
  expect(f, kind::out_of_bounds, "buf", {4093}, {254}, "buf(t - 2) =");
  CHECK(f.count == 4 * 2 * 64);
  expect(decay_fault(8, 488, 4), kind::out_of_bounds, "buf", {485}, {254}, "buf(t - 2) =");
}

TEST_CASE("one token makes the faulty form read time 1" * if_checked()) {
  const fl::fault f = decay_fault(1, 1, 1);
  expect(f, kind::out_of_bounds, "e", {0, 1, f.thread[0]}, {1, 1, 64}, "z * e(b, at(t), c)");
  CHECK(f.dim == 1);
  CHECK(f.access == fl::access_kind::read);
}
