// The runtime's entry points: memory, variables, devices, streams and launch configurations.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "child.hpp"
#include "harness.cuh"
#include "trap.cuh"

int count_in_other_unit();

static __device__ int counter = 7;
static __constant__ int constants[4];

namespace {

__global__ void count(int* out) { *out = ++counter; }
__global__ void fill(int* out, int value) { out[threadIdx.x] = value; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void touch_last_shared_byte(int* out, int bytes) {
  extern __shared__ volatile char dynamic[];
  dynamic[bytes - 1] = 9;
  *out = dynamic[bytes - 1];
}

int count_here() {
  const buffer<int> result(1);
  count<<<1, 1>>>(result.get());
  return result.read()[0];
}

long peak_kilobytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

}  // namespace

TEST_CASE("copies and fills, on a stream") {
  cudaStream_t stream = nullptr;
  REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  const buffer<int> first(4);
  const buffer<int> second(4);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(cudaMemsetAsync(first.get(), 1, 16, stream) == cudaSuccess);
  fill<<<1, 2, 0, stream>>>(first.get(), 5);
  CHECK(cudaMemcpyAsync(second.get(), first.get() + 1, 8, cudaMemcpyDeviceToDevice, stream) ==
        cudaSuccess);
  cudaStreamCaptureStatus capturing{};
  CHECK(cudaStreamIsCapturing(stream, &capturing) == cudaSuccess);
  CHECK(capturing == cudaStreamCaptureStatusNone);
  CHECK(cudaStreamSynchronize(stream) == cudaSuccess);
  CHECK(cudaStreamDestroy(stream) == cudaSuccess);
  CHECK(second.read() == std::vector<int>{5, 0x0101'0101, 0, 0});
}

EMULATED_CASE("bad arguments are refused, and the error is not sticky") {
  const buffer<int> device(4);
  int host[5] = {};
  void* pointer = nullptr;
  CHECK(cudaMemcpy(host, device.get(), 20, cudaMemcpyDeviceToHost) == cudaErrorInvalidValue);
  CHECK(cudaMemcpy(host, device.get(), 16, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
  CHECK(cudaMemset(device.get(), 0, 17) == cudaErrorInvalidValue);
  CHECK(cudaFree(device.get() + 1) == cudaErrorInvalidValue);
  CHECK(cudaMalloc(&pointer, 1ULL << 50) == cudaErrorMemoryAllocation);
  CHECK(cudaHostGetDevicePointer(&pointer, host, 0) == cudaErrorInvalidValue);
  CHECK(cudaGetSymbolAddress(&pointer, host) == cudaErrorInvalidSymbol);
  CHECK(cudaMemcpyToSymbol(constants, host, 20) == cudaErrorInvalidValue);
  CHECK(cudaStreamSynchronize(reinterpret_cast<cudaStream_t>(host)) ==
        cudaErrorInvalidResourceHandle);
  CHECK(cudaSetDevice(99) == cudaErrorInvalidDevice);
  CHECK(cudaPeekAtLastError() == cudaErrorInvalidDevice);
  CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
  CHECK(device.read() == std::vector<int>(4));
}

TEST_CASE("each translation unit has its own variables, which a reset initialises again") {
  reset_device();
  CHECK(count_here() == 8);
  CHECK(count_in_other_unit() == 501);
  CHECK(count_here() == 9);
  reset_device();
  CHECK(count_here() == 8);
}

TEST_CASE("the host reads and writes variables") {
  const int values[2] = {11, 22};
  CHECK(cudaMemcpyToSymbol(constants, values, sizeof values, sizeof(int)) == cudaSuccess);
  CHECK(on_device<int>(4, [] __device__(int k) { return constants[k]; }) ==
        std::vector{0, 11, 22, 0});
  CHECK(cudaMemcpyToSymbolAsync(counter, values, sizeof(int)) == cudaSuccess);
  CHECK(count_here() == 12);
  void* address = nullptr;
  REQUIRE(cudaGetSymbolAddress(&address, counter) == cudaSuccess);
  fill<<<1, 1>>>(static_cast<int*>(address), 40);
  int found = 0;
  CHECK(cudaMemcpyFromSymbol(&found, counter, sizeof found) == cudaSuccess);
  CHECK(found == 40);
}

TEST_CASE("kernels write pinned, registered and managed memory") {
  alignas(4096) static int own[1024];
  int* pinned = nullptr;
  int* managed = nullptr;
  int* mapped = nullptr;
  REQUIRE(cudaHostAlloc(&pinned, 8, cudaHostAllocMapped) == cudaSuccess);
  REQUIRE(cudaMallocManaged(&managed, 8) == cudaSuccess);
  REQUIRE(cudaHostRegister(own, sizeof own, cudaHostRegisterMapped) == cudaSuccess);
  REQUIRE(cudaHostGetDevicePointer(&mapped, own + 3, 0) == cudaSuccess);
  own[3] = 1;
  launch(1, 1, [=] __device__ {
    volatile int* p = pinned;
    p[0] = mapped[0] + 1;
    managed[0] = p[0] + 1;
    mapped[1] = managed[0] + 1;
  });
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(std::vector{pinned[0], managed[0], own[4]} == std::vector{2, 3, 4});
  CHECK(cudaHostRegister(own, sizeof own, 0) == cudaErrorHostMemoryAlreadyRegistered);
  CHECK(cudaHostUnregister(own) == cudaSuccess);
  CHECK(cudaHostUnregister(own) == cudaErrorHostMemoryNotRegistered);
  CHECK(cudaFreeHost(pinned) == cudaSuccess);
  CHECK(cudaFree(managed) == cudaSuccess);
  CHECK(cudaGetLastError() == cudaErrorHostMemoryNotRegistered);
}

EMULATED_CASE("a huge allocation costs only the pages that are touched") {
  constexpr std::size_t bytes = 8ULL << 30;
  const long before = peak_kilobytes();
  char* huge = nullptr;
  REQUIRE(cudaMalloc(&huge, bytes) == cudaSuccess);
  REQUIRE(cudaMemset(huge, 1, 8192) == cudaSuccess);
  REQUIRE(cudaMemset(huge + bytes - 8192, 1, 8192) == cudaSuccess);
  REQUIRE(cudaMemset(huge + 1, 0, bytes - 2) == cudaSuccess);
  const auto ends = on_device<int>(6, [=] __device__(int k) {
    const std::size_t places[] = {0, 1, 5000, bytes - 5000, bytes - 2, bytes - 1};
    return huge[places[k]];
  });
  CHECK(ends == std::vector{1, 0, 0, 0, 0, 1});
  CHECK(peak_kilobytes() - before < 65536);
  CHECK(cudaFree(huge) == cudaSuccess);
}

TEST_CASE("bad launch configurations are refused at once") {
  const auto refused = [](dim3 blocks, dim3 threads) {
    bounded<<<blocks, threads>>>();
    const cudaError_t status = cudaGetLastError();
    return status == cudaErrorInvalidConfiguration || status == cudaErrorInvalidValue;
  };
  CHECK(refused(0, 1));
  CHECK(refused(1, 0));
  CHECK(refused(1, 65));
  CHECK(refused(1, {32, 33}));
  CHECK(refused({1, 65536}, 1));
  CHECK_FALSE(refused(1, 64));
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

TEST_CASE("more than 48 KiB of dynamic shared memory must be asked for") {
  constexpr int bytes = 49 * 1024;
  const buffer<int> result(1);
  touch_last_shared_byte<<<1, 1, bytes>>>(result.get(), bytes);
  CHECK(cudaGetLastError() == cudaErrorInvalidValue);
  const auto allow = [](int most) {
    return cudaFuncSetAttribute(touch_last_shared_byte, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                most);
  };
  CHECK(allow(1 << 20) == cudaErrorInvalidValue);
  cudaGetLastError();
  CHECK(allow(bytes) == cudaSuccess);
  touch_last_shared_byte<<<1, 1, bytes>>>(result.get(), bytes);
  CHECK(result.read()[0] == 9);
}

TEST_CASE("cudaLaunchKernel, which CUDA 12 uses for every launch") {
  const buffer<int> results(2);
  int* out = results.get();
  int value = 6;
  void* arguments[] = {static_cast<void*>(&out), &value};
  CHECK(cudaLaunchKernel(fill, 1, 2, arguments) == cudaSuccess);
  CHECK(results.read() == std::vector{6, 6});
}

TEST_CASE("host threads launch at the same time") {
  const buffer<int> total(1);
  const auto work = [&] {
    for (int k = 0; k < 50; ++k) count<<<1, 1>>>(total.get());
  };
  const int before = count_here();
  std::thread other(work);
  work();
  other.join();
  CHECK(count_here() == before + 101);
}

TEST_CASE("a forked child cannot use its parent's context") {
  REQUIRE(cudaFree(nullptr) == cudaSuccess);
  const pid_t child = fork();
  if (child == 0) _exit(cudaDeviceSynchronize());
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WEXITSTATUS(status) == cudaErrorInitializationError);
}

TEST_CASE("the device describes itself, and errors have CUDA's texts") {
  cudaDeviceProp properties{};
  REQUIRE(cudaGetDeviceProperties(&properties, 0) == cudaSuccess);
  CHECK((std::strstr(properties.name, "emulator") != nullptr) == emulator::active());
  int threads = 0;
  CHECK(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerBlock, 0) == cudaSuccess);
  CHECK(threads == 1024);
  CHECK(std::string(cudaGetErrorName(cudaErrorLaunchFailure)) == "cudaErrorLaunchFailure");
  CHECK(std::string(cudaGetErrorString(cudaErrorIllegalAddress)) ==
        "an illegal memory access was encountered");
}

TEST_CASE("a library that is closed takes its variables with it") {
  for (int round = 0; round < 2; ++round) {
    void* library = dlopen("libemulator_plugin.so", RTLD_NOW);
    REQUIRE(library != nullptr);
    auto* count_in_plugin = reinterpret_cast<int (*)()>(dlsym(library, "count_in_plugin"));
    CHECK(count_in_plugin() == 1);
    CHECK(count_in_plugin() == 2);
    CHECK(dlclose(library) == 0);
  }
}

EMULATED_CASE("a reset ends a registration, and leaves the pages") {
  alignas(4096) static int own[1024] = {5};
  void* mapped = nullptr;
  REQUIRE(cudaHostRegister(own, sizeof own, cudaHostRegisterMapped) == cudaSuccess);
  reset_device();
  CHECK(cudaHostGetDevicePointer(&mapped, own, 0) == cudaErrorInvalidValue);
  CHECK(cudaGetLastError() == cudaErrorInvalidValue);
  CHECK(own[0] == 5);
}

SCENARIO_CASE("no driver") {
  int devices = 0;
  void* memory = nullptr;
  CHECK(cudaGetLastError() == cudaErrorInsufficientDriver);
  CHECK(cudaGetDeviceCount(&devices) == cudaErrorInsufficientDriver);
  CHECK(cudaMalloc(&memory, 1) == cudaErrorInsufficientDriver);
  trap<<<1, 1>>>();
  CHECK(cudaDeviceSynchronize() == cudaErrorInsufficientDriver);
}

SCENARIO_CASE("little to pin") {
  static char own[60];
  void* pinned = nullptr;
  CHECK(cudaHostAlloc(&pinned, 101, 0) == cudaErrorMemoryAllocation);
  REQUIRE(cudaHostAlloc(&pinned, 41, 0) == cudaSuccess);
  CHECK(cudaHostRegister(own, sizeof own, 0) == cudaErrorMemoryAllocation);
  CHECK(cudaFreeHost(pinned) == cudaSuccess);
  CHECK(cudaHostRegister(own, sizeof own, 0) == cudaSuccess);
  CHECK(cudaHostAlloc(&pinned, 40, 0) == cudaSuccess);
}

SCENARIO_CASE("two devices") {
  int devices = 0;
  CHECK(cudaGetDeviceCount(&devices) == cudaSuccess);
  REQUIRE(devices == 2);
  CHECK(count_here() == 8);
  const buffer<int> on_first(1);

  REQUIRE(cudaSetDevice(1) == cudaSuccess);
  CHECK(cudaGetDevice(&devices) == cudaSuccess);
  CHECK(devices == 1);
  CHECK(count_here() == 8);
  fill<<<1, 1>>>(on_first.get(), 1);
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
  cudaGetLastError();

  REQUIRE(cudaSetDevice(0) == cudaSuccess);
  CHECK(count_here() == 9);
  CHECK(on_first.read()[0] == 0);
}

EMULATED_CASE("settings add devices, take the driver away and limit pinned memory") {
  check_passes("two devices", "CUDA_EMULATOR_DEVICES=2");
  check_passes("no driver", "CUDA_EMULATOR_DEVICES=0");
  check_passes("little to pin", "CUDA_EMULATOR_PINNED_LIMIT=100");
}

EMULATED_CASE("a bad setting stops the run") {
  const child_result child = run_child("two devices", "CUDA_EMULATOR_DEVICES=two");
  CHECK(child.status == 70);
  CHECK(child.output == doctest::Contains("CUDA_EMULATOR_DEVICES is \"two\""));
}
