// A second translation unit, with a variable of the same name as one in runtime.cu.
#include "harness.cuh"

static __device__ int counter = 500;

int count_in_other_unit() {
  return on_device<int>(1, [] __device__(int) { return ++counter; })[0];
}
