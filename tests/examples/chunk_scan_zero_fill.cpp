// The chunk_scan example without fixes/zero_fill.patch: a mask that lags its cursor.
#include "chunk_scan_checks.hpp"

namespace {

fl::fault zero_fill_fault(const chunk_scan::shape& s, tiling tile) {
  const problem p(s);
  fl::fault f = fault_of([&] { p.run(tile); });
  REQUIRE(f.index.size() == 5);
  expect(f, kind::out_of_bounds, "part", f.index, {s.B, s.H, p.nc, p.height, s.Q},
         "cursor + lane + 1) = sum");
  CHECK(f.dim == 4);
  CHECK(f.access != fl::access_kind::read);
  CHECK(contains(f.function, "decay_gradient_kernel"));
  return f;
}

bool within(std::int64_t n, int low, int high) { return low <= n && n <= high; }

}  // namespace

TEST_CASE("the smallest faulty zero fill makes one stray store" * if_checked()) {
  const fl::fault f = zero_fill_fault(one_chunk(34), tiling::t32x64);
  CHECK(f.index == numbers{0, 0, 0, 0, 65});
  CHECK(f.count == 1);
  CHECK(zero_fill_fault(one_chunk(34), tiling::t32x128).index == numbers{0, 0, 0, 0, 129});
}

TEST_CASE("VMamba's chunk size makes 31 stray stores in each slab" * if_checked()) {
  const fl::fault f = zero_fill_fault({2, 100, 3, 4, 1, 4, 64}, tiling::t32x128);
  CHECK(f.index[3] == 0);
  CHECK(within(f.index[4], 129, 159));
  CHECK(f.count == 2 * 3 * 2 * 31);
}

TEST_CASE("a stray store is reported although it lands inside the tensor" * if_checked()) {
  const fl::fault f = zero_fill_fault(one_chunk(64), tiling::t32x64);
  CHECK(f.index[3] == 0);
  CHECK(within(f.index[4], 65, 95));
  CHECK(f.index[4] < f.extents[3] * f.extents[4]);
  CHECK(f.count == 31);
}

TEST_CASE("without checks that store raises no error" * doctest::skip(checked)) {
  const problem p(one_chunk(64));
  p.run(tiling::t32x64);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

TEST_CASE("longer chunks overrun their rows with every wide tile" * if_checked()) {
  struct trigger {
    int Q;
    tiling tile;
    int furthest;
  };
  for (const trigger t : {trigger{128, tiling::t32x64, 159}, trigger{128, tiling::t32x128, 223},
                          trigger{128, tiling::t64x128, 191}, trigger{256, tiling::t32x64, 287},
                          trigger{256, tiling::t32x128, 351}, trigger{256, tiling::t64x128, 319}}) {
    CAPTURE(t.furthest);
    CHECK(within(zero_fill_fault(one_chunk(t.Q), t.tile).index[4], t.Q, t.furthest));
  }
}

TEST_CASE("the faulty zero fill is clean and right for narrow tiles and for short chunks") {
  const auto control = [](int Q, tiling tile) {
    CAPTURE(Q);
    CAPTURE(tile);
    const problem p(one_chunk(Q));
    CHECK(faults_of([&] { p.run(tile); }).empty());
    check_results(p);
  };
  for (const int Q : {34, 64, 128, 256}) control(Q, tiling::t64x64), control(Q, tiling::t64x32);
  for (const tiling tile : tilings) control(32, tile), control(33, tile);
}
