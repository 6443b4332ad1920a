// Bugs from public reports, reduced. Each has a faulty form and a fixed one.
#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "support/device.hpp"

namespace {

template <class T>
bool all_equal(const device_buffer<T>& buffer, T value) {
  const std::vector<T> values = buffer.to_host();
  return std::all_of(values.begin(), values.end(), [&](T x) { return x == value; });
}

}  // namespace

TEST_CASE("vLLM: a signed 32-bit offset into a large KV cache") {
  const device_buffer<char> data(131073LL * 16384);
  const device_buffer<int> blocks(std::vector{131072});
  const fl::tensor<char, 4> cache(data.data(), {131073, 8, 128, 16}, "cache");
  const auto flat = cache.data();
  const auto block = bound(blocks, "block");
  run(
      [=] __device__ {
        cache(block[0], 0, threadIdx.x, 0) = 1;
        DEVICE_CHECK(flat[(1LL << 31) + 16 * threadIdx.x] == 1);
      },
      {1, 128});

  fl::fault f = thrown_by([&] { return fl::tensor<char, 4, fl::offset32>(cache); });  // faults
  CHECK(f.kind == kind::bad_binding);
  CHECK(contains(f.message, "reaches offset 2147500031"));
  if (!checked) return;
  expect(f, kind::bad_binding, "cache", {}, {131073, 8, 128, 16});

  f = caught(
      [=] __device__ {
        const auto offset = static_cast<int>(block[0] * 16384U + threadIdx.x * 16);
        flat[offset] = 1;  // faults
      },
      {1, 128});
  expect(f, kind::out_of_bounds, "cache", {INT_MIN + 16LL * f.thread[0]}, {2147500032});
  CHECK(contains(f.hint, "32-bit wrap"));
}

TEST_CASE("llama.cpp: an overflow while splitting work between blocks") {
  constexpr unsigned total = 1 << 20;
  const device_buffer<float> data{std::vector<float>(total)};
  const fl::tensor<float, 2> out(data.data(), {8192, 128}, "out");
  run(
      [=] __device__ {
        const auto low = fl::narrow<fl::u32>(1ULL * blockIdx.x * total / gridDim.x);
        const auto high = fl::narrow<fl::u32>((blockIdx.x + 1ULL) * total / gridDim.x);
        for (fl::u32 k = low; k < high; ++k) out(k / 128, k % 128) = 1;
      },
      {8192});
  CHECK(all_equal(data, 1.F));
  if (!checked) return;

  const fl::fault f = caught(
      [=] __device__ {
        const fl::u32 block = blockIdx.x;
        const fl::u32 low = block * total / gridDim.x;  // faults
        out(low / 128, low % 128) = 1;
      },
      {8192});
  expect(f, kind::offset_overflow, "", {}, {});
  CHECK(f.operands == std::vector{natural(f.block[0]), natural(total)});
  CHECK(f.count == 4096);
}

TEST_CASE("TensorRT-LLM: padding slot -1 is split into page and offset") {
  const device_buffer<unsigned char> data{std::vector<unsigned char>(64 * 128 * 128)};
  const device_buffer<int> slots(std::vector{5, 9, -1, -1});
  const fl::tensor<unsigned char, 3> cache(data.data(), {64, 128, 128}, "cache");
  const auto slot = bound(slots, "slot");
  const auto write = [=] __device__(bool skips_padding) {
    const int s = slot[blockIdx.x];
    if (skips_padding && s < 0) return;
    cache(s / 128, s % 128, threadIdx.x) = 1;  // faults
  };
  run([=] __device__ { write(true); }, {4, 128});
  const auto result = data.to_host();
  CHECK((std::count(result.begin(), result.end(), 1) == 256 && result[9 * 128 + 127] == 1));
  if (!checked) return;

  const fl::fault f = caught([=] __device__ { write(false); }, {4, 128});
  CHECK(expect(f, kind::out_of_bounds, "cache", {0, -1, f.thread[0]}, {64, 128, 128}).dim == 1);
  CHECK(f.count == 256);
  CHECK(contains(f.hint, "padding marker"));
}

