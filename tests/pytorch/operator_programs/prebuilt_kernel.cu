// With prebuilt_binding.cpp, this stands for a wheel that `faultline run` has not built.
#include <dlfcn.h>

namespace wheel {

__global__ void wild(float* x, int index) { x[index] = 1; }

}  // namespace wheel

void launch_at(float* x, int index) { wheel::wild<<<1, 1>>>(x, index); }

extern "C" void launch_wild(float* x) { launch_at(x, 1 << 30); }

extern "C" void launch_unseen(float* x) {
  using launch_function = cudaError_t(const void*, dim3, dim3, void**, size_t, cudaStream_t);
  int index = 1 << 30;
  void* arguments[] = {static_cast<void*>(&x), &index};
  auto* const launch = reinterpret_cast<launch_function*>(dlsym(RTLD_DEFAULT, "cudaLaunchKernel"));
  launch(reinterpret_cast<const void*>(wheel::wild), 1, 1, arguments, 0, nullptr);
}
