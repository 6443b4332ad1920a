// How kernels die: the errors, their stickiness, what is printed, and what stops the whole run.
#undef NDEBUG
#include <cassert>

#include "child.hpp"
#include "harness.cuh"

using doctest::Contains;

namespace {

__device__ char five_bytes[5];
__device__ char neighbour[5];
__constant__ int constant;

// Not inlined, so that the compiler cannot see that an access is wrong.
template <class T>
__device__ __noinline__ void poke(void* base, int offset) {
  // NOLINTNEXTLINE(clang-analyzer-core.FixedAddressDereference): bad addresses are the point.
  *reinterpret_cast<volatile T*>(reinterpret_cast<u64>(base) + offset) = 1;
}

template <class Body>
__global__ void run_with(Body body, char* allocation) {
  body(allocation);
}

// Of a kernel in a process of its own, which is given a new allocation of `bytes`.
template <class Body>
cudaError_t status_of(Body body, std::size_t bytes = 1, std::size_t shared_bytes = 0) {
  return in_own_process([&] {
    char* allocation = nullptr;
    REQUIRE(cudaMalloc(&allocation, bytes) == cudaSuccess);
    run_with<<<1, 1, shared_bytes>>>(body, allocation);
    return cudaDeviceSynchronize();
  });
}

enum class target : u8 { global, variable, shared, dynamic_shared, local };

// Writes one byte at an offset from five bytes of the given kind.
cudaError_t poke_five_bytes(target where, int offset) {
  return status_of(
      [=] __device__(char* global) {
        __shared__ char before[5];
        __shared__ char shared[5];
        extern __shared__ char dynamic_bytes[];
        poke<char>(before, 0);
        poke<char>(neighbour, 0);
        char local[5];
        char* base = global;
        if (where == target::variable) base = five_bytes;
        if (where == target::shared) base = shared;
        if (where == target::dynamic_shared) base = dynamic_bytes;
        poke<char>(where == target::local ? local : base, offset);
      },
      5, 5);
}

// Both write eight bytes at an offset from four shared ints.
cudaError_t poke_shared_words(int offset) {
  return status_of([=] __device__(char*) {
    __shared__ int words[4];
    int* volatile hidden = words;  // Or nvcc would raise the alignment to suit the access.
    poke<u64>(hidden, offset);
  });
}

cudaError_t poke_dynamic_words(int offset) {
  return status_of(
      [=] __device__(char*) {
        extern __shared__ int dynamic_words[];
        int* volatile hidden = dynamic_words;
        poke<u64>(hidden, offset);
      },
      1, 4 * sizeof(int));
}

}  // namespace

TEST_CASE("a fault is held back until the host waits, and then sticks, even through a reset") {
  if (ran_in_child()) return;
  void* data = nullptr;
  REQUIRE(cudaMalloc(&data, sizeof(int)) == cudaSuccess);
  launch(4, 64, [] __device__ { __trap(); });
  if (emulator::active()) CHECK(cudaGetLastError() == cudaSuccess);
  const cudaError_t error = cudaDeviceSynchronize();
  CHECK(error == cudaErrorLaunchFailure);
  CHECK(cudaPeekAtLastError() == error);
  CHECK(cudaGetLastError() == error);
  CHECK(cudaGetLastError() == cudaSuccess);

  int host = 0;
  void* more = nullptr;
  CHECK(cudaMemcpy(&host, data, sizeof host, cudaMemcpyDeviceToHost) == error);
  CHECK(cudaMalloc(&more, 4) == error);
  cudaGetLastError();
  launch(1, 1, [] __device__ {});
  CHECK(cudaGetLastError() == error);
  cudaDeviceReset();
  if (emulator::active()) CHECK(cudaMalloc(&more, 4) == error);
}

EMULATED_CASE("every kind of allocation is exact to the byte") {
  if (ran_in_child()) return;
  for (const target where :
       {target::global, target::variable, target::shared, target::dynamic_shared, target::local}) {
    CAPTURE(where);
    CHECK(poke_five_bytes(where, 0) == cudaSuccess);
    CHECK(poke_five_bytes(where, 4) == cudaSuccess);
    CHECK(poke_five_bytes(where, 5) == cudaErrorIllegalAddress);
    CHECK(poke_five_bytes(where, -1) == cudaErrorIllegalAddress);
  }
}

EMULATED_CASE("an access must be aligned, and whole") {
  if (ran_in_child()) return;
  CHECK(status_of([] __device__(char* p) { poke<int>(p, 8); }, 14) == cudaSuccess);
  CHECK(status_of([] __device__(char* p) { poke<int>(p, 12); }, 14) == cudaErrorIllegalAddress);
  CHECK(status_of([] __device__(char* p) { poke<int>(p, 2); }, 14) == cudaErrorMisalignedAddress);
}

SCENARIO_CASE("declared alignment only") {
  CHECK(poke_shared_words(0) == cudaErrorMisalignedAddress);
}

SCENARIO_CASE("generous alignment") {
  for (const auto poke_words : {poke_shared_words, poke_dynamic_words}) {
    CHECK(poke_words(0) == cudaSuccess);
    CHECK(poke_words(4) == cudaErrorMisalignedAddress);
    CHECK(poke_words(16) == cudaErrorIllegalAddress);
  }
  const auto remainders = on_device<u64>(1, [] __device__(int) {
    __shared__ char byte;
    char* volatile hidden = &byte;
    return reinterpret_cast<u64>(hidden) % 128;
  });
  CHECK(remainders[0] == 0);
  const buffer<u64> dynamic_address(1);
  launch(
      1, 1,
      [out = dynamic_address.get()] __device__ {
        extern __shared__ char dynamic_bytes[];
        char* volatile hidden = dynamic_bytes;
        *out = reinterpret_cast<u64>(hidden);
      },
      1);
  CHECK(dynamic_address.read()[0] % 1024 == 0);
}

