// Scenarios in which a kernel faults before anything has set up a channel.
#include <climits>

#include "process/scenario.hpp"

#include <faultline/faultline.hpp>

namespace fl = faultline;

namespace {

// Faults with the nth fl::fault_kind.
__global__ void fault_of_kind(float* data, int n) {
  const fl::tensor<float, 3> x(n == 3 ? nullptr : data, {2, 3, 4}, "x");
  if (n == 0) x(1, n + 7, 2) = 0;
  if (n == 1) fl::store(float2{}, x, 0, 0, n);
  if (n == 2) data[fl::i32{n} * INT_MAX] = 0;
  if (n == 3) x(0, 0, 0) = 0;
  if (n == 4) x(0, 0, 0) = 2, fl::expect_range(x, 0, 1, 0, 0, 0);
  if (n == 5) fl::bind(data, -n, "x");
  FAULTLINE_ASSERT(n != 6);
}

}  // namespace

SCENARIO(without_channel) {
  float* data = nullptr;
  cudaMalloc(&data, 24 * sizeof(float));
  const int kind = std::stoi(given.at(0));
  print(fl::to_string(static_cast<fl::fault_kind>(kind)));
  fault_of_kind<<<1, 1>>>(data, kind);
  try {
    fl::check(cudaDeviceSynchronize());
  } catch (const fl::error& e) {
    print(e.what());
  }
}
