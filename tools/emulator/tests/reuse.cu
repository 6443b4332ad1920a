// What may be used again: a freed address, a graph's memory, and the outcome of an idle launch.
#include "child.hpp"
#include "driver.hpp"
#include "harness.cuh"

namespace {

u64 buffer_id_of(const void* pointer) {
  u64 id = 0;
  REQUIRE(DRIVER(cuPointerGetAttribute)(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID,
                                        reinterpret_cast<CUdeviceptr>(pointer)) == CUDA_SUCCESS);
  return id;
}

// It runs long enough for the emulator to remember it.
__global__ void slowly_copy(int* to, const volatile int* from) {
  int value = 0;
  for (int k = 0; k < 1 << 21; ++k) value |= *from;
  *to = value;
}

__global__ void slowly_print(const volatile int* from) {
  int value = 0;
  for (int k = 0; k < 1 << 21; ++k) value |= *from;
  printf("[%d]", value);
}

}  // namespace

SCENARIO_CASE("a freed address comes back") {
  char* first = nullptr;
  char* second = nullptr;
  char* third = nullptr;
  REQUIRE(cudaMalloc(&first, 100) == cudaSuccess);
  const u64 first_id = buffer_id_of(first);
  CHECK(buffer_id_of(first + 99) == first_id);
  REQUIRE(cudaFree(first) == cudaSuccess);
  REQUIRE(cudaMalloc(&second, 200) == cudaSuccess);
  REQUIRE(cudaMalloc(&third, 100) == cudaSuccess);
  CHECK(second == first);
  CHECK(third != first);
  CHECK(buffer_id_of(second) != first_id);
  CHECK(cudaMemset(second, 0, 200) == cudaSuccess);
  CHECK(cudaMemset(second, 0, 201) == cudaErrorInvalidValue);
}

EMULATED_CASE("a setting lets a freed address be used again, under a new id") {
  check_passes("a freed address comes back", "CUDA_EMULATOR_REUSE_ADDRESSES=1");
  CHECK(run_child("a freed address comes back").status == 1);
}

TEST_CASE("a graph that frees on launch can allocate again and again") {
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  void* memory = nullptr;
  REQUIRE(cudaStreamCreate(&stream) == cudaSuccess);
  REQUIRE(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  REQUIRE(cudaMallocAsync(&memory, 8, stream) == cudaSuccess);
  REQUIRE(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&executable, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch) ==
          cudaSuccess);
  CHECK(cudaGraphLaunch(executable, stream) == cudaSuccess);
  CHECK(cudaGraphLaunch(executable, stream) == cudaSuccess);
  CHECK(cudaFree(memory) == cudaSuccess);
}

TEST_CASE("a long launch that changed nothing has its effect once its memory has changed") {
  const buffer<int> from(1);
  const buffer<int> to(1);
  int* const source = from.get();
  const auto copied = [&] {
    slowly_copy<<<1, 1>>>(to.get(), source);
    slowly_copy<<<1, 1>>>(to.get(), source);  // This one changes nothing.
    return to.read()[0];
  };
  const int three = 3;
  CHECK(copied() == 0);
  REQUIRE(cudaMemset(source, 1, 1) == cudaSuccess);
  CHECK(copied() == 1);
  launch(1, 1, [=] __device__ { *source = 2; });
  CHECK(copied() == 2);
  REQUIRE(cudaMemcpy(source, &three, sizeof three, cudaMemcpyDefault) == cudaSuccess);
  CHECK(copied() == 3);
  REQUIRE(DRIVER(cuStreamWriteValue32_v2)(nullptr, reinterpret_cast<u64>(to.get()), 9, 0) ==
          CUDA_SUCCESS);
  CHECK(copied() == 3);
}

TEST_CASE("a long launch sees what the host has written to pinned memory") {
  const buffer<int> to(1);
  int* pinned = nullptr;
  REQUIRE(cudaMallocHost(&pinned, sizeof(int)) == cudaSuccess);
  for (const int value : {0, 4}) {
    *pinned = value;
    slowly_copy<<<1, 1>>>(to.get(), pinned);
    CHECK(to.read()[0] == value);
  }
}

SCENARIO_CASE("a long launch prints twice") {
  const buffer<int> from(1);
  for (int k = 0; k < 2; ++k) slowly_print<<<1, 1>>>(from.get());
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

TEST_CASE("a long launch that only prints does so every time") {
  CHECK(run_child("a long launch prints twice").output == doctest::Contains("[0][0]"));
}

// A launch that runs draws on the seeded schedule, and so changes the order of the next one.
EMULATED_CASE("the repeat of an idle launch is not run, but counts as if it were") {
  const buffer<int> from(1);
  const buffer<int> to(1);
  const auto order_of_threads = [] {
    const buffer<int> counter(1);
    int* const next = counter.get();
    return on_device<int>(64, [=] __device__(int) { return atomicAdd(next, 1); });
  };
  const auto order_after_copy = [&] {
    emulator::set_seed(1);
    slowly_copy<<<1, 1>>>(to.get(), from.get());
    CHECK(emulator::last_launch_instructions() > 1 << 22);
    return order_of_threads();
  };
  emulator::set_seed(1);
  const std::vector<int> undisturbed = order_of_threads();
  CHECK(order_after_copy() != undisturbed);
  CHECK(order_after_copy() == undisturbed);
}
