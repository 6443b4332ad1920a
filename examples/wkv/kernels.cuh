// The WKV6 kernels. A block owns one head of one batch entry, a thread owns one of its channels,
// and time is a serial loop. The N x N states are indexed by key channel j and value channel i:
//
//   F[t+1] = d[t,j] F[t] + k[t,j] v[t,i]       G[t-1] = d[t,j] G[t] + k[t,j] v[t,i]
//   P[t+1] = d[t,j] P[t] + r[t,j] gy[t,i]      Q[t-1] = d[t,j] Q[t] + r[t,j] gy[t,i]
//
// Each thread keeps one row or one column of a state in registers.
#pragma once

#include "wkv/wkv.hpp"

namespace wkv {

constexpr int N = head_size;

using head = fl::array<float, N>;
using input = fl::restrict_ptr<const float>;
using output = fl::restrict_ptr<float>;

// y[t,i] = sum_j r[t,j] (F[t] + G[t] + u[j] k[t,j] v[t,i])
__global__ void __launch_bounds__(N)
    forward_kernel(int B, int T, int H, input r_data, input k_data, input v_data, input e_data,
                   input u_data, output y_data) {
  const int C = H * N;
  const sequence<const float> r(r_data, {B, T, C}), k(k_data, {B, T, C}), v(v_data, {B, T, C}),
      e(e_data, {B, T, C});
  const matrix<const float> u(u_data, {H, N});
  const sequence<float> y(y_data, {B, T, C});
  const int b = blockIdx.x / H, h = blockIdx.x % H, i = fl::thread_x<N>(), c = h * N + i;

  alignas(16) __shared__ head rs, ks, ds, us;
  us[i] = u(h, i);

  const auto stage = [&](int t) {
    __syncthreads();
    rs[i] = r(b, t, c), ks[i] = k(b, t, c), ds[i] = __expf(e(b, t, c));
    __syncthreads();
  };

  alignas(16) head G{};
  for (int t = T - 1; t >= 0; --t) {
    stage(t);
    const float vi = v(b, t, c);
    float sum = 0;
#pragma unroll
    for (int j = 0; j < N; j += 4) {
      const auto r4 = fl::load<float4>(rs, j), k4 = fl::load<float4>(ks, j);
      const auto d4 = fl::load<float4>(ds, j), s = fl::load<float4>(G, j);
      sum += r4.x * s.x + r4.y * s.y + r4.z * s.z + r4.w * s.w;
      fl::store(float4{d4.x * s.x + k4.x * vi, d4.y * s.y + k4.y * vi, d4.z * s.z + k4.z * vi,
                       d4.w * s.w + k4.w * vi},
                G, j);
    }
    y(b, t, c) = sum;
  }

  alignas(16) head F{};
  for (int t = 0; t < T; ++t) {
    stage(t);
    const float vi = v(b, t, c);
    float sum = 0;
#pragma unroll
    for (int j = 0; j < N; j += 4) {
      const auto r4 = fl::load<float4>(rs, j), k4 = fl::load<float4>(ks, j);
      const auto d4 = fl::load<float4>(ds, j), u4 = fl::load<float4>(us, j);
      const auto s = fl::load<float4>(F, j);
      const float4 kv{k4.x * vi, k4.y * vi, k4.z * vi, k4.w * vi};
      sum += r4.x * (s.x + u4.x * kv.x) + r4.y * (s.y + u4.y * kv.y) + r4.z * (s.z + u4.z * kv.z) +
             r4.w * (s.w + u4.w * kv.w);
      fl::store(float4{d4.x * s.x + kv.x, d4.y * s.y + kv.y, d4.z * s.z + kv.z, d4.w * s.w + kv.w},
                F, j);
    }
    y(b, t, c) += sum;
  }
}

// With q[t] = sum_i gy[t,i] v[t,i]:
//
//   gr[t,j] = u[j] k[t,j] q[t] + sum_i (F[t] + G[t]) gy[t,i]      gu[j] = sum_t r[t,j] k[t,j] q[t]
//   gk[t,j] = u[j] r[t,j] q[t] + sum_i (P[t] + Q[t]) v[t,i]
//   gv[t,i] = sum_j k[t,j] (P[t] + Q[t] + u[j] r[t,j] gy[t,i])
//
// The thread's channel n is j for gr, gk and gu, and i for gv.
__global__ void __launch_bounds__(N)
    backward_kernel(int B, int T, int H, input r_data, input k_data, input v_data, input e_data,
                    input u_data, input gy_data, output gr_data, output gk_data, output gv_data,
                    output gu_data) {
  const int C = H * N;
  const sequence<const float> r(r_data, {B, T, C}), k(k_data, {B, T, C}), v(v_data, {B, T, C}),
      e(e_data, {B, T, C}), gy(gy_data, {B, T, C});
  const sequence<float> gr(gr_data, {B, T, C}), gk(gk_data, {B, T, C}), gv(gv_data, {B, T, C});
  const matrix<const float> u(u_data, {H, N});
  const matrix<float> gu(gu_data, {B, C});
  const int b = blockIdx.x / H, h = blockIdx.x % H, n = fl::thread_x<N>(), c = h * N + n;
  __builtin_assume(T > 0);  // The launcher guarantees it, so no loop needs an entry test.

  alignas(16) __shared__ head us, rs, ks, vs, ds, gys;
  const float un = us[n] = u(h, n);

  head F{}, P{}, P_column{};
  float gu_sum = 0;
  for (int t = 0; t < T; ++t) {
    __syncthreads();
    const float rn = rs[n] = r(b, t, c), kn = ks[n] = k(b, t, c), gyn = gys[n] = gy(b, t, c);
    const float dn = ds[n] = __expf(e(b, t, c));
    vs[n] = v(b, t, c);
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
    gr(b, t, c) = un * kn * q + gr_sum;
    gk(b, t, c) = gk_sum;
    gv(b, t, c) = gv_sum;
    gu_sum += rn * kn * q;
  }
  gu(b, c) = gu_sum;

  head G{}, Q{};
  for (int t = T - 1; t >= 0; --t) {
    __syncthreads();
    vs[n] = v(b, t, c), gys[n] = gy(b, t, c);
    __syncthreads();
    const float rn = r(b, t, c), kn = k(b, t, c), dn = __expf(e(b, t, c));
    float q = 0, gr_sum = 0, gk_sum = 0;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      q += gys[i] * vs[i];
      gr_sum += G[i] * gys[i];
      gk_sum += Q[i] * vs[i];
      G[i] = dn * G[i] + kn * vs[i];
      Q[i] = dn * Q[i] + rn * gys[i];
    }
    gr(b, t, c) += gr_sum;
    gk(b, t, c) += un * rn * q + gk_sum;
  }

