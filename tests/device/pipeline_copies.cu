// Copies that fill with zeros, and shared addresses for inline PTX. CUDA's headers come before the
// library's here, and after it in copies.cu.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda_pipeline.h>

#include <cuda/pipeline>
#include <cuda/ptx>

#include "support/device.hpp"

namespace {

__global__ void fill_tail(fl::ptr<const int> x, int from, int size, int zeros, fl::ptr<int> out) {
  alignas(16) __shared__ fl::array<int, 4> tile;
  for (int& element : tile) element = -1;
  __pipeline_memcpy_async(tile, x + from, size, zeros);  // faults
  __pipeline_commit();
  __pipeline_wait_prior(0);
  for (int i = 0; i < 4; ++i) out[i] = tile[i];
}

__device__ int last_of_four(unsigned address) {
  int4 v;
  asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
               : "r"(address)
               : "memory");
  return v.w;
}

}  // namespace

TEST_CASE("bytes that are filled with zeros are not read") {
  const device_buffer<int> data(ramp<int>(8));
  const device_buffer<int> result(ramp<int>(4));
  const auto copy = [&](int from, int size, int zeros) {
    return [=, x = fl::bind(data.data(), 6, "x"), out = bound(result, "out")] {
      fill_tail<<<1, 1>>>(x, from, size, zeros, out);
    };
  };
  CHECK(faults_of(copy(4, 16, 8)).empty());
  CHECK(result.to_host() == std::vector{4, 5, 0, 0});
  CHECK(faults_of(copy(4000, 16, 16)).empty());
  CHECK(result.to_host() == std::vector{0, 0, 0, 0});
  CHECK(faults_of(copy(2, 8, 0)).empty());
  CHECK(result.to_host() == std::vector{2, 3, -1, -1});
  CHECK(faults_of(copy(5, 4, 0)).empty());
  CHECK(result.to_host() == std::vector{5, -1, -1, -1});
  if (!checked) return;
  CHECK(expect(fault_of(copy(4, 16, 7)), kind::out_of_bounds, "x", {4}, {6}).width == 9);
  CHECK(expect(fault_of(copy(1, 8, 0)), kind::misaligned, "x", {1}, {6}).alignment == 8);
}

TEST_CASE("qualified copies, between types and from raw pointers") {
  const device_buffer<int> data(ramp<int>(4));
  const int* const raw = data.data();
  const auto x = bound(data, "x");
  run([=] __device__ {
    alignas(16) __shared__ fl::array<char, 8> bytes;
    __shared__ int plain[4];
    auto pipeline = cuda::make_pipeline();
    pipeline.producer_acquire();
    cuda::memcpy_async(bytes + 1, x + 3, 4, pipeline);
    pipeline.producer_commit();
    pipeline.consumer_wait();
    const auto block = cooperative_groups::this_thread_block();
    cooperative_groups::memcpy_async(block, plain, raw, 8);
    cooperative_groups::memcpy_async(block, plain + 2, x + 2, 8);
    cooperative_groups::wait(block);
    DEVICE_CHECK(bytes[1] == 3 && plain[1] == 1 && plain[3] == 3);
  });
}

TEST_CASE("a shared address is checked for what will be touched there") {
  run([] __device__ {
    alignas(16) __shared__ fl::array<int, 8> tile;
    for (int i = 0; i < 8; ++i) tile[i] = 10 * i;
    const auto start = __cvta_generic_to_shared(tile.elements());
    DEVICE_CHECK(__cvta_generic_to_shared(tile) == start);
    DEVICE_CHECK(__cvta_generic_to_shared(tile + 7) == start + 28);
    DEVICE_CHECK(last_of_four(fl::shared_address<16>(tile + 4)) == 70);
    DEVICE_CHECK(fl::shared_address<32>(tile) == start);
    DEVICE_CHECK(fl::shared_address<12>(tile + 5) == start + 20);
  });
  if (!checked) return;

  fl::fault f = caught([] __device__ {
    __shared__ fl::array<int, 8> tile;
    __cvta_generic_to_shared(tile + opaque(8));  // faults
  });
  CHECK(expect(f, kind::out_of_bounds, "", {8}, {8}).space == fl::memory_space::shared);
  f = caught([] __device__ {
    alignas(16) __shared__ int tile[7];
    fl::shared_address<16>(fl::view(tile, "tile") + opaque(4));  // faults
  });
  CHECK(expect(f, kind::out_of_bounds, "tile", {4}, {7}).width == 16);
  f = caught([] __device__ {
    alignas(16) __shared__ int tile[8];
    fl::shared_address<16>(fl::view(tile, "tile") + opaque(2));  // faults
  });
  CHECK(expect(f, kind::misaligned, "tile", {2}, {8}).alignment == 16);
}

TEST_CASE("an instruction for shared memory refuses global memory, and the reverse" *
          if_checked()) {
  const device_buffer<int> data(4);
  const auto g = bound(data, "g");
  fl::fault f =
      caught([=] __device__ { g[0] = static_cast<int>(fl::shared_address<16>(g)); });  // faults
  CHECK(contains(expect(f, kind::wrong_space, "g", {}, {}).message,
                 "in global memory, and this needs shared"));
  f = caught([=] __device__ { g[0] = static_cast<int>(__cvta_generic_to_shared(g)); });  // faults
  expect(f, kind::wrong_space, "g", {}, {});
  f = caught([=] __device__ {
    alignas(16) __shared__ fl::array<int, 4> tile;
    __pipeline_memcpy_async(g, tile, 16);  // faults
  });
  expect(f, kind::wrong_space, "g", {}, {});
  f = caught([] __device__ {
    alignas(16) __shared__ fl::array<int, 8> tile;
    __pipeline_memcpy_async(tile, tile + 4, 16);  // faults
  });
  CHECK(expect(f, kind::wrong_space, "", {}, {}).space == fl::memory_space::shared);
}

namespace {

// It writes -1 where the target has no bulk copies.
__global__ void store_in_bulk(fl::ptr<int> out, [[maybe_unused]] int bytes) {
#if __CUDA_ARCH__ >= 900
  alignas(16) __shared__ fl::array<int, 8> tile;
  for (int i = 0; i < 8; ++i) tile[i] = i + 1;
  namespace ptx = cuda::ptx;
  ptx::fence_proxy_async();
  ptx::cp_async_bulk(ptx::space_global, ptx::space_shared, out, tile, bytes);  // faults
  ptx::cp_async_bulk_commit_group();
  ptx::cp_async_bulk_wait_group(ptx::n32_t<0>{});
#else
  out[0] = -1;
#endif
}

}  // namespace

TEST_CASE("a bulk copy checks its whole range") {
  const device_buffer<int> data(std::vector<int>(6));
  const auto storing = [&](int first, int bytes) {
    return [&, first, bytes] { store_in_bulk<<<1, 1>>>(bound(data, "out") + first, bytes); };
  };
  CHECK(faults_of(storing(0, 16)).empty());
  if (data.to_host()[0] == -1) return;
  CHECK(data.to_host() == std::vector{1, 2, 3, 4, 0, 0});
  if (!checked) return;
  CHECK(expect(fault_of(storing(0, 32)), kind::out_of_bounds, "out", {0}, {6}).width == 32);
  expect(fault_of(storing(1, 16)), kind::misaligned, "out", {1}, {6});
}
