// The PyTorch recipe in docs/porting.md: one kernel, before and after its port.
#include <ATen/core/Tensor.h>
#include <torch/library.h>

#include <faultline/interop/torch.hpp>

namespace fl = faultline;

namespace before {

using matrix = at::PackedTensorAccessor32<float, 2>;

__global__ void trace(matrix x, float* total) {
  for (int i = 0; i < x.size(0); ++i) *total += x[i][i];
}

void launch(const at::Tensor& x, const at::Tensor& total) {
  trace<<<1, 1>>>(x.packed_accessor32<float, 2>(), total.data_ptr<float>());
  fl::check_launch();
}

}  // namespace before

namespace after {

using matrix = fl::strided<const float, 2, fl::offset32>;

__global__ void trace(matrix x, fl::ptr<float> total) {
  for (int i = 0; i < x.size(0); ++i) *total += x[i][i];
}

void launch(const at::Tensor& x, const at::Tensor& total) {
  trace<<<1, 1>>>(fl::from_torch<matrix>(x, "x"), fl::from_torch<fl::ptr<float>>(total, "total"));
  fl::check_launch();
}

}  // namespace after

TORCH_LIBRARY(ops, library) {
  library.def("before", before::launch);
  library.def("after", after::launch);
}
