// mbarrier, the copies that report to one, and the other instructions that come with them.
#include "child.hpp"
#include "harness.cuh"

#if TEST_ARCHITECTURE >= 900

// Runs PTX that takes a shared address as %0, and that may read or write `value` as %1.
#define ON_BARRIER(text, barrier, value) \
  asm volatile("{.reg .pred p;" text "}" : "+r"(barrier), "+l"(value)::"memory")

namespace {

__device__ u32 shared_address(const void* pointer) {
  return static_cast<u32>(__cvta_generic_to_shared(pointer));
}

// The address of the block's one mbarrier, which every thread must ask for.
__device__ u32 make_barrier(u32 count) {
  __shared__ u64 object;
  const u32 barrier = shared_address(&object);
  if (threadIdx.x == 0) {
    asm volatile(
        "mbarrier.init.shared::cta.b64 [%0], %1;"
        "fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;" ::"r"(barrier),
        "r"(count)
        : "memory");
  }
  __syncthreads();
  return barrier;
}

__device__ u64 arrive(u32 barrier) {
  u64 state = 0;
  ON_BARRIER("mbarrier.arrive.release.cta.shared::cta.b64 %1, [%0];", barrier, state);
  return state;
}

__device__ int passed(u32 barrier, u64 state) {
  ON_BARRIER("mbarrier.test_wait.shared.b64 p, [%0], %1; selp.u64 %1, 1, 0, p;", barrier, state);
  return static_cast<int>(state);
}

// The parity of the phase that is under way.
__device__ int phase(u32 barrier) {
  u64 even_has_ended = 0;
  ON_BARRIER("mbarrier.test_wait.parity.shared.b64 p, [%0], 0; selp.u64 %1, 1, 0, p;", barrier,
             even_has_ended);
  return static_cast<int>(even_has_ended);
}

__device__ void wait(u32 barrier, u32 parity) {
  asm volatile(
      "{.reg .pred p; again: mbarrier.try_wait.parity.acquire.cta.shared::cta.b64 p, [%0], %1, "
      "1000;"
      "@!p bra again;}" ::"r"(barrier),
      "r"(parity)
      : "memory");
}

__device__ void start_bulk_copy(void* to, const void* from, u32 bytes, u32 barrier) {
  asm volatile(
      "mbarrier.arrive.expect_tx.shared.b64 _, [%3], %2;"
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(to)),
      "l"(from), "r"(bytes), "r"(barrier)
      : "memory");
}

__device__ void start_copy(int* to, const int* from) {
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(shared_address(to)), "l"(from)
               : "memory");
}

// What one thread stores through the pointer that it is given.
template <class Body>
std::vector<int> trace(int count, Body body) {
  const buffer<int> results(count);
  launch(1, 1, [=, out = results.get()] __device__ { body(out); });
  return results.read();
}

}  // namespace

#define STEP(text) asm volatile(text ::"r"(barrier) : "memory")

TEST_CASE("a phase ends at its last arrival, and a drop lowers the count of later ones") {
  const auto seen = trace(8, [] __device__(int* out) {
    u32 barrier = make_barrier(4);
    u64 state = 0;
    arrive(barrier);
    ON_BARRIER("mbarrier.arrive.noComplete.shared.b64 %1, [%0], 2;", barrier, state);
    asm volatile("mbarrier.pending_count.b64 %0, %1;" : "=r"(out[0]) : "l"(state));
    out[1] = passed(barrier, state);
    STEP("mbarrier.arrive_drop.shared.b64 _, [%0];");
    out[2] = passed(barrier, state);
    out[3] = phase(barrier);
    STEP("mbarrier.arrive.shared.b64 _, [%0], 2;");
    out[4] = phase(barrier);
    state = arrive(barrier);
    out[5] = passed(barrier, state);
    out[6] = phase(barrier);
    STEP("mbarrier.inval.shared.b64 [%0]; mbarrier.init.shared.b64 [%0], 1;");
    asm volatile("mbarrier.arrive.b64 _, [%0];" ::"l"(__cvta_shared_to_generic(barrier))
                 : "memory");
    out[7] = phase(barrier);
  });
  CHECK(seen == std::vector{3, 0, 1, 1, 1, 1, 0, 1});
}

TEST_CASE("a phase also waits for the bytes that it expects") {
  const auto seen = trace(3, [] __device__(int* out) {
    const u32 barrier = make_barrier(1);
    STEP("mbarrier.expect_tx.relaxed.cta.shared.b64 [%0], 16;");
    STEP("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 32;");
    out[0] = phase(barrier);
    STEP("mbarrier.complete_tx.relaxed.cta.shared.b64 [%0], 40;");
    out[1] = phase(barrier);
    STEP("mbarrier.complete_tx.relaxed.cta.shared.b64 [%0], 8;");
    out[2] = phase(barrier);
  });
  CHECK(seen == std::vector{0, 0, 1});
}

TEST_CASE("threads pass values round a ring, in more blocks than are resident") {
  check_each_thread(
      10 * 256,
      [] __device__(int k) {
        __shared__ int ring[2][256];
        const u32 barrier = make_barrier(256);
        for (u32 round = 0; round < 3; ++round) {
          ring[round % 2][threadIdx.x] = k;
          arrive(barrier);
          wait(barrier, round % 2);
          k = ring[round % 2][(threadIdx.x + 33) % 256];
        }
        return k;
      },
      [](int k) { return k / 256 * 256 + (k + 99) % 256; });
}

