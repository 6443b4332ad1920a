// fl::launch: how its arguments convert, what it refuses, and what it adds to a record.
#include <cuda_fp16.h>

#include "support/launches.cuh"
#include "support/streams.cuh"

namespace {

struct pair {
  int first;
  float second;
};

struct from_int {
  long value;
  from_int(int given) : value(given) {}
};

__global__ void converts(fl::ptr<const int> absent, const int* null, pair p, from_int implicit,
                         double wide, fl::strided<const int, 2> view, fl::span<long> out) {
  out[0] = !absent && null == nullptr;
  out[1] = p.first + static_cast<long>(p.second * wide) + implicit.value;
  out[2] = view(1, 2);
}

struct copy_only {
  int value;
  explicit copy_only(int given) : value(given) {}
  copy_only(const copy_only&) = default;
  copy_only(copy_only&&) = delete;
};

__global__ void takes_odd_types(int& out, copy_only in, float* __restrict__* table) {
  out = in.value + (table == nullptr ? 1 : 0);
}

__global__ void nothing() {}

__global__ void __launch_bounds__(128) bounded() {}

__global__ void with_static_shared(fl::ptr<int> out) {
  __shared__ volatile int tile[256];
  tile[threadIdx.x] = 1;
  out[0] = tile[0];
}

__global__ void raw_copy(const int* __restrict__ from, int* to) {
  to[threadIdx.x] = from[threadIdx.x];
}

__global__ void takes_pointer(fl::ptr<const int>) {}
__global__ void takes_view(int, fl::strided<const int, 2>) {}

__global__ void write_at(fl::ptr<int> p, int index) {
  p[index] = 1;  // faults
}

__device__ void write_one(fl::ptr<int> p) { *p = 1; }
__global__ void write_in_helper(fl::ptr<int> p, int index) { write_one(p + index); }

__device__ int sum_of_first(int count) {
  const fl::array<int, 2> values{1, 2};
  return values[count - 1];  // faults
}

__global__ void faults_with_no_argument(int count) { static_cast<void>(sum_of_first(count)); }

}  // namespace

namespace outer::inner {
template <class T, int Count>
__global__ void templated(T) {}
}  // namespace outer::inner

extern "C" __global__ void f() {}

namespace own {
// A view in the kernel's type must not bring fl::launch into this call, where it would win.
template <class Kernel>
int launch(Kernel, dim3, dim3) {
  return 7;
}
}  // namespace own

TEST_CASE("arguments convert as they do for <<<>>>, beside a marked output") {
  const device_buffer<int> data(ramp<int>(6));
  const fl::tensor<int, 2> view(data.data(), {2, 3}, "view");
  const device_buffer<long> plain(3);
  const device_buffer<long> launched(3);
  // NOLINTBEGIN(modernize-use-nullptr)
  converts<<<1, 1>>>({}, NULL, {1, 2.5F}, 10, 4, view, {plain.data(), 3});
  passes([&] {
    fl::launch(converts, 1, 1)({}, NULL, {1, 2.5F}, 10, 4, view, {launched.data(), 3});
    fl::launch(converts, 1, 1)(nullptr, 0, {1, 2.5F}, {10}, 4, {data.data(), {2, 3}, {3, 1}},
                               fl::writes_all(fl::span<long>(launched.data(), 3)));
  });
  // NOLINTEND(modernize-use-nullptr)
  CHECK(launched.to_host() == std::vector<long>{1, 21, 5});
  CHECK(launched.to_host() == plain.to_host());
}

TEST_CASE("a reference, a type that cannot be moved, and a pointer to restricted pointers") {
  int* out = nullptr;
  fl::check(cudaMallocManaged(&out, sizeof(int)));
  const copy_only in(41);
  passes([&] { fl::launch(takes_odd_types, 1, 1)(*out, in, nullptr); });
  CHECK(*out == 42);
  fl::check(cudaFree(out));
}

TEST_CASE("a kernel that was not ported, a pointer to one, and a launch that is kept") {
  const device_buffer<int> from(ramp<int>(4));
  const device_buffer<int> to(4);
  const auto kernel = &raw_copy;
  const auto copy = fl::launch(kernel, 1, 4);
  passes([&] { copy(from.data(), to.data()), copy(from.data(), to.data()); });
  CHECK(to.to_host() == from.to_host());
}

TEST_CASE("a program's own function named launch is still the one that it calls") {
  using own::launch;
  CHECK(launch(takes_view, dim3(1), dim3(1)) == 7);
}

TEST_CASE("in a release build CUDA refuses a bad launch" * doctest::skip(checked)) {
  fl::launch(nothing, 0, 1)();
  CHECK(cudaGetLastError() != cudaSuccess);
}

