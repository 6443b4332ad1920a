// Loops that stay inside an extent, in each of the spellings that docs/performance.md says will
// carry no check. For test_main_loops.py.
#include <faultline/faultline.hpp>

namespace fl = faultline;

using data = fl::restrict_ptr<const float>;
using input = fl::span<const float, fl::required>;

template <class Vector>
__device__ __forceinline__ float dot(const Vector& x, const input& y, int first, int n, int step) {
  float sum = 0;
  for (int i = first; i < n; i += step) sum += x[i] * y[i];
  return sum;
}

__global__ void made_in_the_kernel(data x, data y, float* out, int n) {
  *out = dot(input(x, n), {y, n}, fl::thread_x<256>(), n, 256);
}

__global__ void any_bound(data x, data y, float* out, int n) {
  *out = dot(input(x, n), {y, n}, fl::thread_x<96>(), n, 96);
}

__global__ void from_zero(data x, data y, float* out, int n) {
  *out = dot(input(x, n), {y, n}, 0, n, 1);
}

__global__ void to_its_size(input x, float* out) {
  const int n = static_cast<int>(x.size());
  *out = dot(x, x, fl::thread_x<256>(), n, 256);
}

__global__ void rows(data x_data, data y_data, float* out, int m, int n, int pitch) {
  const fl::strided<const float, 2, fl::required, fl::offset32> x(x_data, {m, n}, {pitch, 1});
  const fl::tensor<const float, 3, fl::required> y(y_data, {2, m, n});
  *out = dot(x[blockIdx.x], y[1][blockIdx.x], fl::thread_x<256>(), n, 256);
}

// This one may leave its extent, so it must keep its check.
__global__ void one_too_many(data x, data y, float* out, int n) {
  *out = dot(input(x, n), {y, n}, fl::thread_x<256>(), n + 1, 256);
}

// Only thread_x has a check here, though its bound is no power of two.
__global__ void arrays_of_96(float* out) {
  __shared__ fl::array<float, 3, 32> square;
  __shared__ fl::array<float, 192> line;
  const int t = fl::thread_x<96>();
  square[t / 32][t % 32] = line[2 * t + 1] = out[t];
  __syncthreads();
  out[t] = square[0][t % 32] + line[t + 96];
}

// Only the row and thread_x have a check here, since the other extents are constants.
__global__ void constant_extents(
    fl::tensor<float, 3, fl::shape<fl::dynamic, 16, 128>, fl::required> cache, int page) {
  const int t = fl::thread_x<256>();
  cache[page](t / 16, t % 16 * 8 + 7) = 1;
}
