// WKV6 on __restrict__ pointers and int offsets. examples/wkv/kernels.cuh explains the algorithm.
#include "baselines/wkv.hpp"

namespace baseline::wkv {

constexpr int N = 64;

using input = const float* __restrict__;
using output = float* __restrict__;

__device__ __forceinline__ float4& four(float* p) { return *reinterpret_cast<float4*>(p); }

__global__ void __launch_bounds__(N)
    forward_kernel(int /*B*/, int T, int H, input r, input k, input v, input e, input u, output y) {
  const int C = H * N;
  const int b = blockIdx.x / H, h = blockIdx.x % H, i = threadIdx.x;
  const int first = b * T * C + h * N + i;

  alignas(16) __shared__ float rs[N], ks[N], ds[N], us[N];
  us[i] = u[h * N + i];

  const auto stage = [&](int at) {
    __syncthreads();
    rs[i] = r[at], ks[i] = k[at], ds[i] = __expf(e[at]);
    __syncthreads();
  };

  alignas(16) float G[N] = {};
  for (int t = T - 1; t >= 0; --t) {
    const int at = first + t * C;
    stage(at);
    const float vi = v[at];
    float sum = 0;
#pragma unroll
    for (int j = 0; j < N; j += 4) {
      const float4 r4 = four(rs + j), k4 = four(ks + j), d4 = four(ds + j), s = four(G + j);
      sum += r4.x * s.x + r4.y * s.y + r4.z * s.z + r4.w * s.w;
      four(G + j) = {d4.x * s.x + k4.x * vi, d4.y * s.y + k4.y * vi, d4.z * s.z + k4.z * vi,
                     d4.w * s.w + k4.w * vi};
    }
    y[at] = sum;
  }

  alignas(16) float F[N] = {};
  for (int t = 0; t < T; ++t) {
    const int at = first + t * C;
    stage(at);
    const float vi = v[at];
    float sum = 0;
#pragma unroll
    for (int j = 0; j < N; j += 4) {
      const float4 r4 = four(rs + j), k4 = four(ks + j), d4 = four(ds + j), u4 = four(us + j);
      const float4 s = four(F + j);
      const float4 kv{k4.x * vi, k4.y * vi, k4.z * vi, k4.w * vi};
      sum += r4.x * (s.x + u4.x * kv.x) + r4.y * (s.y + u4.y * kv.y) + r4.z * (s.z + u4.z * kv.z) +
             r4.w * (s.w + u4.w * kv.w);
      four(F + j) = {d4.x * s.x + kv.x, d4.y * s.y + kv.y, d4.z * s.z + kv.z, d4.w * s.w + kv.w};
    }
    y[at] += sum;
  }
}

__global__ void __launch_bounds__(N)
    backward_kernel(int /*B*/, int T, int H, input r, input k, input v, input e, input u, input gy,
                    output gr, output gk, output gv, output gu) {
  const int C = H * N;
  const int b = blockIdx.x / H, h = blockIdx.x % H, n = threadIdx.x;
  const int first = b * T * C + h * N + n;
  __builtin_assume(T > 0);

  alignas(16) __shared__ float us[N], rs[N], ks[N], vs[N], ds[N], gys[N];
  const float un = us[n] = u[h * N + n];

  float F[N] = {}, P[N] = {}, P_column[N] = {};
  float gu_sum = 0;
  for (int t = 0; t < T; ++t) {
    const int at = first + t * C;
    __syncthreads();
    const float rn = rs[n] = r[at], kn = ks[n] = k[at], gyn = gys[n] = gy[at];
    const float dn = ds[n] = __expf(e[at]);
    vs[n] = v[at];
    __syncthreads();
    float q = 0, gr_sum = 0, gk_sum = 0, gv_sum = 0;
#pragma unroll
    for (int m = 0; m < N; ++m) {
      q += gys[m] * vs[m];
      gr_sum += F[m] * gys[m];
      gk_sum += P[m] * vs[m];
      gv_sum += P_column[m] * ks[m];
      F[m] = dn * F[m] + kn * vs[m];
      P[m] = dn * P[m] + rn * gys[m];
      P_column[m] = ds[m] * P_column[m] + rs[m] * gyn;
    }
    gr[at] = un * kn * q + gr_sum;
    gk[at] = gk_sum;
    gv[at] = gv_sum;
    gu_sum += rn * kn * q;
  }
  gu[b * C + h * N + n] = gu_sum;

  float G[N] = {}, Q[N] = {};
  for (int t = T - 1; t >= 0; --t) {
    const int at = first + t * C;
    __syncthreads();
    vs[n] = v[at], gys[n] = gy[at];
    __syncthreads();
    const float rn = r[at], kn = k[at], dn = __expf(e[at]);
    float q = 0, gr_sum = 0, gk_sum = 0;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      q += gys[i] * vs[i];
      gr_sum += G[i] * gys[i];
      gk_sum += Q[i] * vs[i];
      G[i] = dn * G[i] + kn * vs[i];
      Q[i] = dn * Q[i] + rn * gys[i];
    }
    gr[at] += gr_sum;
    gk[at] += un * rn * q + gk_sum;
  }