TEST_CASE("each limit is refused just past it, with the number, the limit and the fix" *
          if_checked()) {
  struct limit {
    dim3 grid;
    dim3 block;
    std::uint64_t given;
    std::uint64_t most;
    const char* says;
  };
  for (const limit& each : std::vector<limit>{
           {{1, 0, 1}, 1, 0, 65535, "grid.y is 0, so nothing runs"},
           {{1, 1, 0}, 1, 0, 65535, "grid.z is 0"},
           {1, 0, 0, 1024, "block.x is 0"},
           {1, {1, 1, 0}, 0, 64, "block.z is 0"},
           {1U << 31, 1, 1U << 31, 2147483647, "limit of 2147483647. Look for a negative count"},
           {{1, 1, 65536}, 1, 65536, 65535, "grid.z is 65536, which exceeds the limit of 65535"},
           {1, {1, 1, 65}, 65, 64, "block.z is 65, which exceeds the limit of 64. Put this"},
           {2000, {33, 32}, 1056, 1024, "1056 threads, which exceeds the limit of 1024. Use more"},
           {1, {1 << 16, 1 << 16}, 1ULL << 32, 1024, "4294967296 threads"}}) {
    const fl::fault found = refused([&] { fl::launch(nothing, each.grid, each.block)(); });
    INFO(found.message);
    CHECK(found.kind == kind::bad_launch);
    CHECK(contains(found.message, each.says));
    CHECK(found.value == natural(each.given));
    CHECK(found.range.at(1) == natural(each.most));
    nothing<<<each.grid, each.block>>>();
    CHECK(cudaGetLastError() != cudaSuccess);
  }
}

TEST_CASE("a launch at each limit runs") {
  passes([] {
    fl::launch(nothing, dim3(1, 1, 65535), 1)();
    fl::launch(nothing, 1, dim3(16, 1, 64))();
    fl::launch(nothing, 1, 1, 48 << 10)();
    fl::launch(bounded, 1, 128)();
  });
}

TEST_CASE("more threads than __launch_bounds__ allow" * if_checked()) {
  CHECK(refused([] { fl::launch(bounded, 1, dim3(43, 3))(); }).message ==
        "The block has 129 threads, and this kernel's launch bounds allow 128. Use at most 128 "
        "threads, or declare the kernel with __launch_bounds__(129).");
}

TEST_CASE("more shared memory than the kernel has opted into, and than the device has" *
          if_checked()) {
  const device_buffer<int> out(1);
  const auto with = [&](int bytes) {
    return [&, bytes] { fl::launch(with_static_shared, 1, 1, bytes)(bound(out, "out")); };
  };
  const std::string message = refused(with(48129)).message;
  CHECK(contains(message, "48129 bytes of dynamic shared memory, and this kernel may have 48128"));
  CHECK(contains(message, "cudaFuncAttributeMaxDynamicSharedMemorySize, 48129)"));
  fl::check(
      cudaFuncSetAttribute(with_static_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 48129));
  passes(with(48129));

  int most = 0;
  fl::check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  CHECK(contains(refused(with(most)).message, "allows at most " + std::to_string(most - 1024) +
                                                  " beside the kernel's 1024 static ones"));
}

TEST_CASE("a kernel's name is as its author writes it" * if_checked()) {
  const auto name_of = [](auto kernel, auto... arguments) {
    return refused([&] { fl::launch(kernel, 0, 1)(arguments...); }).kernel;
  };
  using outer::inner::templated;
  CHECK(name_of(nothing) == "nothing");
  CHECK(name_of(f) == "f");
  CHECK(name_of(templated<__half, 3>, __half{}) == "outer::inner::templated<__half, 3>");
  CHECK(name_of(templated<void (*)(int), -1>, nullptr) ==
        "outer::inner::templated<void (*)(int), -1>");
  CHECK(name_of(templated<fl::ptr<int>, 0>, nullptr) ==
        "outer::inner::templated<faultline::ptr<int>, 0>");
  CHECK(name_of(templated<fl::span<int>, 0>, fl::span<int>{}) ==
        "outer::inner::templated<faultline::tensor<int, 1>, 0>");
}

TEST_CASE("memory that has been freed" * if_checked()) {
  int* data = nullptr;
  SUBCASE("device") { fl::check(cudaMalloc(&data, 4 << 20)); }
  SUBCASE("managed") { fl::check(cudaMallocManaged(&data, 4 << 20)); }
  const auto x = fl::bind(data, 8, "x");
  const auto launch_it = [&] { fl::launch(takes_pointer, 1, 1)(x + 100); };
  passes(launch_it);
  fl::check(cudaFree(data));
  const fl::fault found =
      expect(refused(launch_it), kind::bad_binding, "x", {}, {8}, "fl::launch(");
  CHECK(contains(found.message, "has been freed"));
  CHECK(found.kernel == "takes_pointer");
  CHECK(contains(source_at(found.bound_at), "fl::bind(data, 8"));
}

