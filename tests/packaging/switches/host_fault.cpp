// Prints the record of a write one element too far, with nothing of CUDA.
#include <cstdio>

#include <faultline/faultline.hpp>

namespace fl = faultline;

// NOLINTNEXTLINE(bugprone-exception-escape): any other exception should fail the test.
int main(int count, char**) try {
  int storage[8] = {};
  const fl::span<int> out(storage, 4, "out");
  out[3 + count] = 1;  // faults
  return 1;
} catch (const fl::error& e) {
  std::puts(fl::to_json(e.faults().front()).c_str());
}