TEST_CASE("ONNX Runtime GenAI: an argmax over NaNs keeps its initial index") {
  const device_buffer<float> data(std::vector<float>(1024, std::nanf("")));
  const fl::tensor<float, 2> scores(data.data(), {1, 1024}, "scores");
  const auto take_best = [=] __device__(int winner) {
    float best = -INFINITY;
    for (int i = 0; i < 1024; ++i) {
      if (scores(0, i) > best) best = scores(0, i), winner = i;
    }
    scores(0, winner) = -INFINITY;  // faults
  };
  run([=] __device__ { take_best(0); });
  CHECK(std::isinf(data.to_host()[0]));
  if (!checked) return;

  const fl::fault f = caught([=] __device__ { take_best(INT_MAX); });
  CHECK(
      contains(expect(f, kind::out_of_bounds, "scores", {0, INT_MAX}, {1, 1024}).hint, "INT_MAX"));
}

TEST_CASE("whisper.cpp: two rows a block, and an odd row count") {
  constexpr int rows = 51865;
  const device_buffer<float> data{std::vector<float>(2 * rows)};
  const fl::tensor<float, 2> dst(data.data(), {2, rows}, "dst");
  const auto write = [=] __device__(bool guarded) {
    const int row = 2 * blockIdx.x + threadIdx.x;
    if (guarded && row >= rows) return;
    for (int j = 0; j < 2; ++j) dst(j, row) += 1;  // faults
  };
  run([=] __device__ { write(true); }, {25933, 2});
  CHECK(all_equal(data, 1.F));
  if (!checked) return;

  const fl::fault f = caught([=] __device__ { write(false); }, {25933, 2});
  expect(f, kind::out_of_bounds, "dst", {0, rows}, {2, rows});
  CHECK((f.block[0] == 25932 && f.thread[0] == 1));
  CHECK(contains(f.hint, "aliases element [1, 0]"));
}

TEST_CASE("vLLM: the first stage of a copy pipeline has no guard") {
  const device_buffer<__half> data(std::vector<__half>(4 * 512, __float2half(2)));
  const fl::tensor<const __half, 2> x(data.data(), {4, 512}, "x");
  const auto stage = [=] __device__(bool guarded) {
    alignas(16) __shared__ fl::array<__half, 1024> tile;
    const int c = (threadIdx.y * 32 + threadIdx.x) * 8;
    if (guarded && c >= 512) return;
    const __half* from = fl::checked_raw<16>(x, {blockIdx.x, c}, {1, 8});  // faults
    __pipeline_memcpy_async(fl::checked_raw<16>(tile + c, 8), from, 16);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    DEVICE_CHECK(__half2float(tile[c + 7]) == 2);
  };
  run([=] __device__ { stage(true); }, {4, {32, 4}});
  if (!checked) return;

  const fl::fault f = caught([=] __device__ { stage(false); }, {4, {32, 4}});
  expect(f, kind::out_of_bounds, "x", {f.block[0], (f.thread[1] * 32 + f.thread[0]) * 8}, {4, 512});
  CHECK((f.dim == 1 && f.width == 16 && f.count == 4 * 64));
}

TEST_CASE("LeetCUDA: a vector's first lane is valid and its last is not") {
  const device_buffer<float> in(ramp<float>(1001));
  const device_buffer<float> out(1001);
  const fl::ptr<const float> a = bound(in, "a");
  const auto c = bound(out, "c");
  const auto copy = [=] __device__(int lanes_guarded) {
    const int i = 4 * threadIdx.x;
    if (i + lanes_guarded <= 1001) {
      *fl::cast<float4>(c + i) = *fl::cast<float4>(a + i);  // faults
    } else {
      for (int tail = i; tail < 1001; ++tail) c[tail] = a[tail];
    }
  };
  run([=] __device__ { copy(4); }, {1, 256});
  CHECK(out.to_host() == ramp<float>(1001));
  if (!checked) return;

  const fl::fault f = caught([=] __device__ { copy(1); }, {1, 256});
  CHECK(expect(f, kind::out_of_bounds, "a", {1000}, {1001}).thread[0] == 250);
  CHECK(contains(f.message, "4 elements from index 1000, which is 3 too many"));
}

TEST_CASE("TransformerEngine: a contiguous view starts in the middle of a buffer") {
  const device_buffer<float> buffer(ramp<float>(4097));
  const fl::span<const float> w(buffer.data() + 1, 4096, "w");
  run([=] __device__ { DEVICE_CHECK(w[4 * threadIdx.x] == 4.F * threadIdx.x + 1); }, {1, 1024});
  if (!checked) return;

  const auto f =
      caught([=] __device__ { fl::load<float4>(w, 4 * threadIdx.x); }, {1, 1024});  // faults
  expect(f, kind::misaligned, "w", {4 * f.thread[0]}, {4096});
  CHECK(contains(f.message, "4 modulo 16"));
}

