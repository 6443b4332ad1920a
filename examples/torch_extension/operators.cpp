// The WKV launchers as PyTorch operators. Python allocates the results and passes them in.
#include <ATen/DeviceGuard.h>
#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include <faultline/interop/torch.hpp>

#include "wkv/wkv.hpp"

namespace {

using at::Tensor;
using input = wkv::sequence<const float>;
using output = wkv::sequence<float>;

wkv::inputs bind_inputs(const Tensor& r, const Tensor& k, const Tensor& v, const Tensor& e,
                        const Tensor& u) {
  return {fl::from_torch<input>(r, "r"), fl::from_torch<input>(k, "k"),
          fl::from_torch<input>(v, "v"), fl::from_torch<input>(e, "e"),
          fl::from_torch<wkv::matrix<const float>>(u, "u")};
}

void forward(const Tensor& r, const Tensor& k, const Tensor& v, const Tensor& e, const Tensor& u,
             const Tensor& y) {
  const at::OptionalDeviceGuard guard(at::device_of(r));
  const wkv::inputs in = bind_inputs(r, k, v, e, u);
  const auto out = fl::from_torch<output>(y, "y");
  wkv::forward(in, out, c10::cuda::getCurrentCUDAStream());
}

void backward(const Tensor& r, const Tensor& k, const Tensor& v, const Tensor& e, const Tensor& u,
              const Tensor& gy, const Tensor& gr, const Tensor& gk, const Tensor& gv,
              const Tensor& gw, const Tensor& gu, const Tensor& workspace) {
  const at::OptionalDeviceGuard guard(at::device_of(r));
  const wkv::inputs in = bind_inputs(r, k, v, e, u);
  const wkv::gradients out{fl::from_torch<output>(gr, "gr"), fl::from_torch<output>(gk, "gk"),
                           fl::from_torch<output>(gv, "gv"), fl::from_torch<output>(gw, "gw"),
                           fl::from_torch<wkv::matrix<float>>(gu, "gu")};
  wkv::backward(in, fl::from_torch<input>(gy, "gy"), out,
                fl::from_torch<output>(workspace, "workspace"), c10::cuda::getCurrentCUDAStream());
}

// y[b,t,c] = x[b,t-by,c], or 0 where there is no such token. This loop runs on the host, so it
// can show a fault with no GPU.
void shift(const Tensor& source, const Tensor& result, std::int64_t by) {
  const auto x = fl::from_torch<fl::strided<const float, 3>>(source, "x", fl::on_cpu);
  const auto y = fl::from_torch<fl::tensor<float, 3>>(result, "y", fl::on_cpu);
  TORCH_CHECK(source.sizes() == result.sizes(), "shift: x and y must have one shape");
  for (std::int64_t b = 0; b < y.extent(0); ++b) {
    for (std::int64_t t = 0; t < y.extent(1); ++t) {
      const bool exists = t - by >= 0 && t - by < x.extent(1);
      for (std::int64_t c = 0; c < y.extent(2); ++c) y(b, t, c) = exists ? x(b, t - by, c) : 0;
    }
  }
}

}  // namespace

TORCH_LIBRARY(wkv_torch, m) {
  m.def("forward(Tensor r, Tensor k, Tensor v, Tensor e, Tensor u, Tensor(a!) y) -> ()", forward);
  m.def(
      "backward(Tensor r, Tensor k, Tensor v, Tensor e, Tensor u, Tensor gy, Tensor(a!) gr, "
      "Tensor(b!) gk, Tensor(c!) gv, Tensor(d!) gw, Tensor(e!) gu, Tensor(f!) workspace) -> ()",
      backward);
  m.def("shift(Tensor x, Tensor(a!) y, int by) -> ()", shift);
  m.def("checked() -> bool", []() -> bool { return FAULTLINE_CHECKED; });
}
