// The launchers of the WKV6 kernels.
#include "common/refuse.hpp"
#include "wkv/kernels.cuh"

namespace wkv {
namespace {

using example::require_extents;

struct dimensions {
  int B, T, H;

  explicit dimensions(const inputs& in)
      : B(static_cast<int>(in.r.extent(0))),
        T(static_cast<int>(in.r.extent(1))),
        H(static_cast<int>(in.r.extent(2) / N)) {
    example::refuse_unless(in.r.extent(2) % N == 0, "r has ", in.r.extent(2),
                           " channels, and needs a multiple of ", N, '.');
    require_extents("k", in.k, shape());
    require_extents("v", in.v, shape());
    require_extents("e", in.e, shape());
    require_extents("u", in.u, {H, N});
  }

  example::extents shape() const { return {B, T, H * N}; }
  int blocks() const { return B * H; }
};

template <bool Mirrored>
void launch_decay(const dimensions& d, const inputs& in, sequence<const float> gy,
                  sequence<float> gw, sequence<float> workspace, cudaStream_t stream) {
  fl::launch(decay_kernel<Mirrored>, d.blocks(), N, 0, stream)(
      d.B, d.T, d.H, in.r.data(), in.k.data(), in.v.data(), in.e.data(), gy.data(), gw.data(),
      workspace.data());
  fl::check_launch(stream);
}

}  // namespace

void forward(const inputs& in, sequence<float> y, cudaStream_t stream) {
  const dimensions d(in);
  require_extents("y", y, d.shape());
  if (y.empty()) return;
  fl::launch(forward_kernel, d.blocks(), N, 0, stream)(d.B, d.T, d.H, in.r.data(), in.k.data(),
                                                       in.v.data(), in.e.data(), in.u.data(),
                                                       fl::writes_all(y.data()));
  fl::check_launch(stream);
}

void backward_decay(const inputs& in, sequence<const float> gy, sequence<float> gw,
                    sequence<float> workspace, cudaStream_t stream) {
  const dimensions d(in);
  require_extents("gy", gy, d.shape());
  require_extents("gw", gw, d.shape());
  require_extents("workspace", workspace, d.shape());
  if (gw.empty()) return;
  launch_decay<false>(d, in, gy, gw, workspace, stream);
  launch_decay<true>(d, in, gy, gw, workspace, stream);
}

void backward(const inputs& in, sequence<const float> gy, const gradients& out,
              sequence<float> workspace, cudaStream_t stream) {
  const dimensions d(in);
  require_extents("gy", gy, d.shape());
  require_extents("gr", out.r, d.shape());
  require_extents("gk", out.k, d.shape());
  require_extents("gv", out.v, d.shape());
  require_extents("gu", out.u, {d.B, d.H * N});
  if (out.u.empty()) return;
  if (d.T == 0) {  // gu is a sum over no tokens.
    const auto bytes = out.u.size() * sizeof(float);
    fl::check(cudaMemsetAsync(fl::checked_raw(out.u.data(), out.u.size()), 0, bytes, stream));
    return;
  }
  fl::launch(backward_kernel, d.blocks(), N, 0, stream)(
      d.B, d.T, d.H, in.r.data(), in.k.data(), in.v.data(), in.e.data(), in.u.data(), gy.data(),
      out.r.data(), out.k.data(), out.v.data(), out.u.data());
  fl::check_launch(stream);
  backward_decay(in, gy, out.w, workspace, stream);
}

}  // namespace wkv
