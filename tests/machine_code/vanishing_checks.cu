// Loops that stay inside an extent, in each of the spellings that docs/performance.md promises will
// carry no check. For test_main_loops.py.
#include <faultline/faultline.hpp>

namespace fl = faultline;

using data = fl::restrict_ptr<const float>;
using input = fl::span<const float, fl::required, fl::read_only>;
using output = fl::span<float, fl::required>;

__global__ void made_in_the_kernel(float a, data x_data, fl::ptr<float> y_data, int n) {
  const input x(x_data, n);
  const output y(y_data, n);
  for (int i = fl::thread_x<256>(); i < n; i += 256) y[i] += a * x[i];
}

__global__ void any_bound(float a, data x_data, fl::ptr<float> y_data, int n) {
  const input x(x_data, n);
  const output y(y_data, n);
  for (int i = fl::thread_x<96>(); i < n; i += 96) y(i) += a * x(i);
}

__global__ void arguments(float a, input x_given, output y_given, int n) {
  const auto x = x_given.subspan(0, n);
  const auto y = y_given.subspan(0, n);
  for (int i = fl::thread_x<256>(); i < n; i += 256) y[i] += a * x[i];
}

__global__ void to_its_size(float a, input x, fl::ptr<float> y_data) {
  const int n = static_cast<int>(x.size());
  const output y(y_data, n);
  for (int i = fl::thread_x<256>(); i < n; i += 256) y[i] += a * x[i];
}

__global__ void from_zero(float a, data x_data, fl::ptr<float> y_data, int n) {
  const input x(x_data, n);
  const output y(y_data, n);
  for (int i = 0; i < n; ++i) y[i] += a * x[i];
}

__global__ void rows(float a, data x_data, fl::ptr<float> y_data, int m, int n, int pitch) {
  using strided_input = fl::strided<const float, 2, fl::required, fl::read_only, fl::offset32>;
  const auto x = strided_input(x_data, {m, n}, {pitch, 1})[blockIdx.x];
  const auto y = fl::tensor<float, 3, fl::required>(y_data, {2, m, n})[1][blockIdx.x];
  for (int i = fl::thread_x<256>(); i < n; i += 256) y[i] += a * x[i];
}

// The bound is no power of two, and the array's extent is the same.
__global__ void array_of_96(float a, data x_data, fl::ptr<float> y_data, int n) {
  __shared__ fl::array<float, 96> staged;
  const int t = fl::thread_x<96>();
  staged[t] = a;
  __syncthreads();
  const input x(x_data, n);
  const output y(y_data, n);
  for (int i = t; i < n; i += 96) y[i] += staged[t / 2] * x[i];
}

// This one may leave its extent, so it must keep its check.
__global__ void one_too_many(float a, data x_data, fl::ptr<float> y_data, int n) {
  const input x(x_data, n);
  const output y(y_data, n);
  for (int i = fl::thread_x<256>(); i <= n; i += 256) y[i] += a * x[i];
}
