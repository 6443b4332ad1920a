#include <cuda_fp16.h>

#include <algorithm>
#include <complex>
#include <limits>

#include <faultline/interop/dlpack.hpp>

#include "interop/refusals.hpp"

namespace {

struct my_half {
  std::uint16_t bits;
};

}  // namespace

template <>
inline constexpr const char* fl::dtype_name<my_half> = "float16";

namespace {

// The numbers 0 to 23 as a 2 x 3 tensor, which leaves room to move and to stretch it.
struct exported {
  alignas(16) float values[24] = {};
  std::int64_t shape[2] = {2, 3};
  std::int64_t strides[2] = {3, 1};
  DLTensor tensor{values, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, strides, 0};

  exported() {
    for (int i = 0; i < 24; ++i) values[i] = static_cast<float>(i);
  }

  template <class View>
  void refused_as(const std::string& reason) const {
    const auto bind = [&] { fl::from_dlpack<View>(tensor, "x", fl::on_cpu); };  // faults
    refused(bind, "x", {shape[0], shape[1]}, reason);
  }
};

using matrix = fl::tensor<float, 2>;

}  // namespace

TEST_CASE_FIXTURE(exported, "a byte offset and strides, negative ones too, place the elements") {
  tensor.byte_offset = 10 * sizeof(float);
  strides[0] = -8, strides[1] = 2;
  const auto x = fl::from_dlpack<fl::strided<const float, 2>>(tensor, "x", fl::on_cpu);
  CHECK(x(0, 0) == 10);
  CHECK(x(1, 2) == 6);
}

TEST_CASE_FIXTURE(exported, "null strides are row-major") {
  tensor.strides = nullptr;
  CHECK(fl::from_dlpack<matrix>(tensor, "x", fl::on_cpu)(1, 1) == 4);
  CHECK(fl::from_dlpack<fl::strided<float, 2>>(tensor, "x", fl::on_cpu).stride(0) == 3);
  CHECK(fl::from_dlpack<fl::restrict_ptr<const float>>(tensor, "x", fl::on_cpu)[5] == 5);
}

TEST_CASE_FIXTURE(exported, "a view and a pointer keep the name and the line" * if_checked()) {
  const auto x = fl::from_dlpack<matrix>(tensor, "x", fl::on_cpu);
  const std::string line = ':' + std::to_string(__LINE__ - 1);
  const auto p = fl::from_dlpack<fl::ptr<float>>(tensor, "p", fl::on_cpu);
  const auto bytes = fl::cast<char>(fl::from_dlpack<fl::ptr<void>>(tensor, "bytes", fl::on_cpu));
  const fl::fault f = thrown_by([&] { x(0, 3); });  // faults
  CHECK(contains(expect(f, kind::out_of_bounds, "x", {0, 3}, {2, 3}).bound_at, line));
  expect(thrown_by([&] { p[6] = 0; }), kind::out_of_bounds, "p", {6}, {6});             // faults
  expect(thrown_by([&] { bytes[24] = 0; }), kind::out_of_bounds, "bytes", {24}, {24});  // faults
}

TEST_CASE_FIXTURE(exported, "the dtype is the element's, lanes included") {
  refused_as<fl::tensor<int, 2>>("Expected int32, got float32");
  refused_as<fl::tensor<float4, 2>>("Expected float32x4, got float32");
  tensor.dtype.lanes = 4;
  refused_as<matrix>("Expected float32, got float32x4");
  CHECK(fl::from_dlpack<fl::tensor<float4, 2>>(tensor, "x", fl::on_cpu)(1, 2).w == 23);

  tensor.dtype = {kDLComplex, 64, 1};
  CHECK(fl::from_dlpack<fl::ptr<std::complex<float>>>(tensor, "x", fl::on_cpu)[1].imag() == 3);
  tensor.dtype = {kDLFloat, 16, 1};
  CHECK(fl::from_dlpack<fl::tensor<__half, 2>>(tensor, "x", fl::on_cpu).size() == 6);
  CHECK(fl::from_dlpack<fl::tensor<my_half, 2>>(tensor, "x", fl::on_cpu).size() == 6);
  refused_as<fl::ptr<__half2>>("Expected float16x2, got float16");
  tensor.dtype = {kDLBfloat, 16, 1};
  refused_as<fl::ptr<__half>>("Expected float16, got bfloat16");
  tensor.dtype = {kDLBool, 8, 1};
  CHECK(fl::from_dlpack<fl::tensor<bool, 2>>(tensor, "x", fl::on_cpu).size() == 6);
  tensor.dtype = {kDLInt, 4, 1};
  refused_as<fl::ptr<void>>("int4 elements have 4 bits");
}

