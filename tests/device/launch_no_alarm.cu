// Correct code that looks suspicious, through a checked launch with a marked output. It must be
// clean, and give the same results in both modes.
#include <cuda_pipeline_primitives.h>

#include <cmath>
#include <limits>

#include "emulator/tests/driver.hpp"
#include "support/launches.cuh"

namespace {

using input = fl::ptr<const float>;
using floats = std::vector<float>;

template <class Body, class... Argument>
__global__ void one_each(Body body, fl::ptr<float> out, Argument... arguments) {
  out[threadIdx.x] = body(static_cast<int>(threadIdx.x), arguments...);
}

// Fills `out` with body(thread, arguments...).
template <class Body, class... Argument>
void fill(fl::ptr<float> out, int threads, Body body, Argument... arguments) {
  passes([&] {
    fl::launch(one_each<Body, Argument...>, 1, threads, 64)(body, fl::writes_all(out),
                                                            arguments...);
  });
}

template <class Body, class... Argument>
floats results(int threads, Body body, Argument... arguments) {
  const device_buffer<float> out(threads);
  fill(bound(out, "out"), threads, body, arguments...);
  return out.to_host();
}

struct growing {
  int count;
  float values[1];
};

#define CALL_DRIVER(function, ...) REQUIRE(DRIVER(function)(__VA_ARGS__) == CUDA_SUCCESS)

}  // namespace

TEST_CASE("an end pointer, an address before its guard, and a base before its buffer") {
  const device_buffer<float> data(ramp<float>(3));
  const input x = bound(data, "x");
  const auto body = [] __device__(int i, input end, input biased, const float* raw_end,
                                  const float* raw_biased) {
    const input mine = biased + 1000 + i;
    return mine < end ? *mine + raw_end[i - 3] + raw_biased[1000 + i] : -1;
  };
  const float* const raw = data.data();
  CHECK(results(4, body, x + 3, x - 1000, raw + 3, raw - 1000) == floats{0, 3, 6, -1});
}

