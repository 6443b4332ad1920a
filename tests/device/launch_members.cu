// Pointers and views inside the structs that a checked launch is given.
#include <cstring>

#include "support/launches.cuh"
#include "support/streams.cuh"

namespace members {

struct layer {
  int tag;
  fl::strided<const float, 2, fl::unit_stride, fl::shape<fl::dynamic, 4>> weights;
};

struct params {
  char flag;
  layer layers[2];
  fl::ptr<const float> bias;
  fl::ptr<float> out;
  int count;
};

__global__ void write_some(params p) {
  if (static_cast<int>(threadIdx.x) < p.count) p.out[threadIdx.x] = 1;  // faults
}

__global__ void add_up(params p, float* sum) { *sum = p.out[0] + p.out[1]; }

struct reversed_input {
  fl::strided<const int, 1> x;
};

__global__ void reverse(reversed_input in, fl::ptr<int> y) {
  const int value = in.x(48 + threadIdx.x);
  __syncthreads();
  y[threadIdx.x] = value;
}

struct view_output {
  fl::tensor<float, 2> y;
};

__global__ void write_corner(int /*unused*/, view_output out) { out.y(0, 0) = 1; }

auto launching(const params& p) {
  return [=] { fl::launch(write_some, 1, 32)(p); };
}

TEST_CASE("a member that is longer than its allocation is refused, at any depth" * if_checked()) {
  const device_buffer<float> data(24);
  params p{};
  p.layers[1].weights = {data.data(), {6, 4}, {4, 1}, "w"};
  p.bias = bound(data, "bias") + 30;
  passes(launching(p));
  p.layers[1].weights = {data.data(), {600, 4}, {4, 1}, "w"};
  expect(refused(launching(p)), kind::bad_binding, "w", {}, {600, 4}, "fl::launch(");
  p.layers[1].weights = p.layers[1].weights.slice(0, 6);
  p.bias = fl::bind(data.data(), 25, "bias");
  expect(refused(launching(p)), kind::bad_binding, "bias", {}, {25}, "fl::launch(");
}

TEST_CASE("a fault lists the members, and a freed one is listed and not refused" * if_checked()) {
  const device_buffer<float> data(4);
  float* gone = nullptr;
  fl::check(cudaMalloc(&gone, 4 << 20));
  params p{};
  p.layers[0].weights = {data.data(), {1, 4}, {4, 1}};
  p.bias = fl::bind(gone, 1 << 20, "gone");
  p.out = bound(data, "out");
  p.count = 5;
  fl::check(cudaFree(gone));
  const fl::fault f = expect(fault_of(launching(p)), kind::out_of_bounds, "out", {4}, {4});
  CHECK(f.arguments == R"(argument 1 [1, 4], "gone" [1048576] (possibly freed), "out" [4])");
  CHECK(!f.launch_is_uncertain);

  const device_buffer<float> may_have_its_address(4);
  p.count = 4;
  passes(launching(p));
}

TEST_CASE("a member that was never set, or partly overwritten, is passed over") {
  const device_buffer<float> data(4);
  params p{};
  std::memset(static_cast<void*>(&p), 0xfa, sizeof p);
  p.count = 0;
  passes(launching(p));

  // Whichever word is damaged, the launch must not follow it or believe it.
  p = {};
  p.layers[0].weights = {data.data(), {1, 4}, {4, 1}, "w"};
  p.bias = bound(data, "bias");
  for (std::size_t at = 0; at + 8 < sizeof p; at += 8) {
    params damaged = p;
    reinterpret_cast<unsigned char*>(&damaged)[at + 1] ^= 0x10;
    passes(launching(damaged));
  }
}

TEST_CASE("an output in a struct is scanned, whenever it was marked" * if_checked()) {
  const device_buffer<float> data(4);
  const auto out = bound(data, "out");
  const auto in_the_call = [&] {
    fl::launch(write_some, 1, 32)({0, {}, nullptr, fl::writes_all(out), 3});
  };
  CHECK(unwritten(in_the_call).index == numbers{3});

  params p{};
  p.out = fl::writes_all(out);
  p.count = 2;
  CHECK(unwritten(launching(p)).count == 2);
  p.count = 1;
  CHECK(unwritten(launching(p)).count == 3);
  p.count = 4;
  passes(launching(p));

  const view_output matrix{fl::writes_all(fl::tensor<float, 2>(out, {2, 2}))};
  CHECK(unwritten([&] { fl::launch(write_corner, 1, 1)(0, matrix); }).index == numbers{0, 1});
}

TEST_CASE("a second kernel that gets the same struct reads what the first wrote") {
  const device_buffer<float> data(2), sum(1);
  params p{};
  p.out = fl::writes_all(bound(data, "out"));
  p.count = 2;
  passes([&] {
    fl::launch(write_some, 1, 32)(p);
    fl::launch(add_up, 1, 1)(p, sum.data());
  });
  CHECK(sum.to_host() == std::vector<float>{2});
}

TEST_CASE("an input in a struct is spared, wherever its pointer is") {
  const device_buffer<int> data(ramp<int>(64));
  const reversed_input in{{data.data() + 63, {64}, {-1}}};
  passes([&] { fl::launch(reverse, 1, 16)(in, fl::writes_all(fl::bind(data.data(), 16, "y"))); });
  CHECK(data.to_host()[0] == 15);
}

TEST_CASE("a member beside the output in one allocation does not stop its scan" * if_checked()) {
  const device_buffer<float> data(8);
  params p{};
  p.bias = fl::bind(data.data(), 4, "bias");
  p.out = fl::writes_all(fl::bind(data.data() + 4, 4, "out"));
  CHECK(unwritten(launching(p)).count == 4);
}

TEST_CASE("a lambda's captures are members too" * if_checked()) {
  const device_buffer<float> data(4);
  const fl::span<float> longer(data.data(), 5, "longer");
  const auto body = [=] __device__ { longer[0] = 1; };
  CHECK(refused([&] { fl::launch(call<decltype(body)>, 1, 1)(body); }).name == "longer");
}

}  // namespace members
