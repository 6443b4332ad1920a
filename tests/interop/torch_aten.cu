// at::Tensor under nvcc, with the adapter included before PyTorch's own headers.
#include <faultline/interop/torch.hpp>

// This line keeps clang-format from reordering them.
#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>

// c10 has macros with the names of doctest's.
#undef CHECK
#include "interop/refusals.hpp"
#include "support/device.hpp"

TEST_CASE("under nvcc, an at::Tensor is bound for a kernel, or refused") {
  const device_buffer<float> data(ramp<float>(6));
  const at::Device gpu(at::kCUDA, 0);
  const at::Tensor t =
      at::for_blob(data.data(), {2, 3}).target_device(gpu).options(gpu).make_tensor();
  refused([&] { fl::from_torch<fl::ptr<int>>(t, "x"); }, "x", {2, 3}, "got float32");  // faults

  const auto x = fl::from_torch<fl::tensor<float, 2>>(t, "x");
  const std::string line = "torch_aten.cu:" + std::to_string(__LINE__ - 1);
  run([=] __device__ { DEVICE_CHECK(x(1, 2) == 5); });
  if (!checked) return;
  const fl::fault f = caught([=] __device__ { x(0, opaque(3)) = 0; });  // faults
  CHECK(contains(expect(f, kind::out_of_bounds, "x", {0, 3}, {2, 3}).bound_at, line));
}