TEST_CASE("cp.async reports to an mbarrier, with and without an arrival of its own") {
  const buffer<int> source(tabulate(64, [](int k) { return k * k; }));
  check_each_thread(
      64,
      [from = source.get()] __device__(int k) {
        __shared__ int staged[64];
        const u32 barrier = make_barrier(64);
        start_copy(staged + k, from + k);
        if (k % 2 == 0) {
          STEP("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];");
        } else {
          STEP("cp.async.mbarrier.arrive.shared.b64 [%0];");
          arrive(barrier);
        }
        wait(barrier, 0);
        return staged[63 - k];
      },
      [](int k) { return (63 - k) * (63 - k); });
}

TEST_CASE("an elected lane makes bulk copies to shared memory and back") {
  const buffer<int> source(tabulate(32, [](int k) { return k + 1; }));
  const buffer<int> target(32);
  launch(1, 32, [from = source.get(), to = target.get()] __device__ {
    alignas(16) __shared__ int staged[32];
    const u32 barrier = make_barrier(1);
    u32 elected = 0;
    asm volatile("{.reg .pred p; elect.sync _|p, 0xFFFFFFFF; selp.u32 %0, 1, 0, p;}"
                 : "=r"(elected));
    if (elected) start_bulk_copy(staged, from, sizeof staged, barrier);
    wait(barrier, 0);
    staged[threadIdx.x] *= 3 * __popc(__ballot_sync(all_lanes, elected != 0));
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (!elected) return;
    asm volatile(
        "cp.async.bulk.global.shared::cta.bulk_group [%0+16], [%1+32], 96;"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::"l"(to),
        "r"(shared_address(staged))
        : "memory");
  });
  CHECK(target.read() == tabulate(32, [](int k) { return k >= 4 && k < 28 ? 3 * (k + 5) : 0; }));
}

EMULATED_CASE("a copy lands only when its mbarrier is waited for, and later copies do not") {
  const buffer<int> source(std::vector{100, 20, 3, 0});
  const auto sums = trace(3, [from = source.get()] __device__(int* out) {
    alignas(16) __shared__ int staged[6];
    volatile int* seen = staged;
    seen[0] = seen[4] = seen[5] = 0;
    const u32 barrier = make_barrier(1);
    start_copy(staged + 4, from + 1);
    STEP("cp.async.mbarrier.arrive.shared.b64 [%0];");
    start_copy(staged + 5, from + 2);
    start_bulk_copy(staged, from, 16, barrier);
    out[0] = seen[0] + seen[4] + seen[5];
    wait(barrier, 0);
    out[1] = seen[0] + seen[4] + seen[5];
    asm volatile("cp.async.wait_all;" ::: "memory");
    out[2] = seen[0] + seen[4] + seen[5];
  });
  CHECK(sums == std::vector{0, 120, 123});
}

EMULATED_CASE("a bulk copy must be aligned, and inside both allocations") {
  if (ran_in_child()) return;
  const auto copy = [](int to, int from, u32 bytes) {
    char* source = nullptr;
    REQUIRE(cudaMalloc(&source, 64) == cudaSuccess);
    launch(1, 1, [=] __device__ {
      alignas(16) __shared__ char staged[64];
      start_bulk_copy(staged + to, source + from, bytes, make_barrier(1));
    });
    return cudaDeviceSynchronize();
  };
  const auto status_of = [&](int to, int from, u32 bytes) {
    return in_own_process([&] { return copy(to, from, bytes); });
  };
  CHECK(status_of(0, 0, 64) == cudaSuccess);
  CHECK(status_of(16, 0, 64) == cudaErrorIllegalAddress);
  CHECK(status_of(0, 16, 64) == cudaErrorIllegalAddress);
  CHECK(status_of(8, 0, 16) == cudaErrorMisalignedAddress);
  CHECK(status_of(0, 8, 16) == cudaErrorMisalignedAddress);
}

SCENARIO_CASE("missing arrival") {
  launch(1, 32, [] __device__ {
    const u32 barrier = make_barrier(33);
    arrive(barrier);
    wait(barrier, 0);
  });
}

SCENARIO_CASE("invalidated mbarrier") {
  launch(1, 1, [] __device__ {
    const u32 barrier = make_barrier(1);
    STEP("mbarrier.inval.shared.b64 [%0];");
    arrive(barrier);
  });
}

SCENARIO_CASE("too many arrivals") {
  launch(1, 1, [] __device__ {
    const u32 barrier = make_barrier(1);
    STEP("mbarrier.arrive.shared.b64 _, [%0], 2;");
  });
}

EMULATED_CASE("the misuse of an mbarrier stops the run") {
  check_stops("missing arrival", "still needs 1 of 33 arrivals and 0 bytes");
  check_stops("invalidated mbarrier", "the mbarrier is not initialised");
  check_stops("too many arrivals", "2 arrivals at an mbarrier that still needs 1 of 1");
}

#endif
