// What the driver says of contexts and pointers, and where one driver differs from another.
#include <cuda.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "child.hpp"
#include "harness.cuh"

cudaError_t write_variable_of_other_gpu();

namespace {

void* loaded_driver() { return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD); }

#define DRIVER(name) reinterpret_cast<decltype(&(name))>(dlsym(loaded_driver(), #name))

bool has_primary_context() {
  u32 flags = 0;
  int active = 0;
  REQUIRE(DRIVER(cuDevicePrimaryCtxGetState)(0, &flags, &active) == CUDA_SUCCESS);
  return active != 0;
}

u64 current_context_id() {
  u64 id = 0;
  REQUIRE(DRIVER(cuCtxGetId)(nullptr, &id) == CUDA_SUCCESS);
  return id;
}

u32 memory_type_of(const void* pointer) {
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  u32 type = 99;
  void* result = &type;
  REQUIRE(DRIVER(cuPointerGetAttributes)(1, &attribute, &result,
                                         reinterpret_cast<CUdeviceptr>(pointer)) == CUDA_SUCCESS);
  return type;
}

// Whether a kernel's store reaches a registered page after a fork.
bool is_written_after_fork(int sharing, int advice) {
  constexpr std::size_t bytes = 4096;
  void* page = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
  int* mapped = nullptr;
  REQUIRE(madvise(page, bytes, advice) == 0);
  REQUIRE(cudaHostRegister(page, bytes, cudaHostRegisterMapped) == cudaSuccess);
  REQUIRE(cudaHostGetDevicePointer(&mapped, page, 0) == cudaSuccess);
  if (fork() == 0) _exit(0);
  static_cast<int*>(page)[1] = 1;
  wait(nullptr);
  launch(1, 1, [=] __device__ { *mapped = 7; });
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  REQUIRE(cudaHostUnregister(page) == cudaSuccess);
  return *static_cast<int*>(page) == 7;
}

}  // namespace

TEST_CASE("the first call loads the driver, and the first that needs a context makes one") {
  if (ran_in_child()) return;
  if (emulator::active()) CHECK(loaded_driver() == nullptr);
  int device = -1;
  REQUIRE(cudaGetDevice(&device) == cudaSuccess);
  REQUIRE(loaded_driver() != nullptr);
  CHECK_FALSE(has_primary_context());
  REQUIRE(cudaFree(nullptr) == cudaSuccess);
  CHECK(has_primary_context());
}

TEST_CASE("a context's id holds until a reset, and a new thread has no context") {
  REQUIRE(cudaFree(nullptr) == cudaSuccess);
  const u64 before = current_context_id();
  std::thread([&] {
    u64 id = 0;
    CUcontext primary = nullptr;
    CHECK(DRIVER(cuCtxGetId)(nullptr, &id) == CUDA_ERROR_INVALID_CONTEXT);
    CHECK(DRIVER(cuDevicePrimaryCtxRetain)(&primary, 0) == CUDA_SUCCESS);
    CHECK(DRIVER(cuCtxGetId)(primary, &id) == CUDA_SUCCESS);
    CHECK(DRIVER(cuDevicePrimaryCtxRelease_v2)(0) == CUDA_SUCCESS);
    CHECK(id == before);
  }).join();
  reset_device();
  CHECK_FALSE(has_primary_context());
  REQUIRE(cudaFree(nullptr) == cudaSuccess);
  CHECK(current_context_id() != before);
}

TEST_CASE("the driver tells device memory from the host's") {
  const buffer<int> device(2);
  int* pinned = nullptr;
  const int pageable = 0;
  REQUIRE(cudaMallocHost(&pinned, sizeof(int)) == cudaSuccess);
  CHECK(memory_type_of(device.get() + 1) == CU_MEMORYTYPE_DEVICE);
  CHECK(memory_type_of(pinned) == CU_MEMORYTYPE_HOST);
  CHECK(memory_type_of(&pageable) != CU_MEMORYTYPE_DEVICE);
}

TEST_CASE("registered pages outlive a fork if they are shared, or kept from the child") {
  CHECK(is_written_after_fork(MAP_SHARED, MADV_NORMAL));
  CHECK(is_written_after_fork(MAP_PRIVATE, MADV_DONTFORK));
  if (emulator::active()) CHECK_FALSE(is_written_after_fork(MAP_PRIVATE, MADV_NORMAL));
}

EMULATED_CASE("a file that was built for another GPU has no kernel image") {
  CHECK(write_variable_of_other_gpu() == cudaErrorNoKernelImageForDevice);
  CHECK(cudaGetLastError() == cudaErrorNoKernelImageForDevice);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

SCENARIO_CASE("pageable access") {
  int pageable = 0;
  int* mapped = nullptr;
  cudaPointerAttributes attributes{};
  CHECK(cudaHostGetDevicePointer(&mapped, &pageable, 0) == cudaSuccess);
  CHECK(cudaPointerGetAttributes(&attributes, &pageable) == cudaSuccess);
  CHECK(mapped == &pageable);
  CHECK(attributes.devicePointer == &pageable);
  CHECK(attributes.type == cudaMemoryTypeUnregistered);
}

EMULATED_CASE("a setting gives pageable memory a device pointer, as Grace Hopper does") {
  check_passes("pageable access", "CUDA_EMULATOR_PAGEABLE_ACCESS=1");
}
