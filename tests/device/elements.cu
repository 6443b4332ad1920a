// Every kind of element type. This file is also built under PyTorch's __CUDA_NO_HALF* defines.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstring>

#include "support/device.hpp"

struct particle {
  double mass;
  char tag;
};

namespace {

// Moves the last of four elements through a pointer, a view and an array, and then one too far.
template <class T>
__global__ void relay(fl::ptr<const T> in, fl::tensor<T, 2> out, int column) {
  __shared__ fl::array<T, 2> stage;
  stage[1] = in[3];
  out(1, column) = fl::load(stage, 1);  // faults
}

template <class T>
void check_element(const char* name) {
  std::vector<T> values(4);
  std::memset(static_cast<void*>(values.data()), 0x21, 4 * sizeof(T));
  const device_buffer<T> in(values);
  const device_buffer<T> out(4);
  const fl::tensor<T, 2> matrix(out.data(), {2, 2}, "out");
  relay<T><<<1, 1>>>(bound(in, "in"), matrix, 1);
  const std::vector<T> result = out.to_host();
  CHECK(*reinterpret_cast<const char*>(&result[3]) == 0x21);
  if (!checked) return;
  const fl::fault f = fault_of([&] { relay<T><<<1, 1>>>(bound(in, "in"), matrix, 2); });
  CHECK(expect(f, kind::out_of_bounds, "out", {1, 2}, {2, 2}).element_type == name);
}

template <class T>
__global__ void expect_fraction(fl::span<const T> s, int i) {
  fl::expect_finite(s, i);
  FAULTLINE_ASSERT(i < 2, s[i]);
  fl::expect_range(s, 0, 1, i);
}

template <class T>
void check_values(const std::vector<T>& half_and_three) {
  const device_buffer<T> data(half_and_three);
  const fl::span<const T> s(data.data(), 2, "s");
  CHECK(faults_of([&] { expect_fraction<<<1, 1>>>(s, 0); }).empty());
  if (checked) CHECK(fault_of([&] { expect_fraction<<<1, 1>>>(s, 1); }).value == fl::number{3.0});
}

}  // namespace

TEST_CASE("integers, floats, vectors and structs") {
  check_element<signed char>("signed char");
  check_element<unsigned char>("unsigned char");
  check_element<short>("short int");
  check_element<unsigned short>("short unsigned int");
  check_element<int>("int");
  check_element<unsigned>("unsigned int");
  check_element<long>("long int");
  check_element<unsigned long long>("long long unsigned int");
  check_element<float>("float");
  check_element<double>("double");
  check_element<__half>("__half");
  check_element<__half2>("__half2");
  check_element<__nv_bfloat16>("__nv_bfloat16");
  check_element<__nv_fp8_e4m3>("__nv_fp8_e4m3");
  check_element<__nv_fp8_e5m2>("__nv_fp8_e5m2");
  check_element<float3>("float3");
  check_element<uchar4>("uchar4");
  check_element<double2>("double2");
  check_element<particle>("particle");
}

TEST_CASE("the values of narrow floats are read") {
  check_values<__half>({__float2half(0.5F), __float2half(3)});
  check_values<__nv_bfloat16>({__float2bfloat16(0.5F), __float2bfloat16(3)});
  check_values<__nv_fp8_e4m3>({__nv_fp8_e4m3(0.5F), __nv_fp8_e4m3(3.F)});
  check_values<__nv_fp8_e5m2>({__nv_fp8_e5m2(0.5F), __nv_fp8_e5m2(3.F)});
}
