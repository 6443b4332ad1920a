// CUB's block and warp primitives, which lean on inline PTX, against the standard algorithms.
#include <algorithm>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_load.cuh>
#include <cub/warp/warp_merge_sort.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cub/warp/warp_store.cuh>
#include <numeric>

#include "harness.cuh"

namespace {

constexpr int threads = 96;
constexpr int items = 4;
constexpr int tile = threads * items;

template <class T>
std::vector<T> scrambled(int count) {
  return tabulate(count, [](int k) { return static_cast<T>(k * 7919 % 1009 - 500); });
}

// Copies `count` values, which is a whole tile or a ragged one, adding one to each.
template <class Load, class Store, int Tile>
__global__ void increment(const int* from, int* to, int count) {
  __shared__ typename Load::TempStorage load_storage;
  __shared__ typename Store::TempStorage store_storage;
  int values[items];
  count == Tile ? Load(load_storage).Load(from, values)
                : Load(load_storage).Load(from, values, count, 0);
  for (int& value : values) ++value;
  count == Tile ? Store(store_storage).Store(to, values)
                : Store(store_storage).Store(to, values, count);
}

template <class Load, class Store, int Threads>
void check_transfer() {
  for (const int count : {Threads * items, Threads * items - 3, 1}) {
    const auto values = scrambled<int>(count);
    const buffer<int> results(count);
    increment<Load, Store, Threads * items>
        <<<1, Threads>>>(buffer(values).get(), results.get(), count);
    CHECK(results.read() == tabulate(count, [&](int k) { return values[k] + 1; }));
  }
}

template <cub::BlockLoadAlgorithm Load, cub::BlockStoreAlgorithm Store>
void check_block_transfer() {
  check_transfer<cub::BlockLoad<int, threads, items, Load>,
                 cub::BlockStore<int, threads, items, Store>, threads>();
}

template <cub::WarpLoadAlgorithm Load, cub::WarpStoreAlgorithm Store>
void check_warp_transfer() {
  check_transfer<cub::WarpLoad<int, items, Load>, cub::WarpStore<int, items, Store>, 32>();
}

// Replaces each thread's items with what step(primitive, items) makes of them.
template <class Primitive, class T, class Step>
__global__ void transform_items(T* data, Step step) {
  __shared__ typename Primitive::TempStorage storage;
  auto& own = reinterpret_cast<T(*)[items]>(data)[threadIdx.x];
  T values[items];
  for (int k = 0; k < items; ++k) values[k] = own[k];
  Primitive primitive(storage);
  step(primitive, values);
  for (int k = 0; k < items; ++k) own[k] = values[k];
}

template <class Primitive, class T, class Step>
std::vector<T> transformed(const std::vector<T>& values, Step step) {
  const buffer<T> data(values);
  transform_items<Primitive><<<1, static_cast<u32>(values.size() / items)>>>(data.get(), step);
  return data.read();
}

struct ascending {
  template <class T>
  __device__ bool operator()(T a, T b) const {
    return a < b;
  }
};

struct scan_items {
  template <class Scan, class Items>
  __device__ void operator()(Scan& scan, Items& values) const {
    scan.InclusiveSum(values, values);
  }
};

struct sum_items {
  template <class Reduce, class Items>
  __device__ void operator()(Reduce& reduce, Items& values) const {
    values[0] = reduce.Sum(values);
  }
};

struct radix_sort {
  template <class Sort, class Items>
  __device__ void operator()(Sort& sort, Items& values) const {
    sort.Sort(values);
  }
};

struct merge_sort {
  template <class Sort, class Items>
  __device__ void operator()(Sort& sort, Items& values) const {
    sort.Sort(values, ascending{});
  }
};

template <class T>
std::vector<T> sorted(std::vector<T> values) {
  std::sort(values.begin(), values.end());
  return values;
}

}  // namespace