TEST_CASE("host memory, before and after it is pinned" * if_checked()) {
  std::vector<int> data(1024);
  int reaches_pageable = 0;
  fl::check(cudaDeviceGetAttribute(&reaches_pageable, cudaDevAttrPageableMemoryAccess, 0));
  const auto with = [](int* p) {
    return [=] { fl::launch(takes_view, 1, 1)(0, {p, {4, 2}, {2, 1}, "v"}); };
  };
  if (reaches_pageable != 0) {
    passes(with(data.data()));
    return;
  }
  const fl::fault found = refused(with(data.data()));
  expect(found, kind::bad_binding, "v", {}, {4, 2}, "fl::launch(");
  CHECK(contains(found.message, "host memory that the device cannot reach. Copy it"));
  CHECK(found.space == fl::memory_space::host);

  int* mapped = nullptr;
  fl::check(cudaHostRegister(data.data(), 4096, cudaHostRegisterMapped));
  fl::check(cudaHostGetDevicePointer(&mapped, data.data(), 0));
  passes(with(mapped));
  if (mapped != data.data()) {
    CHECK(contains(refused(with(data.data())).message, "cudaHostGetDevicePointer"));
  }
  fl::check(cudaHostUnregister(data.data()));
  fl::check(cudaMallocHost(&mapped, 32));
  passes(with(mapped));
  fl::check(cudaFreeHost(mapped));
}

TEST_CASE("a binding that is longer than its allocation" * if_checked()) {
  const device_buffer<int> data(10);
  const auto pointer = [&](int first, int count) {
    const auto p = fl::bind(data.data() + first, count, "p");
    return [=] { fl::launch(takes_pointer, 1, 1)(p); };
  };
  passes(pointer(4, 6));
  CHECK(contains(refused(pointer(4, 7)).message,
                 "it takes 28 bytes, and the allocation ends after 24"));

  const auto view = [&](int first, int stride) {
    const fl::strided<int, 2> v(data.data() + first, {2, 3}, {stride, 1}, "v");
    return [=] { fl::launch(takes_view, 1, 1)(0, v); };
  };
  passes(view(0, 7));
  passes(view(7, -7));
  CHECK(contains(refused(view(0, 8)).message, "it takes 44 bytes"));
  CHECK(contains(refused(view(8, -8)).message, "it takes 44 bytes"));
}

TEST_CASE("a refusal launches nothing, and leaves a pending error pending" * if_checked()) {
  const device_buffer<int> from(ramp<int>(4));
  const device_buffer<int> to(std::vector{9, 9, 9, 9});
  const auto copy = [&](int threads) {
    fl::launch(raw_copy, 1, threads)(from.data(), fl::writes_all(bound(to, "to")));
  };
  refused([&] { copy(2000); });
  CHECK(to.to_host() == std::vector{9, 9, 9, 9});

  nothing<<<0, 1>>>();
  const cudaError_t pending = cudaPeekAtLastError();
  REQUIRE(pending != cudaSuccess);
  thrown_by([&] { copy(2000); });
  copy(4);
  CHECK(cudaGetLastError() == pending);
  CHECK(to.to_host() == from.to_host());
}

TEST_CASE("a fault has its launch, however many run before the host looks" * if_checked()) {
  const device_buffer<int> data(4);
  const auto x = bound(data, "x");
  const auto faults = faults_of([&] {
    fl::launch(write_at, 1, 1)(x, 3);
    fl::launch(write_at, 1, 1)(x, 4);  // first
    for (int n = 0; n < 300; ++n) fl::launch(write_at, 1, 1)(x, 0);
    write_at<<<1, 1>>>(bound(data, "plain"), 4);
    fl::launch(faults_with_no_argument, 1, 1)(3);  // second
    fl::launch(nothing, 1, 1)();
    fl::check_launch();  // checked
  });
  REQUIRE(faults.size() == 3);
  CHECK(expect(faults[0], kind::out_of_bounds, "x", {4}, {4}).kernel == "write_at");
  CHECK(contains(source_at(faults[0].launched_at), "// first"));
  CHECK(contains(fl::to_string(faults[0]), "from  write_at, launched at "));
  CHECK(faults[1].kernel.empty());
  CHECK(contains(source_at(faults[1].launched_at), "// checked"));
  CHECK(faults[2].kernel == "faults_with_no_argument");
  CHECK(contains(source_at(faults[2].launched_at), "// second"));
}

