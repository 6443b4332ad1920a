// The ways to launch a kernel, and to make its arguments. See cases.cuh.
#include <utility>

#include "cases.cuh"

template <int Case>
__global__ void copy(const float* in, float* out, int step) {
  out[threadIdx.x] = in[threadIdx.x + step];  // faults in by_pointer, through_a_template, erased, extended, large_shared, shifted, in_a_graph: read x[64] of [64]
}

template <class Kernel, class... Argument>
void launch(Kernel kernel, Argument&&... arguments) {
  kernel<<<1, n>>>(std::forward<Argument>(arguments)...);
}

void by_pointer(buffers b, int step) {
  void (*const chosen)(const float*, float*, int) = step < 2 ? &copy<0> : copy<1>;
  chosen<<<1, n>>>(b.in, b.out, step);
}

void through_a_template(buffers b, int step) {
  constexpr auto kernel = copy<2>;
  launch(kernel, b.in, b.out, step);
}

void erased(buffers b, int step) {
  void* arguments[] = {&b.in, &b.out, &step};
  cudaLaunchKernel((void*)copy<3>, dim3(1), dim3(n), arguments, 0, nullptr);
}

void extended(buffers b, int step) {
  cudaLaunchConfig_t config{};
  config.gridDim = 1;
  config.blockDim = n;
  cudaLaunchKernelEx(&config, copy<4>, b.in, b.out, step);
}

constexpr int large = 64 * 1024;
void allow_large(const void* kernel) {
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, large);
}
void large_shared(buffers b, int step) {
  allow_large((const void*)copy<5>);
  copy<5><<<1, n, large>>>(b.in, b.out, step);
}

void shifted(buffers b, int step) { copy<6><<<1, n / 2>>>(b.in + n / 2, &b.out[1], step); }

void in_a_graph(buffers b, int step) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  copy<7><<<1, n, 0, stream>>>(b.in, b.out, step);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&replay, graph, 0);
  cudaGraphLaunch(replay, stream);
}

namespace named {
template <class T>
static __global__ void fill(T* out, int step) {
  extern __shared__ float staged[];
  staged[large / 4 - 1] = 1;
  out[threadIdx.x + step] = staged[large / 4 - 1];  // faults in deduced: write y[64] of [64]
}
}  // namespace named

float halved(float fill) { return fill / 2; }  // A variable may have a kernel's name.

void deduced(buffers b, int step) {
  cudaFuncSetAttribute(named::fill<float>, cudaFuncAttributeMaxDynamicSharedMemorySize, large);
  named::fill<<<1, n, large>>>(b.out, step);
}

struct owner {
  float* data;
  int size;
};
extern "C" __global__ void touch(owner o, float* out, int step) {
  o.data[o.size - 1 + step] = 1;  // faults in member_allocation: write o.data[5] of [5]
  out[0] = 1;
}
void member_allocation(buffers b, int step) {
  owner o{nullptr, 5};
  cudaMalloc((void**)&o.data, o.size * sizeof(float));
  touch<<<1, 1>>>(o, b.out, step);
}

__global__ void last_byte(char* bytes, size_t size, int step) {
  bytes[size - 1 + step] = 1;  // faults in pitched: write rows[1024] of [1024]
}
void pitched(buffers, int step) {
  char* rows;
  size_t pitch;
  cudaMallocPitch(&rows, &pitch, 512, 2);
  last_byte<<<1, 1>>>(rows, 2 * pitch, step);
}

__global__ void last_int(int* ints, int step) {
  ints[2 + step] = 1;  // faults in untyped: write memory[3] of [3]
}
void untyped(buffers, int step) {
  void* memory;
  cudaMallocAsync(&memory, 3 * sizeof(int), nullptr);
  last_int<<<1, 1>>>(static_cast<int*>(memory), step);
}

template <class Function>
__global__ void for_each_thread(Function f) {
  f(static_cast<int>(threadIdx.x));
}

void device_lambda(buffers b, int step) {
  const float* in = b.in;
  float* out = b.out;
  for_each_thread<<<1, n>>>([=] __device__(int i) { out[i] = in[i + step]; });  // faults in device_lambda: read x[64] of [64]
}

struct filler {
  float* out;
  int step;
  __device__ void operator()(int i) const {
    out[i + step] = 1;  // faults in functor: write y[64] of [64]
  }
};
void functor(buffers b, int step) { for_each_thread<<<1, n>>>(filler{b.out, step}); }

#define CASE(name) {#name, name}
int main(int, char** arguments) {
  return run_case(arguments,
                  {CASE(by_pointer), CASE(through_a_template), CASE(erased), CASE(extended),
                   CASE(large_shared), CASE(shifted), CASE(in_a_graph), CASE(deduced),
                   CASE(member_allocation), CASE(pitched), CASE(untyped), CASE(device_lambda),
                   CASE(functor)});
}
