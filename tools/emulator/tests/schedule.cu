// The schedule: races that it exposes, deadlocks that it reports, and what a trap leaves behind.
#include <array>
#include <set>
#include <thread>

#include "child.hpp"
#include "harness.cuh"

namespace {

__device__ volatile int flag;

std::vector<int> arrival_order(int seed) {
  emulator::set_seed(seed);
  const buffer<int> tickets(1);
  return on_device<int>(1024,
                        [next = tickets.get()] __device__(int) { return atomicAdd(next, 1); });
}

enum class protocol : u8 { unfenced, device_fence, system_fence, release };

// Thread 0 writes two words and traps. Thread 1, if there is one, only traps.
__global__ void write_and_trap(volatile u64* words, protocol how) {
  if (threadIdx.x == 1) __trap();
  for (int k = 0; k < 2; ++k) {
    if (how == protocol::release) {
      asm volatile("st.release.sys.u64 [%0], 1;" ::"l"(words + k) : "memory");
    } else {
      words[k] = 1;
    }
    if (how == protocol::device_fence) __threadfence();
    if (how == protocol::system_fence) __threadfence_system();
  }
  __trap();
}

using outcomes = std::set<std::vector<u64>>;

// What the host finds in the two words, over many seeds.
outcomes remains(protocol how, int threads = 1) {
  outcomes seen;
  for (int seed = 0; seed < (emulator::active() ? 200 : 2); ++seed) {
    const auto [first, second] = in_own_process([=] {
      emulator::set_seed(seed);
      u64* words = nullptr;
      REQUIRE(cudaHostAlloc(&words, 2 * sizeof(u64), cudaHostAllocMapped) == cudaSuccess);
      words[0] = words[1] = 0;
      write_and_trap<<<1, threads>>>(words, how);
      REQUIRE(cudaDeviceSynchronize() == cudaErrorLaunchFailure);
      return std::array{words[0], words[1]};
    });
    seen.insert({first, second});
  }
  return seen;
}

// The instructions executed by a kernel whose loop has three.
u64 cost(int threads, int rounds) {
  launch(1, threads, [=] __device__ {
    asm volatile(
        "{.reg .pred p; .reg .u32 n; mov.u32 n, %0;"
        "again: sub.u32 n, n, 1; setp.ne.u32 p, n, 0; @p bra again;}" ::"r"(rounds));
  });
  return emulator::last_launch_instructions();
}

void check_deadlock(const char* scenario, const char* reason, const char* settings = "") {
  const child_result child = run_child(scenario, settings);
  CHECK(child.status == 70);
  CHECK(child.output == doctest::Contains("deadlock: "));
  CHECK(child.output == doctest::Contains(reason));
}

}  // namespace

EMULATED_CASE("a seed fixes the schedule, and blocks interleave") {
  const std::vector<int> order = arrival_order(1);
  CHECK(arrival_order(1) == order);
  CHECK(arrival_order(2) != order);
  int overtakes = 0;
  for (int k = 0; k < 256; ++k) overtakes += order[k + 768] < order[k];
  CHECK(overtakes > 64);
}

EMULATED_CASE("a thread can be preempted between a load and the next store") {
  std::set<int> totals;
  for (int seed = 0; seed < 200; ++seed) {
    emulator::set_seed(seed);
    const buffer<int> total(1);
    launch(2, 1, [p = total.get()] __device__ { *p += 1; });
    totals.insert(total.read()[0]);
  }
  CHECK(totals == std::set{1, 2});
}

TEST_CASE("a spin lock works within a warp and across blocks") {
  const buffer<int> words(2);
  launch(4, 40, [lock = words.get()] __device__ {
    while (atomicCAS(lock, 0, 1) != 0) __nanosleep(20);
    __threadfence();
    volatile int* total = lock + 1;
    *total = *total + 1;
    __threadfence();
    atomicExch(lock, 0);
  });
  CHECK(words.read() == std::vector{0, 160});
}

TEST_CASE("a long bounded wait is no deadlock") {
  check_each_thread(
      2,
      [] __device__(int) {
        int tries = 0;
        for (; tries < 1 << 20 && flag == 0; ++tries) __nanosleep(20);
        return tries;
      },
      [](int) { return 1 << 20; });
}

