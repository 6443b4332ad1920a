// The launchers of the WKV6 kernels.
#include <stdexcept>
#include <string>

#include "wkv/kernels.cuh"

namespace wkv {
namespace {

using extents = std::vector<std::int64_t>;

std::string text_of(const extents& shape) {
  std::string text;
  for (const auto n : shape) text += (text.empty() ? "[" : ", ") + std::to_string(n);
  return text + ']';
}

template <class View>
void require(const char* name, const View& view, const extents& needed) {
  extents found;
  for (int d = 0; d < View::rank(); ++d) found.push_back(view.extent(d));
  if (found == needed) return;
  throw std::invalid_argument(std::string("wkv: ") + name + " has shape " + text_of(found) +
                              ", and needs " + text_of(needed) + ". Shapes follow r, whose " +
                              "channels are a multiple of " + std::to_string(N) + '.');
}

struct dimensions {
  int B, T, H;

  explicit dimensions(const inputs& in)
      : B(static_cast<int>(in.r.extent(0))),
        T(static_cast<int>(in.r.extent(1))),
        H(static_cast<int>((in.r.extent(2) + N - 1) / N)) {
    require("r", in.r, shape());
    require("k", in.k, shape());
    require("v", in.v, shape());
    require("e", in.e, shape());
    require("u", in.u, {H, N});
  }

  extents shape() const { return {B, T, H * N}; }
  int blocks() const { return B * H; }
};

template <bool Mirrored>
void launch_decay(const dimensions& d, const inputs& in, sequence<const float> gy,
                  sequence<float> gw, sequence<float> workspace, bug which, cudaStream_t stream) {
  const auto kernel = which == bug::none ? decay_kernel<Mirrored, bug::none>
                                         : decay_kernel<Mirrored, bug::token_limit>;
  kernel<<<d.blocks(), N, 0, stream>>>(d.B, d.T, d.H, in.r.data(), in.k.data(), in.v.data(),
                                       in.e.data(), gy.data(), gw.data(), workspace.data());
  fl::check_launch(stream);
}

}  // namespace

void forward(const inputs& in, sequence<float> y, cudaStream_t stream) {
  const dimensions d(in);
  require("y", y, d.shape());
  if (y.size() == 0) return;
  forward_kernel<<<d.blocks(), N, 0, stream>>>(d.B, d.T, d.H, in.r.data(), in.k.data(), in.v.data(),
                                               in.e.data(), in.u.data(), y.data());
  fl::check_launch(stream);
}

void backward_decay(const inputs& in, sequence<const float> gy, sequence<float> gw,
                    sequence<float> workspace, bug which, cudaStream_t stream) {
  const dimensions d(in);
  require("gy", gy, d.shape());
  require("gw", gw, d.shape());
  require("workspace", workspace, d.shape());
  if (gw.size() == 0) return;
  launch_decay<false>(d, in, gy, gw, workspace, which, stream);
  launch_decay<true>(d, in, gy, gw, workspace, which, stream);
}

void backward(const inputs& in, sequence<const float> gy, const gradients& out,
              sequence<float> workspace, bug which, cudaStream_t stream) {
  const dimensions d(in);
  require("gy", gy, d.shape());
  require("gr", out.r, d.shape());
  require("gk", out.k, d.shape());
  require("gv", out.v, d.shape());
  require("gu", out.u, {d.B, d.H * N});
  if (out.u.size() == 0) return;
  if (d.T == 0) {  // gu is a sum over no tokens.
    const auto bytes = out.u.size() * sizeof(float);
    fl::check(cudaMemsetAsync(fl::checked_raw(out.u.data(), out.u.size()), 0, bytes, stream));
    return;
  }
  backward_kernel<<<d.blocks(), N, 0, stream>>>(
      d.B, d.T, d.H, in.r.data(), in.k.data(), in.v.data(), in.e.data(), in.u.data(), gy.data(),
      out.r.data(), out.k.data(), out.v.data(), out.u.data());
  fl::check_launch(stream);
  backward_decay(in, gy, out.w, workspace, which, stream);
}

}  // namespace wkv
