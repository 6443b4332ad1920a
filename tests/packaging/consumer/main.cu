// Prints the record of a kernel that writes one element too far.
#include <cstdio>

#include <faultline/faultline.hpp>

namespace fl = faultline;

__global__ void fill(fl::ptr<int> out) {
  out[threadIdx.x] = 1;  // faults
}

// NOLINTNEXTLINE(bugprone-exception-escape): any other exception should fail the test.
int main() try {
  int* out = nullptr;
  fl::check(cudaMalloc(&out, 4 * sizeof(int)));
  fill<<<1, 5>>>(fl::bind(out, 4, "out"));
  fl::check(cudaDeviceSynchronize());
  return 1;
} catch (const fl::error& e) {
  for (const fl::fault& f : e.faults()) std::puts(fl::to_json(f).c_str());
}
