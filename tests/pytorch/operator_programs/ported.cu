// A library that was ported by hand, and built with checks outside `faultline run`.
#include <faultline/faultline.hpp>

namespace fl = faultline;

__global__ void fill(fl::ptr<float> x) { x[threadIdx.x] = 1; }

extern "C" void leave_unwritten(float* x) {
  fl::launch(fill, 1, 3)(fl::writes_all(fl::bind(x, 4, "x")));
}

extern "C" bool launch_too_many(float* x) {
  try {
    fl::launch(fill, 1, 2048)(fl::bind(x, 4, "x"));
  } catch (const fl::error&) {
    return false;
  }
  return true;
}