  head Q_column{};
  for (int t = T - 1; t >= 0; --t) {
    __syncthreads();
    rs[n] = r(b, t, c), ks[n] = k(b, t, c), ds[n] = __expf(e(b, t, c));
    __syncthreads();
    const float gyn = gy(b, t, c);
    float gv_sum = 0;
#pragma unroll
    for (int j = 0; j < N; ++j) {
      const float r_gy = rs[j] * gyn;
      gv_sum += ks[j] * (Q_column[j] + us[j] * r_gy);
      Q_column[j] = ds[j] * Q_column[j] + r_gy;
    }
    gv(b, t, c) += gv_sum;
  }
}

// gw[t,j] = e[t,j] d[t,j] sum_i (F[t] Q[t] + G[t] P[t]), which is 0 at both ends of time.
//
// This stores the F Q half. Mirrored, it reverses time and adds the G P half. From one token to
// the next, the sum gains a term that a first sweep leaves in `buf`, and loses one that the second
// sweep computes.
template <bool Mirrored>
__global__ void __launch_bounds__(N)
    decay_kernel(int B, int T, int H, input r_data, input k_data, input v_data, input e_data,
                 input gy_data, output gw_data, output workspace) {
  const int C = H * N;
  const sequence<const float> r(r_data, {B, T, C}), k(k_data, {B, T, C}), v(v_data, {B, T, C}),
      e(e_data, {B, T, C}), gy(gy_data, {B, T, C});
  const sequence<float> gw(gw_data, {B, T, C});
  const int b = blockIdx.x / H, h = blockIdx.x % H, j = fl::thread_x<N>(), c = h * N + j;
  const auto at = [T](int t) { return Mirrored ? T - 1 - t : t; };
  const sequence<float> scratch(workspace, {B, T, C});
  const auto buf = [&](int t) -> float& { return scratch(b, t, c); };

  if (!Mirrored) gw(b, 0, c) = gw(b, T - 1, c) = 0;
  if (T < 3) return;

  alignas(16) __shared__ head vs, gys;
  const auto stage = [&](int t) {
    __syncthreads();
    gys[j] = gy(b, at(t), c), vs[j] = v(b, at(t - 2), c);
    __syncthreads();
  };

  head later{};
  for (int t = T - 1; t >= 2; --t) {
    stage(t);
    const float rj = r(b, at(t), c), dj = __expf(e(b, at(t - 1), c));
    float sum = 0;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      later[i] = (later[i] + rj * gys[i]) * dj;
      sum += later[i] * vs[i];
    }
    buf(t - 2) = k(b, at(t - 2), c) * sum;
  }

  float z = buf(0);
  const auto emit = [&](int t) {
    const float half = z * e(b, at(t), c);
    gw(b, at(t), c) = Mirrored ? gw(b, at(t), c) + half : half;
  };
  emit(1);

  head earlier{};
  for (int t = 2; t < T - 1; ++t) {
    stage(t);
    const float kj = k(b, at(t - 2), c), dj = __expf(e(b, at(t - 1), c));
    float sum = 0;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      earlier[i] = (earlier[i] + kj * vs[i]) * dj;
      sum += earlier[i] * gys[i];
    }
    z += buf(t - 1) - r(b, at(t), c) * sum;
    emit(t);
  }
}

}  // namespace wkv
