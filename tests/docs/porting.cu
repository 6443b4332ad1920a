// The code in docs/porting.md. Each kernel is run before and after its port, and must agree.
#include <cuda_pipeline_primitives.h>

#include <cub/block/block_load.cuh>
#include <cub/block/block_store.cuh>

#include "support/device.hpp"

namespace before {

__global__ void axpy(float a, const float* __restrict__ x, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

__global__ void copy_rows(const float* in, float* out, int width) {
  const float4* from = reinterpret_cast<const float4*>(&in[blockIdx.x * width]);
  float4* to = reinterpret_cast<float4*>(&out[blockIdx.x * width]);
  to[threadIdx.x] = __ldg(&from[threadIdx.x]);
}

__global__ void histogram(const int* keys, int* counts) {
  __shared__ int bins[32];
  bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[keys[threadIdx.x]], 1);
  __syncthreads();
  atomicAdd(&counts[threadIdx.x], bins[threadIdx.x]);
}

struct block {
  float scale;
  signed char levels[12];
};

__global__ void dequantise(const block* w, float* out) {
  const int b = blockIdx.x, t = threadIdx.x;
  const auto* pair = w[b].levels + 2 * t;
  out[b * blockDim.x + t] = w[b].scale * (pair[0] + pair[1]);
}

__global__ void gather(const float* cache, const int* pages, float* out, int page_size) {
  const int offset = pages[blockIdx.x] * page_size;
  out[blockIdx.x * page_size + threadIdx.x] = cache[offset + threadIdx.x];
}

__global__ void transpose(const float* __restrict__ in, float* out, int M, int N, int pitch) {
  const int m = blockIdx.x, n = threadIdx.x;
  if (n < N) out[n * M + m] = in[m * pitch + n];
}

using Load = cub::BlockLoad<float, 32, 4>;
using Store = cub::BlockStore<float, 32, 4, cub::BLOCK_STORE_VECTORIZE>;

__global__ void pad_row(const float* in, float* out, int valid) {
  float items[4];
  Load().Load(in, items, valid, 0.F);
  Store().Store(out, items);
}

__global__ void prefetch(const float* in, float* out, int n) {
  alignas(16) __shared__ float tile[128];
  const int i = 4 * threadIdx.x;
  __pipeline_memcpy_async(tile + i, in + i, 16, i < n ? 0 : 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[threadIdx.x] = tile[i];
}

}  // namespace before

namespace after {

using before::block;
using before::Load;
using before::Store;

__global__ void axpy(float a, fl::restrict_ptr<const float> x, fl::ptr<float> y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] += a * x[i];
}

void launch_axpy(float a, const float* x, float* y, int n) {
  axpy<<<(n + 255) / 256, 256>>>(a, fl::bind(x, n, "x"), fl::bind(y, n, "y"), n);
  fl::check_launch();
}

__global__ void copy_rows(fl::ptr<const float> in, fl::ptr<float> out, int width) {
  const auto from = fl::cast<float4>(fl::limit(in + blockIdx.x * width, width));
  const auto to = fl::cast<float4>(fl::limit(out + blockIdx.x * width, width));
  to[threadIdx.x] = __ldg(from + threadIdx.x);
}

__global__ void histogram(fl::ptr<const int> keys, fl::ptr<int> counts) {
  const auto bins = fl::dynamic_shared<int>(0, fl::rest, "bins");
  __shared__ fl::array<int, 32> staged;
  staged[threadIdx.x] = keys[threadIdx.x];
  bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[fl::view(staged, "staged")[threadIdx.x]], 1);
  __syncthreads();
  atomicAdd(counts + threadIdx.x, bins[threadIdx.x]);
}

__global__ void dequantise(fl::ptr<const block> w, fl::ptr<float> out) {
  const int b = blockIdx.x, t = threadIdx.x;
  const auto pair = fl::view(w[b].levels, "levels") + 2 * t;  // Was w[b].levels + 2 * t.
  out[b * blockDim.x + t] = w[b].scale * (pair[0] + pair[1]);
}

