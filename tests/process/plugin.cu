// Both a shared library and a second file of the subject.
#include "process/kernels.cuh"

extern "C" __attribute__((visibility("default"))) int overrun_elsewhere(const char* name) {
  overrun(name);
  cudaDeviceSynchronize();
  return static_cast<int>(fl::faults().size());
}
