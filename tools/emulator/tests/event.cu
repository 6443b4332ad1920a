// Events: order, time, faults, and the forks and joins of a stream capture.
#include "child.hpp"
#include "harness.cuh"
#include "trap.cuh"

namespace {

__global__ void append_digit(int* number, int digit) { *number = 10 * *number + digit; }
__device__ u64 nanoseconds() {
  u64 now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__global__ void take_a_millisecond() {
  const u64 start = nanoseconds();
  while (nanoseconds() - start < 1'000'000) __nanosleep(10'000);
}

struct two_streams {
  cudaStream_t main = nullptr;
  cudaStream_t side = nullptr;
  cudaEvent_t first = nullptr;
  cudaEvent_t second = nullptr;
  cudaGraph_t graph = nullptr;
  float milliseconds = 0;

  two_streams() {
    REQUIRE(cudaStreamCreateWithFlags(&main, cudaStreamNonBlocking) == cudaSuccess);
    REQUIRE(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking) == cudaSuccess);
    REQUIRE(cudaEventCreate(&first) == cudaSuccess);
    REQUIRE(cudaEventCreateWithFlags(&second, cudaEventBlockingSync) == cudaSuccess);
  }
  two_streams(const two_streams&) = delete;
  two_streams& operator=(const two_streams&) = delete;
  ~two_streams() {
    cudaDeviceReset();
    cudaGetLastError();
  }

  // The side stream appends the middle digit of 123.
  void fork_and_join(int* number) const {
    append_digit<<<1, 1, 0, main>>>(number, 1);
    CHECK(cudaEventRecord(first, main) == cudaSuccess);
    CHECK(cudaStreamWaitEvent(side, first) == cudaSuccess);
    append_digit<<<1, 1, 0, side>>>(number, 2);
    CHECK(cudaEventRecordWithFlags(second, side, cudaEventRecordDefault) == cudaSuccess);
    CHECK(cudaStreamWaitEvent(main, second) == cudaSuccess);
    append_digit<<<1, 1, 0, main>>>(number, 3);
  }

  void capture() const {
    REQUIRE(cudaStreamBeginCapture(main, cudaStreamCaptureModeRelaxed) == cudaSuccess);
  }

  void end_capture_and_replay(int times) {
    cudaGraphExec_t executable = nullptr;
    REQUIRE(cudaStreamEndCapture(main, &graph) == cudaSuccess);
    REQUIRE(cudaGraphInstantiateWithFlags(&executable, graph, 0) == cudaSuccess);
    for (int k = 0; k < times; ++k) CHECK(cudaGraphLaunch(executable, main) == cudaSuccess);
    CHECK(cudaStreamSynchronize(main) == cudaSuccess);
  }
};

}  // namespace

TEST_CASE_FIXTURE(two_streams, "events order two streams") {
  const buffer<int> number(1);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(cudaEventQuery(first) == cudaSuccess);
  fork_and_join(number.get());
  CHECK(cudaEventRecord(first, main) == cudaSuccess);
  CHECK(cudaEventSynchronize(first) == cudaSuccess);
  CHECK(cudaEventQuery(second) == cudaSuccess);
  CHECK(cudaStreamQuery(side) == cudaSuccess);
  CHECK(number.read()[0] == 123);
  CHECK(cudaEventDestroy(first) == cudaSuccess);
}

TEST_CASE_FIXTURE(two_streams, "the time between two events includes a kernel's") {
  CHECK(cudaEventRecord(first) == cudaSuccess);
  CHECK(cudaEventElapsedTime(&milliseconds, first, second) == cudaErrorInvalidResourceHandle);
  take_a_millisecond<<<1, 1>>>();
  CHECK(cudaEventRecord(second) == cudaSuccess);
  CHECK(cudaEventSynchronize(second) == cudaSuccess);
  CHECK(cudaEventElapsedTime(&milliseconds, first, second) == cudaSuccess);
  CHECK(milliseconds > 0.9F);
  if (emulator::active()) CHECK(milliseconds < 1.1F);

  cudaEvent_t untimed = nullptr;
  CHECK(cudaEventCreateWithFlags(&untimed, cudaEventInterprocess) == cudaErrorInvalidValue);
  REQUIRE(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming) == cudaSuccess);
  CHECK(cudaEventRecord(untimed) == cudaSuccess);
  CHECK(cudaEventSynchronize(untimed) == cudaSuccess);
  CHECK(cudaEventElapsedTime(&milliseconds, first, untimed) == cudaErrorInvalidResourceHandle);
}