  float Q_column[N] = {};
  for (int t = T - 1; t >= 0; --t) {
    const int at = first + t * C;
    __syncthreads();
    rs[n] = r[at], ks[n] = k[at], ds[n] = __expf(e[at]);
    __syncthreads();
    const float gyn = gy[at];
    float gv_sum = 0;
#pragma unroll
    for (int j = 0; j < N; ++j) {
      const float r_gy = rs[j] * gyn;
      gv_sum += ks[j] * (Q_column[j] + us[j] * r_gy);
      Q_column[j] = ds[j] * Q_column[j] + r_gy;
    }
    gv[at] += gv_sum;
  }
}

template <bool Mirrored>
__global__ void __launch_bounds__(N)
    decay_kernel(int /*B*/, int T, int H, input r, input k, input v, input e, input gy, output gw,
                 output workspace) {
  const int C = H * N;
  const int b = blockIdx.x / H, h = blockIdx.x % H, j = threadIdx.x;
  const int first = b * T * C + h * N + j;
  const auto at = [&](int t) { return first + (Mirrored ? T - 1 - t : t) * C; };
  float* const buf = workspace + first;

  if (!Mirrored) gw[at(0)] = gw[at(T - 1)] = 0;
  if (T < 3) return;

  alignas(16) __shared__ float vs[N], gys[N];
  const auto stage = [&](int t) {
    __syncthreads();
    gys[j] = gy[at(t)], vs[j] = v[at(t - 2)];
    __syncthreads();
  };

  float later[N] = {};
  for (int t = T - 1; t >= 2; --t) {
    stage(t);
    const float rj = r[at(t)], dj = __expf(e[at(t - 1)]);
    float sum = 0;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      later[i] = (later[i] + rj * gys[i]) * dj;
      sum += later[i] * vs[i];
    }
    buf[(t - 2) * C] = k[at(t - 2)] * sum;
  }

  float z = buf[0];
  const auto emit = [&](int t) {
    const float half = z * e[at(t)];
    gw[at(t)] = Mirrored ? gw[at(t)] + half : half;
  };
  emit(1);

  float earlier[N] = {};
  for (int t = 2; t < T - 1; ++t) {
    stage(t);
    const float kj = k[at(t - 2)], dj = __expf(e[at(t - 1)]);
    float sum = 0;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      earlier[i] = (earlier[i] + kj * vs[i]) * dj;
      sum += earlier[i] * gys[i];
    }
    z += buf[(t - 1) * C] - r[at(t)] * sum;
    emit(t);
  }
}

void forward(const inputs& in, float* y, cudaStream_t stream) {
  forward_kernel<<<in.B * in.H, N, 0, stream>>>(in.B, in.T, in.H, in.r, in.k, in.v, in.e, in.u, y);
}

void backward(const inputs& in, const float* gy, float* gr, float* gk, float* gv, float* gw,
              float* gu, float* workspace, cudaStream_t stream) {
  backward_kernel<<<in.B * in.H, N, 0, stream>>>(in.B, in.T, in.H, in.r, in.k, in.v, in.e, in.u, gy,
                                                 gr, gk, gv, gu);
  for (const auto kernel : {decay_kernel<false>, decay_kernel<true>}) {
    kernel<<<in.B * in.H, N, 0, stream>>>(in.B, in.T, in.H, in.r, in.k, in.v, in.e, gy, gw,
                                          workspace);
  }
}

}  // namespace baseline::wkv
