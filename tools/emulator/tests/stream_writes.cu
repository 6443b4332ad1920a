// The values that a stream writes between its kernels.
#include "child.hpp"
#include "driver.hpp"
#include "harness.cuh"
#include "trap.cuh"

namespace {

// A stream, and words of pinned memory for it to write.
struct written_words {
  written_words() {
    REQUIRE(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
    REQUIRE(cudaMallocHost(&words, 2 * sizeof(u64)) == cudaSuccess);
    words[0] = words[1] = ~u64{0};
  }

  CUresult write(u64 value, int byte = 0) const {
    return DRIVER(cuStreamWriteValue64_v2)(stream, reinterpret_cast<u64>(words) + byte, value, 0);
  }

  cudaStream_t stream = nullptr;
  u64* words = nullptr;
};

__global__ void copy_first_word(u64* words) { words[1] = words[0]; }

}  // namespace

TEST_CASE("a stream writes 32 or 64 bits, in order with its kernels") {
  const written_words w;
  CHECK(w.write(0x1111'1111'2222'2222) == CUDA_SUCCESS);
  copy_first_word<<<1, 1, 0, w.stream>>>(w.words);
  CHECK(DRIVER(cuStreamWriteValue32_v2)(w.stream, reinterpret_cast<u64>(w.words), 3, 0) ==
        CUDA_SUCCESS);
  REQUIRE(DRIVER(cuStreamSynchronize)(w.stream) == CUDA_SUCCESS);
  CHECK(w.words[0] == 0x1111'1111'0000'0003);
  CHECK(w.words[1] == 0x1111'1111'2222'2222);
  CHECK(w.write(0, 4) == CUDA_ERROR_INVALID_VALUE);
  if (emulator::active()) CHECK(w.write(0, 16) == CUDA_ERROR_INVALID_VALUE);
}

TEST_CASE("a captured write happens at each launch of the graph, and not before") {
  const written_words w;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  REQUIRE(cudaStreamBeginCapture(w.stream, cudaStreamCaptureModeGlobal) == cudaSuccess);
  CHECK(w.write(7) == CUDA_SUCCESS);
  copy_first_word<<<1, 1, 0, w.stream>>>(w.words);
  REQUIRE(cudaStreamEndCapture(w.stream, &graph) == cudaSuccess);
  REQUIRE(cudaGraphInstantiate(&executable, graph, 0) == cudaSuccess);
  CHECK(w.words[0] == ~u64{0});
  for (int replay = 0; replay < 2; ++replay) {
    w.words[0] = w.words[1] = 0;
    REQUIRE(cudaGraphLaunch(executable, w.stream) == cudaSuccess);
    REQUIRE(cudaStreamSynchronize(w.stream) == cudaSuccess);
    CHECK(w.words[1] == 7);
  }
}

TEST_CASE("a write behind a kernel that dies never lands") {
  if (ran_in_child()) return;
  const written_words w;
  CHECK(w.write(1) == CUDA_SUCCESS);
  trap<<<1, 1, 0, w.stream>>>();
  w.write(2);
  CHECK(DRIVER(cuStreamSynchronize)(w.stream) == CUDA_ERROR_LAUNCH_FAILED);
  CHECK(w.words[0] == 1);
}

EMULATED_CASE("a write waits behind a held kernel") {
  const written_words w;
  emulator::hold_kernel("copy_first_word");
  copy_first_word<<<1, 1, 0, w.stream>>>(w.words);
  CHECK(w.write(5) == CUDA_SUCCESS);
  CHECK(DRIVER(cuStreamQuery)(w.stream) == CUDA_ERROR_NOT_READY);
  CHECK(w.words[0] == ~u64{0});
  emulator::release_kernel();
  CHECK(w.words[0] == 5);
}