TEST_CASE("vLLM: a slice of a fused projection is taken for dense") {
  const device_buffer<int> qkv(ramp<int>(4 * 6144));
  const fl::strided<const int, 2> q(qkv.data(), {4, 4096}, {6144, 1}, "q");
  run([=] __device__ { DEVICE_CHECK(q(blockIdx.x, 4095) == blockIdx.x * 6144 + 4095); }, {4});
  if (!checked) return;

  const fl::fault f = thrown_by([&] { fl::tensor<const int, 2> dense(q); });  // faults
  expect(f, kind::bad_binding, "q", {}, {4, 4096});
  CHECK(contains(f.message, "with strides (6144, 1) is not contiguous"));
}

TEST_CASE("FBGEMM: a broadcast gradient is read as dense") {
  const device_buffer<float> one(std::vector{1.F});
  const fl::strided<const float, 3> g(one.data(), {2, 4096, 2}, {0, 0, 0}, "g");
  const launch_shape shape{{16, 2}, 256};
  run([=] __device__ { DEVICE_CHECK(g(blockIdx.y, blockIdx.x * 256 + threadIdx.x, 1) == 1); },
      shape);
  if (!checked) return;

  fl::fault f = thrown_by([&] { fl::tensor<const float, 3> dense(g); });  // faults
  expect(f, kind::bad_binding, "g", {}, {2, 4096, 2});
  f = caught([=] __device__ { opaque(g.data()[threadIdx.x * 2 + 1]); }, shape);  // faults
  expect(f, kind::out_of_bounds, "g", {f.thread[0] * 2 + 1}, {1});
}

TEST_CASE("PyTorch: a write through an expanded view") {
  const device_buffer<float> data(10);
  const fl::strided<float, 1> out(data.data(), {10}, {1}, "out");
  run([=] __device__ { out(threadIdx.x) = static_cast<float>(threadIdx.x); }, {1, 10});
  CHECK(data.to_host() == ramp<float>(10));
  if (!checked) return;

  const auto f =
      thrown_by([&] { fl::strided<float, 1>(data.data(), {10}, {0}, "out"); });  // faults
  expect(f, kind::bad_binding, "out", {}, {10});
  CHECK(contains(f.message, "dim 0 has extent 10 and stride 0"));
}

template <int Fields>
__device__ void stage_boxes(fl::tensor<const float, 2> boxes) {
  __shared__ fl::array<float, 64 * Fields> storage;
  const auto s = fl::view(storage, "s");
  for (int k = 0; k < 6; ++k) s[6 * threadIdx.x + k] = boxes(threadIdx.x, k);  // faults
  DEVICE_CHECK(s[6 * threadIdx.x] == 6.F * threadIdx.x);
}

TEST_CASE("MMCV: a shared tile is sized for 5 fields and indexed with 6") {
  const device_buffer<float> data(ramp<float>(64 * 6));
  const fl::tensor<const float, 2> boxes(data.data(), {64, 6}, "boxes");
  run([=] __device__ { stage_boxes<6>(boxes); }, {1, 64});
  if (!checked) return;

  const fl::fault f = caught([=] __device__ { stage_boxes<5>(boxes); }, {1, 64});
  expect(f, kind::out_of_bounds, "s", {std::max(320U, 6 * f.thread[0])}, {320});
  CHECK((f.space == fl::memory_space::shared && f.count == 11));
}

TEST_CASE("GemLite: the dynamic shared size is frozen by the first call") {
  const device_buffer<char> data(std::vector<char>(16384, 3));
  const auto x = bound(data, "x");
  const auto stage = [=] __device__ {
    const auto tile = fl::dynamic_shared<char>(0, 16384, "tile");  // faults
    for (int i = threadIdx.x; i < 16384; i += 256) tile[i] = x[i];
    __syncthreads();
    DEVICE_CHECK(tile[16383 - threadIdx.x] == 3);
  };
  run(stage, {1, 256, 16384});
  if (!checked) return;

  const fl::fault f = expect(caught(stage, {1, 256, 4096}), kind::bad_binding, "tile", {}, {16384});
  CHECK(
      contains(f.message, "needs 16384 bytes of dynamic shared memory, and this launch has 4096"));
}