TEST_CASE_FIXTURE(exported, "a layout that does not suit the view is refused in every build") {
  refused_as<fl::span<float>>("Expected rank 1, got rank 2");
  strides[0] = 4;
  refused_as<matrix>("Shape [2, 3] with strides (4, 1) is not contiguous");
  refused_as<fl::ptr<float>>("is not contiguous");
  strides[0] = 0;
  refused_as<fl::strided<float, 2>>("dim 0 has extent 2 and stride 0");
  CHECK(fl::from_dlpack<fl::strided<float, 2, fl::overlapping>>(tensor, "x", fl::on_cpu)(1, 2) ==
        2);
  strides[0] = std::int64_t{1} << 31;
  refused_as<fl::strided<float, 2, fl::offset32>>("32-bit offsets");
  strides[0] = 3, tensor.byte_offset = 2;
  refused_as<matrix>("2 modulo 4");
}

TEST_CASE_FIXTURE(exported,
                  "fl::allow_strides bounds a pointer by its lowest and highest elements") {
  tensor.byte_offset = 10 * sizeof(float);
  for (const std::int64_t outer : {-4, 0, 1, 3, 7}) {
    for (const std::int64_t inner : {-3, 0, 1, 2}) {
      CAPTURE(outer);
      CAPTURE(inner);
      strides[0] = outer, strides[1] = inner;
      const auto p = fl::from_dlpack<fl::ptr<float>>(tensor, "p", fl::allow_strides, fl::on_cpu);
      const auto bytes = fl::cast<char>(
          fl::from_dlpack<fl::ptr<void>>(tensor, "bytes", fl::on_cpu, fl::allow_strides));
      std::int64_t low = 0, high = 0;
      for (int element = 0; element < 6; ++element) {
        const std::int64_t at = element / 3 * outer + element % 3 * inner;
        CHECK(p[at] == 10 + at);
        CHECK(*fl::cast<float>(bytes + 4 * at) == 10 + at);
        low = std::min(low, at), high = std::max(high, at);
      }
      if (!checked) continue;
      const std::int64_t count = high - low + 1;
      fl::fault f = thrown_by([&] { p[low - 1] = 0; });  // faults
      expect(f, kind::out_of_bounds, "p", {-1}, {count});
      f = thrown_by([&] { p[high + 1] = 0; });  // faults
      expect(f, kind::out_of_bounds, "p", {count}, {count});
      f = thrown_by([&] { bytes[4 * high + 4] = 0; });  // faults
      expect(f, kind::out_of_bounds, "bytes", {4 * count}, {4 * count});
    }
  }
}

TEST_CASE_FIXTURE(exported, "fl::allow_strides lifts no other rule") {
  const auto bind = [&] {
    return fl::from_dlpack<fl::ptr<float>>(tensor, "x", fl::on_cpu, fl::allow_strides);  // faults
  };
  strides[0] = 8;
  refused_as<fl::ptr<float>>("If the kernel takes its strides, pass fl::allow_strides");
  refused([&] { fl::from_dlpack<fl::ptr<float>>(tensor, "x", fl::allow_strides); },  // faults
          "x", {2, 3}, "It is in host memory");
  strides[0] = std::numeric_limits<std::int64_t>::min();
  refused(bind, "x", {2, 3}, "too large");
  strides[0] = -8, shape[1] = -3;
  refused(bind, "x", {2, -3}, "negative extent");
  shape[1] = 3, tensor.byte_offset = 42;
  refused(bind, "x", {2, 3}, "2 modulo 4");

  shape[1] = 0, tensor.byte_offset = 0;
  const auto empty = bind();
  CHECK(empty == values);
  if (checked) {
    expect(thrown_by([&] { empty[0] = 0; }), kind::out_of_bounds, "x", {0}, {0});  // faults
  }
  shape[1] = 3, tensor.data = nullptr;
  CHECK(bind() == nullptr);
}

