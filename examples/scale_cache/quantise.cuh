// RMSNorm, outlier extraction and quantisation in one kernel. A block owns one row m:
//
//   xn[m,c] = x[m,c] gamma[c] / sqrt(mean_c x[m,c]^2 + epsilon)
//   xo[m,o] = xn[m,ind[o]], which then becomes 0
//   xq[m,c] = round(xn[m,c] / x_scale[m])          x_scale[m] = max_c |xn[m,c]| / 127
#pragma once

#include "common/half.hpp"
#include "scale_cache/scale_cache.hpp"

namespace scale_cache {

using example::half8;

// The block size. The launch, the loops' strides and the shared arrays all use this one constant.
constexpr int row_threads = 256;

struct alignas(8) byte8 {
  fl::array<std::int8_t, 8> at;
};

__device__ __forceinline__ float warp_sum(float value) {
#pragma unroll
  for (int lanes = 16; lanes > 0; lanes /= 2) value += __shfl_xor_sync(~0U, value, lanes);
  return value;
}

// xn is not restrict, since threads pass values to one another through it.
__global__ void quantise_kernel(int K, int O, int pitch, fl::restrict_ptr<const __half> x,
                                fl::restrict_ptr<const __half> gamma,
                                fl::restrict_ptr<const int> ind, fl::ptr<__half> xn,
                                fl::restrict_ptr<__half> xo, fl::restrict_ptr<std::int8_t> xq,
                                fl::restrict_ptr<__half> x_scale) {
  __shared__ fl::array<float, 32> warp_sums;
  __shared__ fl::array<__half, row_threads> maxima;
  const auto red = fl::view(maxima, "red");

  const int m = blockIdx.x, t = threadIdx.x;
  const auto row = fl::limit(xn + m * K, K);
  const auto x8 = fl::cast<half8>(x + m * pitch), gamma8 = fl::cast<half8>(gamma);
  const auto row8 = fl::cast<half8>(row);
  const auto xq8 = fl::cast<byte8>(xq + m * K);

  float squares = 0;
  for (int c = t; c < K / 8; c += row_threads) {
    const half8 values = x8[c];
    for (const float value : values.at) squares += value * value;
  }
  squares = warp_sum(squares);
  if (t % 32 == 0) warp_sums[t / 32] = squares;
  __syncthreads();
  squares = warp_sum(t % 32 < row_threads / 32 ? warp_sums[t % 32] : 0.F);
  const float inverse_rms = rsqrtf(squares / static_cast<float>(K) + epsilon);

  for (int c = t; c < K / 8; c += row_threads) {
    const half8 values = x8[c], gains = gamma8[c];
    half8 normalised;
    for (int i = 0; i < 8; ++i) {
      const float value = __half2float(values.at[i]) * inverse_rms * __half2float(gains.at[i]);
      normalised.at[i] = fminf(fmaxf(value, -largest_value), largest_value);
    }
    row8[c] = normalised;
  }
  __syncthreads();

  for (int o = t; o < O; o += row_threads) {
    const int column = ind[o];
    xo[m * O + o] = row[column];
    row[column] = 0.F;
  }
  __syncthreads();

  __half largest = 0.F;
  for (int c = t; c < K / 8; c += row_threads) {
    const half8 values = row8[c];
    for (const __half value : values.at) largest = __hmax(largest, __habs(value));
  }
  red[t] = largest;
  __syncthreads();
#pragma unroll
  for (int s = row_threads / 2; s > 0; s /= 2) {
    if (t < s) red[t] = __hmax(red[t], red[t + s]);
    __syncthreads();
  }

  const __half scale = __half2float(red[0]) / 127;
  if (t == 0) x_scale[m] = scale;

  // A row of zeros has scale 0. A subnormal scale can round far down, hence the saturation.
  const float inverse_scale = __half2float(scale) > 0 ? 1 / __half2float(scale) : 0;
  for (int c = t; c < K / 8; c += row_threads) {
    const half8 values = row8[c];
    byte8 levels;
    for (int i = 0; i < 8; ++i) {
      const int level = __float2int_rn(__half2float(values.at[i]) * inverse_scale);
      levels.at[i] = static_cast<std::int8_t>(min(max(level, -127), 127));
    }
    xq8[c] = levels;
  }
}

}  // namespace scale_cache
