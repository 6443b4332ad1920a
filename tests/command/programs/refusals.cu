// Launches that CUDA refuses, and one that crashes, of kernels that have no one address.
#include <cstdio>
#include <cstring>

namespace math {
template <class T>
__global__ void deduced(T* out, int index = 0) {
  out[index] = 1;
}
}  // namespace math

__global__ void overloaded(float* out) { *out = 1; }
__global__ void __launch_bounds__(64) overloaded(int* out) { *out = 1; }
__global__ void only_numbers(int = 0) {}

static __global__ void wild(float*, long address) {
  asm volatile("st.global.u32 [%0], 1;" ::"l"(address));
}

void show() { std::puts(cudaGetErrorName(cudaGetLastError())); }

void probe(float* x, int* counts) {
  math::deduced<<<0, 1>>>(x);  // refused: math::deduced<float>: grid.x is 0
  show();
  for (int threads = 2048; threads >= 1024; threads -= 512) {
    overloaded<<<1, threads>>>(x);  // refused: overloaded: The block has 2048 threads
    show();
  }
  overloaded<<<1, 65>>>(counts);  // refused: overloaded: The block has 65 threads, and this kernel's launch bounds allow 64
  show();
  only_numbers<<<dim3(1, 65536), 1>>>();  // refused: only_numbers: grid.y is 65536
  show();
  const auto pointer = &math::deduced<int>;
  pointer<<<1, 1, 49153>>>(counts, 0);  // refused: math::deduced<int>: The launch asks for 49153 bytes
  show();
}

int nodes_in(cudaGraph_t graph);

void capture(float* x) {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  math::deduced<<<1, 1, 0, stream>>>(x);
  cudaStreamEndCapture(stream, &graph);
  std::printf("%d node\n", nodes_in(graph));
}

int main(int, char** arguments) {
  float* x = nullptr;
  int* counts = nullptr;
  cudaMalloc(&x, 6 * sizeof(float));
  cudaMalloc(&counts, sizeof(int));
  const auto is = [&](const char* name) { return std::strcmp(arguments[1], name) == 0; };
  if (is("probe")) probe(x, counts);
  if (is("refused")) return only_numbers<<<0, 1>>>(), 0;
  if (is("graph")) capture(x);
  math::deduced<<<1, 1>>>(x, is("overrun") ? 6 : 0);  // overruns
  only_numbers<<<2, 3>>>();
  if (is("crash")) wild<<<dim3(2, 2), 32>>>(x, 64);  // crashes
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