TEST_CASE_FIXTURE(two_streams, "waiting for an event brings a fault to light") {
  if (ran_in_child()) return;
  trap<<<1, 1, 0, main>>>();
  const cudaError_t recorded = cudaEventRecord(first, main);
  if (emulator::active()) CHECK(recorded == cudaSuccess);
  CHECK(cudaEventSynchronize(first) == cudaErrorLaunchFailure);
  CHECK(cudaEventQuery(first) == cudaErrorLaunchFailure);
  CHECK(cudaEventRecord(second, main) == cudaErrorLaunchFailure);
}

TEST_CASE_FIXTURE(two_streams, "a capture forks and joins through events") {
  const buffer<int> number(1);
  REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
  capture();
  fork_and_join(number.get());
  end_capture_and_replay(2);
  CHECK(number.read()[0] == 123123);
  CHECK(cudaStreamSynchronize(side) == cudaSuccess);
}

TEST_CASE_FIXTURE(two_streams, "a graph records external events when it runs") {
  capture();
  CHECK(cudaEventRecordWithFlags(first, main, cudaEventRecordExternal) == cudaSuccess);
  take_a_millisecond<<<1, 1, 0, main>>>();
  CHECK(cudaEventRecordWithFlags(second, main, cudaEventRecordExternal) == cudaSuccess);
  end_capture_and_replay(1);
  CHECK(cudaEventElapsedTime(&milliseconds, first, second) == cudaSuccess);
  CHECK(milliseconds > 0.9F);
}

TEST_CASE_FIXTURE(two_streams, "what a capture does not allow of events") {
  CHECK(cudaEventRecord(second, side) == cudaSuccess);
  capture();
  CHECK(cudaEventRecord(first, main) == cudaSuccess);
  cudaError_t ending = cudaErrorStreamCaptureInvalidated;
  SUBCASE("a fork that is not joined") {
    CHECK(cudaStreamWaitEvent(side, first) == cudaSuccess);
    trap<<<1, 1, 0, side>>>();
    ending = cudaErrorStreamCaptureUnjoined;
  }
  SUBCASE("a query") { CHECK(cudaEventQuery(first) == cudaErrorCapturedEvent); }
  SUBCASE("a wait for work outside it") {
    CHECK(cudaStreamWaitEvent(main, second) == cudaErrorStreamCaptureIsolation);
  }
  SUBCASE("a merge with another") {
    REQUIRE(cudaStreamBeginCapture(side, cudaStreamCaptureModeRelaxed) == cudaSuccess);
    CHECK(cudaStreamWaitEvent(side, first) == cudaErrorStreamCaptureMerge);
    CHECK(cudaStreamEndCapture(side, &graph) == cudaErrorStreamCaptureInvalidated);
  }
  const cudaError_t ended = cudaStreamEndCapture(main, &graph);
  if (emulator::active() || ending == cudaErrorStreamCaptureUnjoined) CHECK(ended == ending);
}

TEST_CASE_FIXTURE(two_streams, "a host function runs in its stream's order") {
  int* number = nullptr;
  REQUIRE(cudaMallocHost(&number, sizeof(int)) == cudaSuccess);
  *number = 0;
  append_digit<<<1, 1, 0, main>>>(number, 1);
  CHECK(cudaLaunchHostFunc(
            main,
            [](void* data) {
              *static_cast<int*>(data) *= 7;
              if (emulator::active()) CHECK(cudaDeviceSynchronize() == cudaErrorNotPermitted);
            },
            number) == cudaSuccess);
  append_digit<<<1, 1, 0, main>>>(number, 2);
  CHECK(cudaStreamSynchronize(main) == cudaSuccess);
  CHECK(*number == 72);
}
