// An operator that runs on PyTorch's current stream and never waits, so a graph can capture it.
#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include "gather.hpp"

namespace {

void gather_into(const at::Tensor& table, const at::Tensor& rows, const at::Tensor& out) {
  launch_gather(table.data_ptr<float>(), rows.data_ptr<std::int64_t>(), out.data_ptr<float>(),
                static_cast<int>(rows.numel()), c10::cuda::getCurrentCUDAStream());
}

}  // namespace

TORCH_LIBRARY(lookup, m) {
  m.def("gather_into(Tensor table, Tensor rows, Tensor(a!) out) -> ()", gather_into);
}
