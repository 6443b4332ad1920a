// Scenarios that put a question to the GPU or its driver. Each prints lines of "name: answer".
#include <chrono>
#include <future>
#include <thread>

#include "emulator/tests/driver.hpp"
#include "process/kernels.cuh"

namespace {

void answer(const std::string& name, cudaError_t status) {
  print(name + ": " + cudaGetErrorName(status));
}

template <class Number>
void answer(const std::string& name, Number number) {
  print(name + ": " + std::to_string(number));
}

// flags[0] tells the host that it runs, and flags[1] lets it end.
__global__ void wait_for_host(volatile int* flags) {
  flags[0] = 1;
  __threadfence_system();
  while (flags[1] == 0) __nanosleep(1000);
}

// 0 where the driver knows no allocation, as in `faultline run`.
unsigned long long buffer_id(const void* address) {
  unsigned long long id = 0;
  const CUresult status = DRIVER(cuPointerGetAttribute)(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID,
                                                        reinterpret_cast<CUdeviceptr>(address));
  return status == CUDA_SUCCESS ? id : 0;
}

}  // namespace

SCENARIO(calls_after_a_trap) {
  void* memory = nullptr;
  overrun("x");
  answer("wait", cudaDeviceSynchronize());
  answer("last error", cudaGetLastError());
  answer("last error again", cudaGetLastError());
  answer("allocation", cudaMalloc(&memory, 4));
  answer("reset", cudaDeviceReset());
  answer("allocation after the reset", cudaMalloc(&memory, 4));
  answer("faults", fl::faults().size());
}

// The arguments are the blocks, and the threads in each.
SCENARIO(faults_in_every_thread) {
  const auto x = four_ints("x");
  write_at<<<1, 1>>>(x, 0);  // This loads the kernel.
  fl::check(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  write_at<<<std::stoi(given.at(0)), std::stoi(given.at(1))>>>(x, 4);
  const cudaError_t status = cudaDeviceSynchronize();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  answer("wait", status);
  answer("seconds", taken.count());
  for (const fl::fault& f : fl::faults()) answer("count", f.count);
}

// The binding has a new library to connect, whose module CUDA must load beside a running kernel.
SCENARIO(connects_beside_a_running_kernel) {
  int* flags = nullptr;
  cudaStream_t stream = nullptr;
  fl::check(cudaHostAlloc(&flags, 2 * sizeof(int), cudaHostAllocMapped));
  fl::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  flags[0] = flags[1] = 0;
  int* const data = fl::unchecked(four_ints("first"));
  auto* const overrun_in_plugin = reinterpret_cast<int (*)(const char*)>(
      dlsym(dlopen(given.at(0).c_str(), RTLD_NOW | RTLD_LOCAL), "overrun_elsewhere"));

  // On the emulator, a launch returns only once its kernel has ended.
  auto launch = std::async(std::launch::async, [&] { wait_for_host<<<1, 1, 0, stream>>>(flags); });
  while (__atomic_load_n(flags, __ATOMIC_ACQUIRE) == 0) std::this_thread::yield();
  auto binding = std::async(std::launch::async, [&] { fl::bind(data, 4, "second"); });
  const bool waits = binding.wait_for(std::chrono::seconds(2)) == std::future_status::timeout;
  __atomic_store_n(flags + 1, 1, __ATOMIC_RELEASE);
  binding.get();
  launch.get();
  answer("the binding waited", waits);
  answer("wait", cudaDeviceSynchronize());
  answer("faults in the library", overrun_in_plugin("x"));
}

// A small allocation shares its pages with others, such as `neighbour`. The argument is the bytes.
SCENARIO(allocates_at_a_freed_address) {
  const std::size_t bytes = std::stoul(given.at(0));
  char* neighbour = nullptr;
  char* first = nullptr;
  char* second = nullptr;
  fl::check(cudaMalloc(&neighbour, bytes));
  fl::check(cudaMalloc(&first, bytes));
  answer("first", buffer_id(first));
  answer("its last byte", buffer_id(first + bytes - 1));
  fl::check(cudaFree(first));
  fl::check(cudaMalloc(&second, bytes));
  answer("second", buffer_id(second));
  answer("the address is the same", first == second);
}
