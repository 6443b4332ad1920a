// A kernel that is still running on one stream while others go on.
#include "child.hpp"
#include "harness.cuh"
#include "trap.cuh"

namespace {

__global__ void append_digit(volatile int* number, int digit) { *number = 10 * *number + digit; }
__global__ void append_when_released(const volatile int* released, volatile int* number,
                                     int digit) {
  while (*released == 0) {
  }
  *number = 10 * *number + digit;
}

// The stream `slow` has appended a 1 to its number, and will append a 2 after release().
struct running_kernel {
  cudaStream_t slow = nullptr;
  cudaStream_t other = nullptr;
  cudaEvent_t event = nullptr;
  volatile int* released = nullptr;
  volatile int* slow_number = nullptr;
  volatile int* other_number = nullptr;

  running_kernel() {
    int* pinned = nullptr;
    cudaFuncAttributes attributes{};
    REQUIRE(cudaStreamCreateWithFlags(&slow, cudaStreamNonBlocking) == cudaSuccess);
    REQUIRE(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking) == cudaSuccess);
    REQUIRE(cudaEventCreate(&event) == cudaSuccess);
    REQUIRE(cudaMallocHost(&pinned, 3 * sizeof(int)) == cudaSuccess);
    // On a GPU, loading a kernel at its first launch can wait for those that are running.
    REQUIRE(cudaFuncGetAttributes(&attributes, trap) == cudaSuccess);
    std::memset(pinned, 0, 3 * sizeof(int));
    released = pinned;
    slow_number = pinned + 1;
    other_number = pinned + 2;
    emulator::hold_kernel("when_released");
    append_digit<<<1, 1, 0, slow>>>(slow_number, 1);
    REQUIRE(cudaStreamSynchronize(slow) == cudaSuccess);
    append_when_released<<<1, 1, 0, slow>>>(released, slow_number, 2);
  }

  void release() const {
    *released = 1;
    emulator::release_kernel();
  }
};

}  // namespace

TEST_CASE("a held kernel keeps back its own stream and no other") {
  const running_kernel k;
  append_digit<<<1, 1, 0, k.slow>>>(k.slow_number, 3);
  CHECK(cudaEventRecord(k.event, k.slow) == cudaSuccess);
  append_digit<<<1, 1, 0, k.other>>>(k.other_number, 9);
  CHECK(cudaStreamSynchronize(k.other) == cudaSuccess);
  CHECK(int{*k.other_number} == 9);
  CHECK(int{*k.slow_number} == 1);
  CHECK(cudaStreamQuery(k.slow) == cudaErrorNotReady);
  CHECK(cudaEventQuery(k.event) == cudaErrorNotReady);
  CHECK(cudaGetLastError() == cudaSuccess);
  k.release();
  CHECK(cudaStreamSynchronize(k.slow) == cudaSuccess);
  CHECK(cudaEventQuery(k.event) == cudaSuccess);
  CHECK(int{*k.slow_number} == 123);
  reset_device();
}

TEST_CASE("a held kernel is lost when another kills the context") {
  if (ran_in_child()) return;
  const running_kernel k;
  trap<<<1, 1, 0, k.other>>>();
  CHECK(cudaStreamSynchronize(k.slow) == cudaErrorLaunchFailure);
  CHECK(cudaDeviceSynchronize() == cudaErrorLaunchFailure);
  k.release();
  CHECK(int{*k.slow_number} == 1);
}

SCENARIO_CASE("wait for a held stream") { cudaStreamSynchronize(running_kernel().slow); }

SCENARIO_CASE("wait for a held device") {
  const running_kernel k;
  cudaDeviceSynchronize();
}

SCENARIO_CASE("wait for a held event") {
  const running_kernel k;
  cudaEventRecord(k.event, k.slow);
  cudaEventSynchronize(k.event);
}

SCENARIO_CASE("free beside a held stream") {
  const running_kernel k;
  const buffer<int> freed(1);
}

SCENARIO_CASE("hold the legacy stream") {
  emulator::hold_kernel("trap");
  trap<<<1, 1>>>();
}

EMULATED_CASE("a call that would wait for a held kernel stops the run") {
  check_stops("wait for a held stream", "cudaStreamSynchronize would wait for a held kernel");
  check_stops("wait for a held device", "cudaDeviceSynchronize would wait for a held kernel");
  check_stops("wait for a held event", "cudaEventSynchronize would wait for a held kernel");
  check_stops("free beside a held stream", "cudaFree would wait for a held kernel");
  check_stops("hold the legacy stream", "a stream made with cudaStreamNonBlocking");
}