TEST_CASE("a kernel may wait for another host thread") {
  volatile int* words = nullptr;
  REQUIRE(cudaHostAlloc(&words, 2 * sizeof(int), cudaHostAllocMapped) == cudaSuccess);
  words[0] = words[1] = 0;
  std::thread host([=] {
    while (words[0] == 0) std::this_thread::yield();
    words[1] = 42;
  });
  const auto answer = on_device<int>(1, [=] __device__(int) {
    words[0] = 1;
    while (words[1] == 0) __nanosleep(100);
    return words[1];
  });
  host.join();
  CHECK(answer[0] == 42);
}

SCENARIO_CASE("barrier that one warp skips") {
  launch(1, 64, [] __device__ {
    if (threadIdx.x < 32) asm volatile("bar.sync 1, 64;");
  });
}

SCENARIO_CASE("shuffle against barrier") {
  launch(1, 32, [] __device__ { threadIdx.x == 0 ? __syncthreads() : __syncwarp(); });
}

SCENARIO_CASE("spin on an unstarted block") {
  launch(1000, 32, [] __device__ {
    if (blockIdx.x == 999) flag = 1;
    while (flag == 0) __nanosleep(20);
  });
}

SCENARIO_CASE("spin that counts") {
  on_device<u64>(1, [] __device__(int) {
    u64 tries = 0;
    while (flag == 0) ++tries;
    return tries;
  });
}

EMULATED_CASE("deadlocks are reported") {
  check_deadlock("barrier that one warp skips", "bar.sync 1, 64;");
  check_deadlock("shuffle against barrier", "every thread waits for another");
  check_deadlock("spin on an unstarted block", "repeats the same loop");
  check_deadlock("spin that counts", "ran 100000 instructions", "CUDA_EMULATOR_STALL_LIMIT=100000");
}

TEST_CASE("fenced stores to host memory outlive a trap") {
  if (ran_in_child()) return;
  CHECK(remains(protocol::system_fence) == outcomes{{1, 1}});
}

EMULATED_CASE("a trap loses some of the stores that no system fence followed") {
  if (ran_in_child()) return;
  CHECK(remains(protocol::unfenced) == outcomes{{0, 0}, {0, 1}, {1, 0}, {1, 1}});
  CHECK(remains(protocol::device_fence) == outcomes{{0, 0}, {0, 1}, {1, 0}, {1, 1}});
  CHECK(remains(protocol::release) == outcomes{{1, 0}, {1, 1}});
}

EMULATED_CASE("a trap kills another thread anywhere, even between its stores") {
  if (ran_in_child()) return;
  CHECK(remains(protocol::system_fence, 2) == outcomes{{0, 0}, {1, 0}, {1, 1}});
}

EMULATED_CASE("the instructions of a launch are counted") {
  CHECK(cost(1, 11) - cost(1, 10) == 3);
  CHECK(cost(50, 10) == 50 * cost(1, 10));
}

EMULATED_CASE("so are its fences and releases at system scope") {
  const buffer<u64> word(1);
  launch(2, 5, [p = word.get()] __device__ {
    __threadfence();
    __threadfence_system();
    if (threadIdx.x == 0) asm volatile("st.release.sys.u64 [%0], 1;" ::"l"(p) : "memory");
  });
  CHECK(emulator::last_launch_system_fences() == 10 + 2);
}

EMULATED_CASE("a launch can be killed after any instruction") {
  if (ran_in_child()) return;
  const u64 whole = in_own_process([] { return cost(40, 10); });
  for (const u64 n : {u64{0}, u64{1}, whole / 2, whole - 1}) {
    in_own_process([=] {
      emulator::kill_after(n);
      CHECK(cost(40, 10) == n);
      CHECK(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
    });
  }
  emulator::kill_after(whole);
  CHECK(cost(40, 10) == whole);
  CHECK(cost(41, 10) > whole);
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
}

SCENARIO_CASE("report and spin") {
  volatile int* word = nullptr;
  REQUIRE(cudaHostAlloc(&word, sizeof(int), cudaHostAllocMapped) == cudaSuccess);
  *word = 0;
  std::thread([=] {
    while (*word == 0) std::this_thread::yield();
    std::this_thread::sleep_for(std::chrono::milliseconds(300));  // Room for a deadlock report.
    std::exit(*word);
  }).detach();
  launch(1, 1, [=] __device__ {
    *word = 42;
    __threadfence_system();
    while (flag == 0) __nanosleep(100);
  });
  cudaDeviceSynchronize();
}

EMULATED_CASE("a host thread sees a fenced store, and can exit, while a kernel spins for ever") {
  CHECK(run_child("report and spin", "CUDA_EMULATOR_STALL_LIMIT=0").status == 42);
}
