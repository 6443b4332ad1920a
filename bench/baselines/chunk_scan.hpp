// The raw baseline of examples/chunk_scan: the same algorithm with no Faultline in it.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace baseline::chunk_scan {

struct dimensions {
  int B, L, H, P, G, S, Q, nc;
  unsigned per_group;  // H / G
};

struct pitch {
  std::int64_t batch;
  int token, head;
};

template <class T>
struct sequence {
  T* data;
  pitch strides;
};

struct inputs {
  dimensions d;
  sequence<const float> x, Bm, Cm, step, z;
  const float *A, *D;
  int2 D_strides;
};

struct workspace {
  float *dt, *cum, *CB, *prev;
};

void forward(const inputs& in, const workspace& saved, sequence<float> out,
             cudaStream_t stream = nullptr);

// For tiles of 64 x 64, 64 x 32, 32 x 64, 32 x 128 and 64 x 128.
template <int BM, int BN>
void backward_decay(const inputs& in, const workspace& saved, sequence<const float> dout,
                    float* part, float* ddA, cudaStream_t stream = nullptr);

// The arguments that run the baseline on the buffers of a chunk_scan::problem.
struct arguments {
  inputs in;
  workspace saved;
  sequence<float> out;
  sequence<const float> dout;

  template <class Problem>
  explicit arguments(const Problem& p)
      : in{}, saved{p.dt.data(), p.cum.data(), p.CB.data(), p.prev.data()}, out{}, dout{} {
    const auto& s = p.size;
    const auto cut = [&](int column, int head) -> sequence<const float> {
      return {p.projection.data() + column, {std::int64_t{s.L} * p.stride, p.stride, head}};
    };
    in.d = {s.B, s.L, s.H, s.P, s.G, s.S, s.Q, p.nc, static_cast<unsigned>(s.H / s.G)};
    in.x = cut(p.columns.x, s.P), in.step = cut(p.columns.step, 1);
    in.Bm = cut(p.columns.Bm, s.S), in.Cm = cut(p.columns.Cm, s.S);
    if (!p.host.z.empty()) in.z = cut(p.columns.z, s.P);
    in.A = p.A.data(), in.D = p.D.data(), in.D_strides = p.D_strides();
    out = {p.out.data(), {std::int64_t{s.L} * s.H * s.P, s.H * s.P, s.P}};
    dout = {p.dout.data(), out.strides};
  }
};

// Both passes, on the buffers of a chunk_scan::problem.
template <class Problem>
void run(const Problem& p, cudaStream_t stream = nullptr) {
  const arguments a(p);
  forward(a.in, a.saved, a.out, stream);
  backward_decay<64, 64>(a.in, a.saved, a.dout, p.part.data(), p.ddA.data(), stream);
}

}  // namespace baseline::chunk_scan
