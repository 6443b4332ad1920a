// Barriers, shuffles, votes, matches and reductions, with whole, partial and exited warps.
#include "harness.cuh"

// Compares two expressions in the thread index k, either of which may ignore it.
#define CHECK_LANES(count, device_expression, ...)                                     \
  check_each_thread(                                                                   \
      count, [] __device__(int k) { return static_cast<void>(k), device_expression; }, \
      [](int k) { return static_cast<void>(k), __VA_ARGS__; })

TEST_CASE("shuffles, in whole warps and in segments") {
  CHECK_LANES(64, __shfl_sync(all_lanes, k, 35), k / 32 * 32 + 3);
  CHECK_LANES(64, __shfl_sync(all_lanes, k, k + 1, 8), k / 8 * 8 + (k + 1) % 8);
  CHECK_LANES(64, __shfl_up_sync(all_lanes, k, 3), k % 32 < 3 ? k : k - 3);
  CHECK_LANES(64, __shfl_up_sync(all_lanes, k, 3, 16), k % 16 < 3 ? k : k - 3);
  CHECK_LANES(64, __shfl_down_sync(all_lanes, k, 5, 8), k % 8 < 3 ? k + 5 : k);
  CHECK_LANES(64, __shfl_xor_sync(all_lanes, k, 21), k ^ 21);
  CHECK_LANES(64, __shfl_xor_sync(all_lanes, k, 8, 8),
              k & ~8);  // Only earlier segments are in reach.
  CHECK_LANES(32, __shfl_xor_sync(all_lanes, k * 1e100, 1), (k ^ 1) * 1e100);
}

TEST_CASE("disjoint masks meet separately, and one mask meets from two branches") {
  CHECK_LANES(32, __shfl_xor_sync(k % 2 ? 0xAAAA'AAAA : 0x5555'5555, k, 2), k ^ 2);
  CHECK_LANES(32, k < 16 ? __shfl_sync(all_lanes, k, 31) : -__shfl_sync(all_lanes, 2 * k, 1),
              k < 16 ? 62 : -1);
}

TEST_CASE("votes") {
  CHECK_LANES(32, __ballot_sync(all_lanes, k % 4 == 1), 0x2222'2222U);
  CHECK_LANES(40, __ballot_sync(all_lanes, 1), k < 32 ? all_lanes : 0xFFU);
  CHECK_LANES(96, __all_sync(all_lanes, k < 40), k < 32 ? 1 : 0);
  CHECK_LANES(96, __any_sync(all_lanes, k < 40), k < 64 ? 1 : 0);
  CHECK_LANES(96, __uni_sync(all_lanes, k < 40), k / 32 != 1 ? 1 : 0);
  CHECK_LANES(32, __activemask() >> k & 1, 1);
}

TEST_CASE("lane masks") {
  CHECK_LANES(32, PTX_32("mov.u32 %0, %%lanemask_lt;", 0), (1U << k) - 1);
  CHECK_LANES(32, PTX_32("mov.u32 %0, %%lanemask_le;", 0), (2U << k) - 1);
  CHECK_LANES(32, PTX_32("mov.u32 %0, %%lanemask_eq;", 0), 1U << k);
  CHECK_LANES(32, PTX_32("mov.u32 %0, %%lanemask_ge;", 0), all_lanes << k);
  CHECK_LANES(32, PTX_32("mov.u32 %0, %%lanemask_gt;", 0), all_lanes << k << 1);
}

TEST_CASE("matches") {
  CHECK_LANES(32, __match_any_sync(all_lanes, k / 4), 0xFU << k / 4 * 4);
  CHECK_LANES(32, __match_any_sync(all_lanes, static_cast<u64>(k % 2) << 40),
              0x5555'5555U << k % 2);
  check_each_thread(
      64,
      [] __device__(int k) {
        int same;
        const u32 mask = __match_all_sync(all_lanes, k / 40, &same);
        return u64{mask} + same;
      },
      [](int k) { return k < 32 ? 1ULL << 32 : 0; });
}

#if TEST_ARCHITECTURE >= 800
TEST_CASE("reductions") {
  CHECK_LANES(32, __reduce_add_sync(all_lanes, k - 20), 496 - 640);
  CHECK_LANES(32, __reduce_min_sync(all_lanes, k - 20), -20);
  CHECK_LANES(32, __reduce_max_sync(all_lanes, static_cast<u32>(k - 20)), ~0U);
  CHECK_LANES(32, __reduce_and_sync(0xFFFFU << k / 16 * 16, k), k / 16 * 16);
  CHECK_LANES(32, __reduce_or_sync(all_lanes, k), 31);
  CHECK_LANES(32, __reduce_xor_sync(all_lanes, 3U << k), 1);
}
#endif

TEST_CASE("barriers that reduce") {
  CHECK_LANES(100, __syncthreads_count(k % 3 == 0), 34);
  CHECK_LANES(100, __syncthreads_and(k < 99) + 2 * __syncthreads_and(k < 100), 2);
  CHECK_LANES(100, __syncthreads_or(k == 99) + 2 * __syncthreads_or(k == 100), 1);
}

TEST_CASE("barriers order shared memory, round after round") {
  check_each_thread(
      200,
      [] __device__(int k) {
        __shared__ int ring[200];
        int value = k;
        for (int round = 0; round < 50; ++round) {
          ring[k] = value;
          __syncthreads();
          value = ring[(k + 37) % 200];
          __syncthreads();
        }
        ring[k] = value;
        __syncwarp();
        return ring[k ^ 1];
      },
      [](int k) { return ((k ^ 1) + 50 * 37) % 200; });
}

TEST_CASE("a named barrier joins a producer warp to a consumer warp") {
  check_each_thread(
      96,
      [] __device__(int k) {
        __shared__ int handed[32];
        if (k < 32) {
          handed[k] = k + 1;
          asm volatile("bar.arrive 1, 64;" ::: "memory");
        }
        if (k < 64) return 0;
        asm volatile("bar.sync 1, 64;" ::: "memory");
        return handed[k - 64];
      },
      [](int k) { return k < 64 ? 0 : k - 63; });
}

TEST_CASE("threads that have exited hold nobody up") {
  for (int seed = 0; seed < 20; ++seed) {
    emulator::set_seed(seed);
    check_each_thread(
        96,
        [] __device__(int k) {
          if (k % 2 == 1 || k >= 64) asm volatile("exit;");
          __syncthreads();
          return __ballot_sync(all_lanes, 1);
        },
        [](int k) { return k % 2 == 1 || k >= 64 ? 0 : 0x5555'5555U; });
  }
}

EMULATED_CASE("a shuffle from a lane that has exited gives poison") {
  check_each_thread(
      2,
      [] __device__(int k) {
        if (k == 1) asm volatile("exit;");
        return __shfl_sync(3, k, 1);
      },
      [](int k) { return k == 0 ? 0xFEFE'FEFE : 0; });
}
