// This file is built with --default-stream per-thread.
#include <thread>

#include "driver.hpp"
#include "harness.cuh"

namespace {

__global__ void add_to(int* total, int term) { *total += term; }

cudaStreamCaptureStatus capture_status_of(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  REQUIRE(cudaStreamIsCapturing(stream, &status) == cudaSuccess);
  return status;
}

void end_capture_and_launch() {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  REQUIRE(cudaStreamEndCapture(nullptr, &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&executable, graph, 0) == cudaSuccess);
  REQUIRE(cudaGraphLaunch(executable, nullptr) == cudaSuccess);
}

}  // namespace

TEST_CASE("the null stream is the thread's own, and can be captured") {
  const buffer<int> total(1);
  REQUIRE(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeThreadLocal) == cudaSuccess);
  CHECK(capture_status_of(cudaStreamPerThread) == cudaStreamCaptureStatusActive);
  CHECK(cudaMemsetAsync(total.get(), 1, 1) == cudaSuccess);
  add_to<<<1, 1>>>(total.get(), 20);
  add_to<<<1, 1, 0, cudaStreamPerThread>>>(total.get(), 300);
  std::thread([&] {
    CHECK(capture_status_of(nullptr) == cudaStreamCaptureStatusNone);
    add_to<<<1, 1>>>(total.get(), 4000);
    CHECK(total.read()[0] == 4000);
  }).join();
  end_capture_and_launch();
  CHECK(total.read()[0] == (4000 & ~0xFF) + 321);
}

TEST_CASE("a thread's own stream may work beside the capture of a blocking stream") {
  const buffer<int> total(1);
  cudaStream_t blocking = nullptr;
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamCreate(&blocking) == cudaSuccess);
  REQUIRE(cudaStreamBeginCapture(blocking, cudaStreamCaptureModeGlobal) == cudaSuccess);
  add_to<<<1, 1>>>(total.get(), 5);
  CHECK(cudaStreamEndCapture(blocking, &graph) == cudaSuccess);
  CHECK(total.read()[0] == 5);
}

TEST_CASE("another stream forks from the thread's own and joins it") {
  const buffer<int> total(1);
  cudaStream_t side = nullptr;
  cudaEvent_t event = nullptr;
  REQUIRE(cudaStreamCreate(&side) == cudaSuccess);
  REQUIRE(cudaEventCreate(&event) == cudaSuccess);
  REQUIRE(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK(cudaEventRecord(event) == cudaSuccess);
  CHECK(cudaStreamWaitEvent(side, event) == cudaSuccess);
  CHECK(capture_status_of(side) == cudaStreamCaptureStatusActive);
  add_to<<<1, 1, 0, side>>>(total.get(), 6);
  CHECK(cudaEventRecord(event, side) == cudaSuccess);
  CHECK(cudaStreamWaitEvent(nullptr, event) == cudaSuccess);
  end_capture_and_launch();
  CHECK(total.read()[0] == 6);
}

TEST_CASE("the legacy stream, or a wait, invalidates the capture of a thread's own stream") {
  const buffer<int> total(1);
  int value = 0;
  cudaGraph_t graph = nullptr;
  REQUIRE(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed) == cudaSuccess);
  SUBCASE("the legacy stream") {
    CHECK(cudaMemsetAsync(total.get(), 0, 1, cudaStreamLegacy) == cudaErrorStreamCaptureImplicit);
  }
  SUBCASE("a blocking copy") {
    CHECK(cudaMemcpy(&value, total.get(), sizeof value, cudaMemcpyDefault) != cudaSuccess);
  }
  SUBCASE("the driver's query") {
    CHECK(DRIVER(cuStreamQuery)(CU_STREAM_PER_THREAD) == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
  CHECK(cudaStreamEndCapture(nullptr, &graph) == cudaErrorStreamCaptureInvalidated);
  cudaGetLastError();
}