TEST_CASE("BlockLoad and BlockStore") {
  using namespace cub;
  check_block_transfer<BLOCK_LOAD_DIRECT, BLOCK_STORE_TRANSPOSE>();
  check_block_transfer<BLOCK_LOAD_STRIPED, BLOCK_STORE_STRIPED>();
  check_block_transfer<BLOCK_LOAD_VECTORIZE, BLOCK_STORE_WARP_TRANSPOSE>();
  check_block_transfer<BLOCK_LOAD_TRANSPOSE, BLOCK_STORE_WARP_TRANSPOSE_TIMESLICED>();
  check_block_transfer<BLOCK_LOAD_WARP_TRANSPOSE, BLOCK_STORE_VECTORIZE>();
  check_block_transfer<BLOCK_LOAD_WARP_TRANSPOSE_TIMESLICED, BLOCK_STORE_DIRECT>();
}

TEST_CASE("WarpLoad and WarpStore") {
  using namespace cub;
  check_warp_transfer<WARP_LOAD_DIRECT, WARP_STORE_TRANSPOSE>();
  check_warp_transfer<WARP_LOAD_STRIPED, WARP_STORE_STRIPED>();
  check_warp_transfer<WARP_LOAD_VECTORIZE, WARP_STORE_DIRECT>();
  check_warp_transfer<WARP_LOAD_TRANSPOSE, WARP_STORE_VECTORIZE>();
}

TEST_CASE_TEMPLATE("BlockScan and BlockReduce", T, int, float, s64) {
  using namespace cub;
  const auto values = scrambled<T>(tile);
  std::vector<T> sums(tile);
  std::partial_sum(values.begin(), values.end(), sums.begin());
  CHECK(transformed<BlockScan<T, threads, BLOCK_SCAN_RAKING>>(values, scan_items{}) == sums);
  CHECK(transformed<BlockScan<T, threads, BLOCK_SCAN_RAKING_MEMOIZE>>(values, scan_items{}) ==
        sums);
  CHECK(transformed<BlockScan<T, threads, BLOCK_SCAN_WARP_SCANS>>(values, scan_items{}) == sums);
  CHECK(transformed<BlockReduce<T, threads, BLOCK_REDUCE_RAKING>>(values, sum_items{})[0] ==
        sums.back());
  CHECK(transformed<BlockReduce<T, threads, BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>>(
            values, sum_items{})[0] == sums.back());
  CHECK(transformed<BlockReduce<T, threads, BLOCK_REDUCE_WARP_REDUCTIONS>>(
            values, sum_items{})[0] == sums.back());
}

TEST_CASE_TEMPLATE("WarpScan and WarpReduce in logical warps of 8", T, int, double) {
  check_each_thread(
      32,
      [] __device__(int k) {
        __shared__ typename cub::WarpScan<T, 8>::TempStorage scan[4];
        __shared__ typename cub::WarpReduce<T, 8>::TempStorage reduce[4];
        T before;
        cub::WarpScan<T, 8>(scan[k / 8]).ExclusiveSum(k, before);
        const T total = cub::WarpReduce<T, 8>(reduce[k / 8]).Sum(static_cast<T>(k));
        return k % 8 == 0 ? total : before;
      },
      [](int k) {
        T sum = 0;
        for (int n = k / 8 * 8; n < (k % 8 == 0 ? k + 8 : k); ++n) sum += n;
        return sum;
      });
}

TEST_CASE_TEMPLATE("sorting", T, int, float) {
  const auto values = scrambled<T>(128 * items);
  CHECK(transformed<cub::BlockRadixSort<T, 128, items>>(values, radix_sort{}) == sorted(values));
  CHECK(transformed<cub::BlockMergeSort<T, 128, items>>(values, merge_sort{}) == sorted(values));
  const auto few = scrambled<T>(32 * items);
  CHECK(transformed<cub::WarpMergeSort<T, items>>(few, merge_sort{}) == sorted(few));
}