TEST_CASE("masked lanes with wild addresses, and a tile that is loaded whole and then masked") {
  const device_buffer<float> data(ramp<float>(2));
  const device_buffer<float> never_set(4);
  const auto body = [] __device__(int i, input x, input tile) {
    __shared__ fl::array<float, 4> stage;
    const bool live = i < 2;
    __pipeline_memcpy_async(&stage[i], fl::checked_raw_if(live, x + (live ? i : 1000000), 1), 4,
                            live ? 0 : 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    const float garbage = tile[i];
    return i < 4 ? stage[i] : garbage;
  };
  CHECK(results(4, body, input(bound(data, "x")), input(bound(never_set, "tile"))) ==
        floats{0, 1, 0, 0});
}

TEST_CASE("sections of shared memory that overlap, and one buffer that is passed twice") {
  const device_buffer<float> data(floats{1});
  const auto body = [] __device__(int, input a, fl::ptr<float> b) {
    fl::dynamic_shared<float>(0, 4, "wide")[2] = a[0] + b[0];
    return fl::dynamic_shared<float>(8, 2, "narrow")[0];
  };
  CHECK(results(1, body, input(bound(data, "a")), bound(data, "b")) == floats{2});
}

TEST_CASE("an empty tensor, an absent one, and a broadcast view") {
  const device_buffer<float> data(floats{5});
  using matrix = fl::strided<const float, 2>;
  const auto body = [] __device__(int i, matrix empty, input absent, matrix broadcast, input none) {
    return static_cast<float>(empty.size()) + (absent ? absent[i] + none[i] : broadcast(i, 999));
  };
  const float* const null = nullptr;
  const auto* const dangling = reinterpret_cast<const float*>(4096);
  CHECK(results(2, body, matrix(null, {0, 8}, {8, 1}), fl::bind(null, 100, "absent"),
                matrix(data.data(), {1000, 1000}, {0, 0}), fl::bind(dangling, 0)) == floats{5, 5});
}

TEST_CASE("an empty output, an absent one, and one whose elements share an address") {
  const device_buffer<float> data(floats{5});
  using shared = fl::strided<float, 1, fl::overlapping>;
  const auto body = [] __device__(int, fl::ptr<float>, fl::span<float>, shared one) {
    return one[7] = 6;
  };
  const device_buffer<float> out(1);
  float* const null = nullptr;
  passes([&] {
    fl::launch(one_each<decltype(body), fl::ptr<float>, fl::span<float>, shared>, 1, 1)(
        body, bound(out, "out"), fl::writes_all(fl::bind(null, 9)),
        fl::writes_all(fl::span<float>(null, 0)), fl::writes_all(shared(data.data(), {8}, {0})));
  });
  CHECK(data.to_host() == floats{6});
}

TEST_CASE("one allocation carved into buffers, with a base that lies in its neighbour") {
  const device_buffer<float> pool(ramp<float>(6));
  const input low = fl::bind(pool.data(), 2, "low");
  const input high = fl::bind(pool.data() + 4, 2, "high");
  const auto body = [] __device__(int i, input a, input biased) { return a[i] + biased[i + 2]; };
  fill(fl::bind(pool.data() + 2, 2, "middle"), 2, body, low, high - 2);
  CHECK(pool.to_host() == floats{0, 1, 4, 6, 4, 5});
}

TEST_CASE("one buffer that is mapped in several pieces") {
  fl::check(cudaFree(nullptr));
  CUmemAllocationProp where{};
  where.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  where.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  const CUmemAccessDesc access{where.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  std::size_t piece = 0;
  CUdeviceptr base = 0;
  CALL_DRIVER(cuMemGetAllocationGranularity, &piece, &where, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  CALL_DRIVER(cuMemAddressReserve, &base, 4 * piece, 0, 0, 0);
  for (int n = 0; n < 3; ++n) {
    CUmemGenericAllocationHandle memory = 0;
    CALL_DRIVER(cuMemCreate, &memory, piece, &where, 0);
    CALL_DRIVER(cuMemMap, base + n * piece, piece, 0, memory, 0);
    CALL_DRIVER(cuMemRelease, memory);
  }
  CALL_DRIVER(cuMemSetAccess, base, 3 * piece, &access, 1);

  auto* const data = reinterpret_cast<float*>(base);
  const auto seam = static_cast<int>(piece / sizeof(float));
  fill(fl::bind(data + seam - 1, 2, "across"), 2, [] __device__(int i) { return i + 1.F; });
  const auto read = [=] __device__(int i, input all) { return all[seam - 1 + i]; };
  CHECK(results(2, read, input(fl::bind(data, 3 * seam, "all"))) == floats{1, 2});
  if (checked) {
    const input longer = fl::bind(data, 3 * seam + 1, "longer");
    const auto kernel = one_each<decltype(read), input>;
    const auto out = fl::bind(data, 2);
    CHECK(refused([&] { fl::launch(kernel, 1, 2)(read, out, longer); }).name == "longer");
  }
  CALL_DRIVER(cuMemUnmap, base, 3 * piece);
  CALL_DRIVER(cuMemAddressFree, base, 4 * piece);
}

TEST_CASE("a tile walked flat, a struct that ends in an array of one, and a hash that wraps") {
  const device_buffer<float> data(ramp<float>(5));
  const auto body = [] __device__(int i, fl::ptr<const growing> list) {
    __shared__ fl::array<float, 2, 2> tile;
    tile[i / 2][i % 2] = list->values[i];
    __syncthreads();
    const unsigned hash = (i + 4U) * 2654435761U;
    return (&tile[0][0])[hash & 3];
  };
  CHECK(results(4, body, fl::cast<const growing>(bound(data, "list"))) == floats{1, 2, 3, 4});
}

TEST_CASE("an output that really holds NaN") {
  using limits = std::numeric_limits<float>;
  const device_buffer<float> data(floats{0, limits::quiet_NaN(), limits::signaling_NaN()});
  const auto body = [] __device__(int i, input x) { return i == 0 ? x[0] / x[i] : x[i]; };
  for (const float value : results(3, body, input(bound(data, "x")))) CHECK(std::isnan(value));
}
