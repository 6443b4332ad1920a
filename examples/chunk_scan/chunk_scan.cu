// The launchers of the chunk scan's kernels.
#include <climits>
#include <cstdlib>

#include "chunk_scan/backward.cuh"
#include "chunk_scan/forward.cuh"
#include "common/refuse.hpp"

namespace chunk_scan {
namespace {

using std::to_string;

constexpr int max_blocks = 65535;  // The limit of grid.y and grid.z.

[[noreturn]] void refuse(const std::string& reason) {
  throw std::invalid_argument("chunk_scan: " + reason + '.');
}

template <class View>
void require(const std::string& name, const View& view, const example::extents& needed) {
  example::require_extents("chunk_scan: " + name, view, needed);
}

int limited(const std::string& what, std::int64_t value, std::int64_t most = INT_MAX) {
  if (value > most || value < -most) {
    refuse(what + " is " + to_string(value) + ", and the limit is " + to_string(most));
  }
  return static_cast<int>(value);
}

void require_aligned(const std::string& name, fl::ptr<const float> data) {
  example::require_aligned("chunk_scan: " + name, fl::unchecked(data));
}

// The stride, or 0 for a dimension of extent 1, whose stride is never used and may be anything.
template <class View>
std::int64_t used_stride(const View& view, int dim) {
  return view.extent(dim) > 1 ? view.stride(dim) : 0;
}

template <class View>
pitch pitch_of(const std::string& name, const View& view, const dimensions& d) {
  constexpr int last = View::rank() - 1;
  if (view.extent(last) > 1 && view.stride(last) != 1) {
    refuse(name + " has a last stride of " + to_string(view.stride(last)) + ", and needs 1");
  }
  const int token = limited("the token stride of " + name, used_stride(view, 1));
  limited("the furthest offset within a chunk of " + name,
          std::int64_t{std::min(d.Q, d.L) - 1} * std::abs(token) + view.extent(last) - 1);
  return {used_stride(view, 0), token, limited("the head stride of " + name, used_stride(view, 2))};
}

// The strides of a sequence that is read as float4, once its shape and alignment are checked.
pitch wide_pitch(const std::string& name, const sequence<const float>& view, const dimensions& d,
                 int heads, int width) {
  require(name, view, {d.B, d.L, heads, width});
  if (view.empty()) return {};
  const pitch s = pitch_of(name, view, d);
  require_aligned(name, view.data());
  if (s.batch % 4 != 0 || s.token % 4 != 0 || s.head % 4 != 0) {
    refuse(name + " has strides " + example::text_of({s.batch, s.token, s.head, 1}) +
           ", and all but the last must be multiples of 4");
  }
  return s;
}

// Reads and checks every dimension except P, G and S.
dimensions measure(const fl::strided<const float, 3>& step, const packed<float, 4>& dt,
                   const packed<float, 4>& cum) {
  dimensions d{};
  d.B = limited("the batch size", step.extent(0), max_blocks);
  d.L = limited("the number of tokens", step.extent(1));
  d.H = limited("the number of heads", step.extent(2), max_blocks);
  d.Q = limited("the chunk size", dt.extent(3), INT_MAX / 2);
  if (d.Q == 0) refuse("the chunk size, which is the last extent of dt, must be at least 1");
  d.nc = ceil_div(d.L, d.Q);
  require("dt", dt, {d.B, d.H, d.nc, d.Q});
  require("cum", cum, {d.B, d.H, d.nc, d.Q});
  return d;
}

dimensions measure(const inputs& in, const workspace& saved) {
  dimensions d = measure(in.step, saved.dt, saved.cum);
  d.P = limited("the head size", in.x.extent(3));
  d.G = limited("the number of groups", in.Bm.extent(2), max_blocks);
  d.S = limited("the state size", in.Bm.extent(3));
  if (d.P == 0 || d.S == 0 || d.P % 4 != 0 || d.S % 4 != 0) {
    refuse("the head size is " + to_string(d.P) + " and the state size " + to_string(d.S) +
           ", and both must be positive multiples of 4");
  }
  if (d.G == 0 || d.H % d.G != 0) {
    refuse(to_string(d.H) + " heads do not divide into " + to_string(d.G) + " groups");
  }
  d.per_group = d.H / d.G;
  require("CB", saved.CB, {d.B, d.nc, d.G, d.Q, d.Q});
  require("prev", saved.prev, {d.B, d.nc, d.H, d.P, d.S});
  return d;
}

bool empty(const dimensions& d) { return d.B == 0 || d.L == 0 || d.H == 0; }

dim3 grid(const dimensions& d, std::int64_t tiles, int heads) {
  const dim3 blocks(limited("the number of tiles in a sequence", d.nc * tiles), heads, d.B);
  return blocks;
}

template <int BM, int BN>
auto decay_gradient() {
  return std::pair{BM, &decay_gradient_kernel<BM, BN>};
}

// The tile's height, and the backward kernel for that tile.
auto decay_gradient(tiling tile) {
  switch (tile) {
    case tiling::t64x32: return decay_gradient<64, 32>();
    case tiling::t32x64: return decay_gradient<32, 64>();
    case tiling::t32x128: return decay_gradient<32, 128>();
    case tiling::t64x128: return decay_gradient<64, 128>();
    default: return decay_gradient<64, 64>();
  }
}

}  // namespace

void cumulative_sum(fl::strided<const float, 3> step, packed<const float, 1> A, packed<float, 4> dt,
                    packed<float, 4> cum, cudaStream_t stream) {
  const dimensions d = measure(step, dt, cum);
  require("A", A, {d.H});
  if (empty(d)) return;
  fl::launch(cumsum_kernel, grid(d, 1, ceil_div(d.H, warps)), threads, 0, stream)(
      d, step.data(), pitch_of("step", step, d), A.data(), dt.data(), cum.data());
  fl::check_launch(stream);
}

void forward(const inputs& in, const workspace& saved, sequence<float> out, cudaStream_t stream) {
  const dimensions d = measure(in, saved);
  const pitch x = wide_pitch("x", in.x, d, d.H, d.P);
  const pitch y = wide_pitch("out", out, d, d.H, d.P);
  const pitch Bm = wide_pitch("Bm", in.Bm, d, d.G, d.S);
  const pitch Cm = wide_pitch("Cm", in.Cm, d, d.G, d.S);
  const pitch z = in.z.data() != nullptr ? wide_pitch("z", in.z, d, d.H, d.P) : pitch{};
  if (in.D.data() != nullptr) require("D", in.D, {d.H, d.P});
  const int2 D{static_cast<int>(used_stride(in.D, 0)), static_cast<int>(used_stride(in.D, 1))};
  require_aligned("prev", saved.prev.data());

  cumulative_sum(in.step, in.A, saved.dt, saved.cum, stream);
  if (empty(d)) return;
  const std::int64_t along_q = tiles_in(d.Q);
  const std::int64_t along_p = tiles_in(d.P);
  const std::int64_t along_s = tiles_in(d.S);

  fl::launch(scores_kernel, grid(d, along_q * along_q, d.G), threads, 0, stream)(
      d, in.Bm.data(), Bm, in.Cm.data(), Cm, saved.CB.data());
  fl::check_launch(stream);

  fl::launch(chunk_state_kernel, grid(d, along_p * along_s, d.H), threads, 0, stream)(
      d, in.x.data(), x, in.Bm.data(), Bm, saved.dt.data(), saved.cum.data(), saved.prev.data());
  fl::check_launch(stream);

  fl::launch(pass_states_kernel, dim3(ceil_div(d.P / 4 * d.S, threads), d.H, d.B), threads, 0,
             stream)(d, saved.cum.data(), saved.prev.data());
  fl::check_launch(stream);

  fl::launch(output_kernel, grid(d, along_q * along_p, d.H), threads, 0, stream)(
      d, in.x.data(), x, in.Cm.data(), Cm, in.z.data(), z, in.D.data(), D, saved.dt.data(),
      saved.cum.data(), saved.CB.data(), saved.prev.data(), out.data(), y);
  fl::check_launch(stream);
}

void backward_decay(const inputs& in, const workspace& saved, sequence<const float> dout,
                    packed<float, 5> part, packed<float, 4> ddA, tiling tile, cudaStream_t stream) {
  const dimensions d = measure(in, saved);
  const pitch x = wide_pitch("x", in.x, d, d.H, d.P);
  const pitch dy = wide_pitch("dout", dout, d, d.H, d.P);
  const int height = ceil_div(d.Q, part_rows);
  require("part", part, {d.B, d.H, d.nc, height, d.Q});
  require("ddA", ddA, {d.B, d.H, d.nc, d.Q});
  const int size = limited("the size of ddA", ddA.size());
  if (empty(d)) return;

  const auto [BM, kernel] = decay_gradient(tile);
  const int used = ceil_div(d.Q, BM);
  fl::launch(kernel, grid(d, used, d.H), threads, 0, stream)(d, in.x.data(), x, dout.data(), dy,
                                                             saved.dt.data(), saved.cum.data(),
                                                             saved.CB.data(), part.data());
  fl::check_launch(stream);

  fl::launch(sum_parts_kernel, ceil_div(size, threads), threads, 0, stream)(
      size / d.Q, height, d.Q, used, part.data(), ddA.data());
  fl::check_launch(stream);
}

}  // namespace chunk_scan
