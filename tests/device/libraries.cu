// CUB and CUDA's asynchronous copies, on checked pointers.
#include <cuda_pipeline_primitives.h>

#include <cub/block/block_load.cuh>
#include <cub/block/block_store.cuh>

#include "support/device.hpp"

namespace {

constexpr int threads = 64;
constexpr int items = 4;
constexpr int tile = threads * items;

// Doubles `count` numbers, with a guarded load and store for the ragged last tile.
template <cub::BlockLoadAlgorithm Loading, cub::BlockStoreAlgorithm Storing>
__global__ void twice(fl::ptr<const int> in, fl::ptr<int> out, int count) {
  using Load = cub::BlockLoad<int, threads, items, Loading>;
  using Store = cub::BlockStore<int, threads, items, Storing>;
  __shared__ typename Load::TempStorage load_storage;
  __shared__ typename Store::TempStorage store_storage;
  for (int left = count; left > 0; left -= tile, in += tile, out += tile) {  // moves
    fl::array<int, items> mine;
    if (left >= tile) {
      Load(load_storage).Load(in, mine.elements());
    } else {
      Load(load_storage).Load(in, mine.elements(), left, 0);
    }
    for (int i = 0; i < items; ++i) mine[i] *= 2;
    if (left >= tile) {
      Store(store_storage).Store(out, mine.elements());
    } else {
      Store(store_storage).Store(out, mine.elements(), left);
    }
    __syncthreads();
  }
}

template <cub::BlockLoadAlgorithm Loading, cub::BlockStoreAlgorithm Storing>
void check_algorithm() {
  for (const int count : {1, tile, 2 * tile + 37}) {
    const device_buffer<int> in(ramp<int>(count));
    const device_buffer<int> out(count);
    std::vector<int> expected = ramp<int>(count);
    for (int& x : expected) x *= 2;
    twice<Loading, Storing><<<1, threads>>>(bound(in, "in"), bound(out, "out"), count);
    CHECK(out.to_host() == expected);
  }
  if (!checked) return;
  const device_buffer<int> in(300);
  const device_buffer<int> out(301);
  const auto faults = faults_of(
      [&] { twice<Loading, Storing><<<1, threads>>>(bound(in, "in"), bound(out, "out"), 301); });
  REQUIRE(faults.size() == 1);
  expect(faults[0], kind::out_of_bounds, "in", {300}, {300}, "");
  CHECK(contains(faults[0].file, "cub"));
  CHECK(contains(source_at(faults[0].formed_at), "// moves"));
  CHECK(contains(faults[0].bound_at, "device.hpp"));
}

// CUB vectorises only raw pointers, so the alignment is checked on the way to one.
__global__ void fill_rows(fl::ptr<int> out, int pitch) {
  int mine[items] = {1, 2, 3, 4};
  int* const row = fl::checked_raw<16>(out + blockIdx.x * pitch, tile);  // faults
  cub::BlockStore<int, threads, items, cub::BLOCK_STORE_VECTORIZE>().Store(row, mine);
}

}  // namespace

TEST_CASE("BlockLoad and BlockStore take pointers, ragged tails included") {
  check_algorithm<cub::BLOCK_LOAD_DIRECT, cub::BLOCK_STORE_DIRECT>();
  check_algorithm<cub::BLOCK_LOAD_STRIPED, cub::BLOCK_STORE_STRIPED>();
  check_algorithm<cub::BLOCK_LOAD_VECTORIZE, cub::BLOCK_STORE_VECTORIZE>();
  check_algorithm<cub::BLOCK_LOAD_TRANSPOSE, cub::BLOCK_STORE_TRANSPOSE>();
  check_algorithm<cub::BLOCK_LOAD_WARP_TRANSPOSE, cub::BLOCK_STORE_WARP_TRANSPOSE>();
}

TEST_CASE("a vectorised store is checked through checked_raw") {
  const device_buffer<int> out(2 * tile + 4);
  fill_rows<<<2, threads>>>(bound(out, "out"), tile + 4);
  CHECK(out.to_host().back() == 4);
  if (!checked) return;
  const fl::fault f = fault_of([&] { fill_rows<<<2, threads>>>(bound(out, "out"), tile + 1); });
  CHECK(expect(f, kind::misaligned, "out", {tile + 1}, {2 * tile + 4}).alignment == 16);
}

TEST_CASE("an asynchronous copy takes checked ranges at both ends") {
  const device_buffer<int> data(ramp<int>(256));
  const auto p = bound(data, "p");
  const auto copy = [=] __device__ {
    alignas(16) __shared__ fl::array<int, 128> stage;
    const int i = 4 * threadIdx.x;
    int* const to = fl::checked_raw<16>(stage + i, 4);  // faults
    __pipeline_memcpy_async(to, fl::checked_raw<16>(p + i, 4), 16);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    DEVICE_CHECK(stage[i + 3] == i + 3);
  };
  run(copy, {1, 32});
  if (!checked) return;
  const fl::fault f = expect(caught(copy, {1, 33}), kind::out_of_bounds, "", {128}, {128});
  CHECK(f.space == fl::memory_space::shared);
}