__global__ void gather(fl::ptr<const float> cache, fl::ptr<const int> pages, fl::ptr<float> out,
                       fl::i32 page_size) {
  FAULTLINE_ASSERT(blockDim.x <= static_cast<unsigned>(page_size), blockDim.x, page_size);
  const fl::i32 offset = fl::expect_range(pages, 0, INT_MAX, blockIdx.x) * page_size;
  out[blockIdx.x * page_size + threadIdx.x] = cache[offset + threadIdx.x];
}

__global__ void transpose(fl::restrict_ptr<const float> in_data, fl::ptr<float> out_data, int M,
                          int N, int pitch) {
  const fl::strided<const float, 2> in(in_data, {M, N}, {pitch, 1});
  const fl::tensor<float, 2> out(out_data, {N, M});
  const int m = blockIdx.x, n = threadIdx.x;
  if (n < N) out(n, m) = in(m, n);
}

__global__ void pad_row(fl::ptr<const float> in, fl::ptr<float> out, int valid) {
  fl::array<float, 4> items;
  Load().Load(in, items.elements(), valid, 0.F);
  Store().Store(fl::checked_raw<16>(out, 32 * 4), items.elements());
}

__global__ void prefetch(fl::ptr<const float> in, fl::ptr<float> out, int n) {
  alignas(16) __shared__ fl::array<float, 128> tile;
  const int i = 4 * threadIdx.x;
  __pipeline_memcpy_async(tile + i, in + i, 16, i < n ? 0 : 16);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  out[threadIdx.x] = tile[i];
}

}  // namespace after

namespace {

// Both forms get the same input, and an output that starts the same and must change.
template <class T, class Before, class After>
void check_same(Before run_before, After run_after) {
  const std::vector<T> start(128, 1);
  const device_buffer<T> in(ramp<T>(128));
  const device_buffer<T> raw(start);
  const device_buffer<T> ported(start);
  run_before(in.data(), raw.data());
  run_after(bound(in, "in"), bound(ported, "out"));
  CHECK(raw.to_host() != start);
  CHECK(ported.to_host() == raw.to_host());
}

}  // namespace

// For a kernel whose launch is the same before and after.
#define CHECK_PORT(T, ...)                                   \
  check_same<T>([&](T* in, T* out) { before::__VA_ARGS__; }, \
                [&](fl::ptr<T> in, fl::ptr<T> out) { after::__VA_ARGS__; })

TEST_CASE("each port in the guide computes what its original does") {
  CHECK_PORT(float, copy_rows<<<2, 16>>>(in, out, 64));
  CHECK_PORT(int, histogram<<<1, 32, 128>>>(in, out));
  CHECK_PORT(float, transpose<<<4, 6>>>(in, out, 4, 6, 32));
  CHECK_PORT(float, pad_row<<<1, 32>>>(in, out, 101));
  CHECK_PORT(float, prefetch<<<1, 32>>>(in, out, 40));

  check_same<float>(
      [](float* x, float* y) { before::axpy<<<1, 256>>>(2, x, y, 100); },
      [](auto x, auto y) { after::launch_axpy(2, fl::unchecked(x), fl::unchecked(y), 100); });

  const device_buffer<int> pages(std::vector{3, 0});
  check_same<float>(
      [&](float* in, float* out) { before::gather<<<2, 32>>>(in, pages.data(), out, 32); },
      [&](auto in, auto out) { after::gather<<<2, 32>>>(in, bound(pages, "pages"), out, 32); });

  const device_buffer<before::block> w(std::vector<before::block>(2, {3, {1, 2, 3, 4, 5, 6}}));
  check_same<float>([&](float*, float* out) { before::dequantise<<<2, 6>>>(w.data(), out); },
                    [&](auto, auto out) { after::dequantise<<<2, 6>>>(bound(w, "w"), out); });
}

TEST_CASE("a test suite provokes a fault and reads it" * if_checked()) {
  const device_buffer<float> data(100);
  float* x = data.data();
  using after::axpy;

  const std::vector<fl::fault> faults = fl::capture_faults(
      [&] { axpy<<<1, 101>>>(2, fl::bind(x, 100, "x"), fl::bind(x, 100, "y"), 101); });
  CHECK(faults.at(0).kind == fl::fault_kind::out_of_bounds);
  CHECK(faults.at(0).index.at(0) == 100);
}