TEST_CASE("a fault is not laid on a launch that only ran beside it" * if_checked()) {
  const device_buffer<int> data(4);
  const auto x = bound(data, "x");
  const auto y = bound(data, "y");
  const test_stream stream;
  std::vector<fl::fault> faults;
  for (const bool shares_binding : {false, true}) {
    faults.push_back(fault_of([&] {
      fl::launch(write_at, 1, 1, 0, stream)(y, 0);  // So that it is loaded.
      const running_launch beside(shares_binding ? y : x);
      fl::launch(write_at, 1, 1, 0, stream)(y, 4);  // the cause
      fl::check(cudaStreamSynchronize(stream));
    }));
    CHECK(faults.back().kernel == "write_at");
    CHECK(contains(source_at(faults.back().launched_at), "// the cause"));
  }

  // Neither its binding nor its function tells this fault's launch from the other.
  const fl::fault unclear = fault_of([&] {
    fl::launch(faults_with_no_argument, 1, 1, 0, stream)(1);
    const running_launch beside(x);
    fl::launch(faults_with_no_argument, 1, 1, 0, stream)(3);
    fl::check(cudaStreamSynchronize(stream));
  });
  CHECK((unclear.kernel.empty() && unclear.launched_at.empty()));
  CHECK(contains(unclear.hint, "faults_with_no_argument at "));
  CHECK(contains(unclear.hint, "wait_for_host at "));
}

TEST_CASE("a plain launch beside a checked one is not given its name for certain" * if_checked()) {
  const device_buffer<int> data(4);
  const auto x = bound(data, "x");
  const test_stream stream;
  const fl::fault f = fault_of([&] {
    write_at<<<1, 1, 0, stream>>>(x, 0);  // So that it is loaded.
    const running_launch beside(x);
    write_at<<<1, 1, 0, stream>>>(x, 4);
    fl::check(cudaStreamSynchronize(stream));
  });
  CHECK(contains(fl::to_string(f), "from  possibly wait_for_host, launched at"));
  CHECK(contains(fl::to_json(f), R"("launch_is_uncertain":true)"));
  CHECK(!fault_of([&] { fl::launch(write_in_helper, 1, 1)(x, 4); }).launch_is_uncertain);
}

TEST_CASE("a refusal leaves a capture valid, and a replay's fault has its launch" * if_checked()) {
  const device_buffer<int> data(4);
  const auto x = bound(data, "x");
  const auto longer = fl::bind(data.data(), 5);
  const captured graph([&](cudaStream_t stream) {
    CHECK(thrown_by([&] { fl::launch(nothing, 0, 1, 0, stream)(); }).kind == kind::bad_launch);
    CHECK(thrown_by([&] { fl::launch(write_at, 1, 1, 0, stream)(longer, 0); }).kind ==
          kind::bad_binding);
    fl::launch(write_at, 1, 1, 0, stream)(x, 4);  // captured
    fl::launch(write_at, 1, 1, 0, stream)(x, 0);
  });
  for (int replay = 0; replay < 2; ++replay) {
    const fl::fault found = fault_of([&] { graph.replay(); });
    CHECK(found.kernel == "write_at");
    CHECK(contains(source_at(found.launched_at), "// captured"));
  }
}

TEST_CASE("memory that a graph allocates is not taken for freed") {
  const device_buffer<int> from(ramp<int>(4));
  const device_buffer<int> to(4);
  const captured graph([&](cudaStream_t stream) {
    int* own = nullptr;
    fl::check(cudaMallocAsync(&own, 16, stream));
    fl::launch(raw_copy, 1, 4, 0, stream)(from.data(), fl::writes_all(fl::bind(own, 4, "own")));
    fl::launch(write_at, 1, 1, 0, stream)(fl::bind(own, 4, "own"), 0);
    fl::launch(raw_copy, 1, 4, 0, stream)(own, to.data());
    fl::check(cudaFreeAsync(own, stream));
  });
  passes([&] { graph.replay(); });
  CHECK(to.to_host() == std::vector{1, 1, 2, 3});
}

TEST_CASE("nor is memory that another graph allocates") {
  const device_buffer<int> to(std::vector{0});
  int* others = nullptr;
  const captured allocating(
      [&](cudaStream_t stream) { fl::check(cudaMallocAsync(&others, 4, stream)); });
  const captured using_it([&](cudaStream_t stream) {
    fl::launch(write_at, 1, 1, 0, stream)(fl::bind(others, 1, "others"), 0);
    fl::launch(raw_copy, 1, 1, 0, stream)(others, to.data());
  });
  passes([&] { allocating.replay(), using_it.replay(); });
  CHECK(to.to_host() == std::vector{1});
  fl::check(cudaFree(others));
}
