// A library that test_releases.py builds with the headers of two releases. ENTRY names its
// function.
#include "process/kernels.cuh"

// Faults in a kernel. With `check`, it then returns the number of faults that fl::check throws.
extern "C" int ENTRY(const char* name, int check) {
  overrun(name);
  const cudaError_t status = cudaDeviceSynchronize();
  try {
    if (check != 0) fl::check(status);
  } catch (const fl::error& e) {
    return static_cast<int>(e.faults().size());
  }
  return 0;
}