EMULATED_CASE("shared arrays are aligned to 128 bytes, unless a setting asks for strictness") {
  check_passes("generous alignment", "CUDA_EMULATOR_STRICT_SHARED_ALIGNMENT=");
  check_passes("declared alignment only", "CUDA_EMULATOR_STRICT_SHARED_ALIGNMENT=1");
}

EMULATED_CASE("kernels cannot reach what is not theirs") {
  if (ran_in_child()) return;
  int pageable = 0;
  for (int* address : {&pageable, static_cast<int*>(nullptr)}) {
    CHECK(status_of([=] __device__(char*) { poke<int>(address, 0); }) == cudaErrorIllegalAddress);
  }
  CHECK(status_of([] __device__(char*) { poke<int>(&constant, 0); }) == cudaErrorIllegalAddress);
  CHECK(status_of([] __device__(char*) {
          int local = 0;
          int* volatile hidden = &local;
          atomicAdd(hidden, 1);
        }) == cudaErrorInvalidAddressSpace);
  CHECK(status_of([] __device__(char* p) { reinterpret_cast<void (*)()>(p)(); }) ==
        cudaErrorInvalidPc);

  int* freed = nullptr;
  REQUIRE(cudaMalloc(&freed, 4) == cudaSuccess);
  REQUIRE(cudaFree(freed) == cudaSuccess);
  launch(1, 1, [=] __device__ { poke<int>(freed, 0); });
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

EMULATED_CASE("fresh memory is poisoned") {
  u32* fresh = nullptr;
  REQUIRE(cudaMalloc(&fresh, 4) == cudaSuccess);
  const auto found = on_device<u32>(3, [=] __device__(int k) {
    __shared__ u32 shared[2];
    u32 local[2];
    poke<u32>(shared, 4);
    poke<u32>(local, 4);
    const volatile u32* const places[] = {fresh, shared, local};
    return *places[k];
  });
  CHECK(found == std::vector<u32>(3, 0xFEFE'FEFE));
}

SCENARIO_CASE("host reads device memory") {
  const buffer<int> device(1);
  CHECK(*device.get() == 0);
}

EMULATED_CASE("host code cannot follow a device pointer") {
  CHECK(run_child("host reads device memory").output == Contains("SIGSEGV"));
}

SCENARIO_CASE("print and trap") {
  CHECK(status_of([] __device__(char*) {
          printf("[%d %5.2f %s %lld %c %#x %-3u| %.2s %%]\n", -1, 2.5, "text", -(1LL << 40), 'c',
                 255, 7U, "cut");
          __trap();
        }) == cudaErrorLaunchFailure);
}

TEST_CASE("printf's output survives a trap, and the emulator adds none") {
  const child_result child = run_child("print and trap");
  CHECK(child.status == 0);
  CHECK(child.output == Contains("[-1  2.50 text -1099511627776 c 0xff 7  | cu %]\n"));
  CHECK(child.output != Contains("cuda emulator"));
}

SCENARIO_CASE("failed assertion") {
  CHECK(status_of([] __device__(char*) { assert(threadIdx.x == 9); }) == cudaErrorAssert);
}

TEST_CASE("a failed assertion is printed") {
  const child_result child = run_child("failed assertion");
  CHECK(child.status == 0);
  CHECK(child.output ==
        Contains("block: [0,0,0], thread: [0,0,0] Assertion `threadIdx.x == 9` failed."));
}

SCENARIO_CASE("stray store") {
  launch(2, 4, [] __device__ {
    if (blockIdx.x == 1 && threadIdx.x == 3) poke<int>(nullptr, 64);
  });
  CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

EMULATED_CASE("in verbose mode a fault is described") {
  const child_result child = run_child("stray store", "CUDA_EMULATOR_VERBOSE=1");
  CHECK(child.output == Contains("illegal access of 4 bytes at 0x40"));
  CHECK(child.output == Contains("block (1,0,0) thread (3,0,0) of void run_body<"));
  CHECK(child.output == Contains("PTX line"));
}

SCENARIO_CASE("unknown instruction") {
  launch(1, 1, [] __device__ { asm volatile("brkpt;"); });
}

SCENARIO_CASE("unknown modifier") {
  on_device<u32>(1, [] __device__(int k) { return PTX_32("prmt.b32.f4e %0, %1, %1, %1;", k); });
}

SCENARIO_CASE("unknown function") {
  on_device<u64>(1, [] __device__(int k) { return reinterpret_cast<u64>(malloc(k)); });
}

SCENARIO_CASE("unknown runtime call") { cudaDestroyTextureObject(0); }

SCENARIO_CASE("mask without the caller") {
  launch(1, 2, [] __device__ { __syncwarp(1); });
}

EMULATED_CASE("what the emulator does not know stops the run, and is named") {
  check_stops("unknown instruction", "unknown instruction brkpt");
  check_stops("unknown modifier", "unknown modifier .f4e");
  check_stops("unknown function", "unknown external function malloc");
  check_stops("unknown runtime call", "unknown call cudaDestroyTextureObject");
  check_stops("mask without the caller", "the mask 0x1 omits this lane");
}