TEST_CASE_FIXTURE(exported, "a malformed tensor is refused") {
  tensor.strides = nullptr;
  shape[0] = -2, shape[1] = -3;
  refused_as<matrix>("negative extent");
  refused_as<fl::ptr<float>>("negative extent");
  shape[0] = shape[1] = std::int64_t{1} << 32;
  refused_as<matrix>("too large");
  refused_as<fl::ptr<void>>("too large");
  tensor.shape = nullptr;
  refused([&] { fl::from_dlpack<matrix>(tensor, "x"); }, "x", {}, "ndim is 2");  // faults
}

TEST_CASE_FIXTURE(exported, "a scalar is a pointer to one element, and an empty tensor is legal") {
  shape[0] = 0, strides[1] = 7, tensor.data = nullptr;
  CHECK(fl::from_dlpack<matrix>(tensor, "x", fl::on_cpu).empty());
  const DLTensor scalar{values + 5, {kDLCPU, 0}, 0, {kDLFloat, 32, 1}, nullptr, nullptr, 0};
  CHECK(*fl::from_dlpack<fl::ptr<float>>(scalar, "x", fl::on_cpu) == 5);
}

TEST_CASE_FIXTURE(exported, "a managed tensor is bound as the tensor that it holds") {
  CHECK(fl::from_dlpack<matrix>(DLManagedTensor{tensor, nullptr, nullptr}, "x", fl::on_cpu)(1, 0) ==
        3);
}

#ifdef FAULTLINE_TEST_OLDEST
static_assert(DLPACK_VERSION == 80);
#else
TEST_CASE_FIXTURE(exported, "a managed tensor's read-only flag and version are respected") {
  DLManagedTensorVersioned managed{{DLPACK_MAJOR_VERSION, 0}, nullptr, nullptr, 0, tensor};
  const auto bind = [&] { return fl::from_dlpack<matrix>(managed, "x", fl::on_cpu); };  // faults
  CHECK(bind()(1, 0) == 3);
  managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  refused(bind, "x", {2, 3}, "read-only");
  CHECK(fl::from_dlpack<fl::tensor<const float, 2>>(managed, "x", fl::on_cpu)(1, 0) == 3);
  managed.version.major += 1;
  refused(bind, "x", {}, "DLPack version 2");
}
#endif

TEST_CASE_FIXTURE(exported, "the memory must be where the caller says") {
  const auto bind = [&] { return fl::from_dlpack<matrix>(tensor, "x"); };  // faults
  refused(bind, "x", {2, 3}, "It is in host memory, and a kernel needs it on cuda:0");
  tensor.device = {kDLCUDA, 1};
  refused(bind, "x", {2, 3}, "It is on cuda:1, but the current device is cuda:0");
  CHECK(fl::from_dlpack<matrix>(tensor, "x", fl::on_any_device).size() == 6);
  refused_as<matrix>("It is on cuda:1, and fl::on_cpu needs host memory");
  tensor.device = {kDLCUDA, 0};
  CHECK(bind().size() == 6);
  tensor.device = {kDLROCM, 0};
  refused(bind, "x", {2, 3}, "It is on DLPack device type 10, and must be on cuda:0");
  for (const DLDeviceType shared : {kDLCUDAHost, kDLCUDAManaged}) {
    tensor.device = {shared, 0};
    CHECK(bind().size() == 6);
    CHECK(fl::from_dlpack<matrix>(tensor, "x", fl::on_cpu).size() == 6);
  }
}
