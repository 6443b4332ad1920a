// The stable ABI under nvcc, in C++17, with ATen forbidden.
#define TORCH_TARGET_VERSION 0x020a000000000000  // NOLINT(modernize-macro-to-enum): 2.10.
#include <torch/csrc/stable/tensor.h>

#include <faultline/interop/torch.hpp>

#include "interop/refusals.hpp"
#include "support/device.hpp"

namespace {

// A 2 x 3 tensor over the caller's memory. It says that it is on the CPU, since the stable ABI can
// make one on a GPU only through PyTorch's CUDA library, which would bypass the emulator.
torch::stable::Tensor matrix_over(float* data) {
  const std::int64_t sizes[] = {2, 3}, strides[] = {3, 1};
  AtenTensorHandle handle = nullptr;
  REQUIRE(aoti_torch_create_tensor_from_blob(data, 2, sizes, strides, 0, aoti_torch_dtype_float32(),
                                             aoti_torch_device_type_cpu(), 0, &handle) == 0);
  return torch::stable::Tensor(handle);
}

}  // namespace

TEST_CASE("under nvcc, a refusal has the caller's line") {
  float data[6];
  const std::optional t = matrix_over(data);
  refused([&] { fl::from_torch<fl::ptr<int>>(*t, "x"); }, "x", {2, 3}, "got float32");   // faults
  refused([&] { fl::from_torch<fl::ptr<float>>(t, "x"); }, "x", {2, 3}, "host memory");  // faults
}

TEST_CASE("a kernel's fault names the tensor and the line that bound it") {
  const device_buffer<float> data(ramp<float>(6));
  const torch::stable::Tensor t = matrix_over(data.data());
  const auto x = fl::from_torch<fl::tensor<float, 2>>(t, "x", fl::on_cpu);
  const std::string line = "torch_stable.cu:" + std::to_string(__LINE__ - 1);
  run([=] __device__ { DEVICE_CHECK(x(1, 2) == 5); });
  if (!checked) return;
  const fl::fault f = caught([=] __device__ { x(0, opaque(3)) = 0; });  // faults
  CHECK(contains(expect(f, kind::out_of_bounds, "x", {0, 3}, {2, 3}).bound_at, line));
}
