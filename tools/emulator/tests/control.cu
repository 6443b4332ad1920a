// Branches, calls, parameters, thread indices and exit. Also built with -G and for other targets.
#include "harness.cuh"

namespace {

struct mixed {
  s8 small;
  double real;
  short parts[5];
  int whole;
};

__host__ __device__ __noinline__ mixed transform(mixed m, int k, s8 step, bool negate) {
  m.parts[k % 5] = static_cast<short>(m.parts[(k + 1) % 5] + step);
  m.real = negate ? -m.real : m.real;
  m.whole += m.small;
  return m;
}

__host__ __device__ __noinline__ int pick(mixed m, int k) { return m.parts[k % 5]; }

__host__ __device__ double digest(const mixed& start, int k) {
  const mixed m = transform(start, k, -3, k % 2 == 1);
  return m.real + m.whole + pick(m, k) + 10 * start.parts[k % 5];
}

__global__ void digest_by_value(mixed m, double* out) {
  out[threadIdx.x] = digest(m, static_cast<int>(threadIdx.x));
}

__global__ void digest_in_place(const __grid_constant__ mixed m, double* out) {
  out[threadIdx.x] = digest(m, static_cast<int>(threadIdx.x));
}

// NOLINTNEXTLINE(misc-no-recursion): recursion is what is tested.
__host__ __device__ __noinline__ int weigh(int depth, const int* parent) {
  int own[3] = {depth, *parent, 1};
  return depth == 0 ? *parent : weigh(depth - 1, own + depth % 3) + own[(depth + 1) % 3];
}

__device__ int twice(int x) { return 2 * x; }
__device__ int through_shared(int x) {
  __shared__ int scratch[32];
  volatile int* cell = &scratch[threadIdx.x];
  *cell = x;
  return *cell + 100;
}
__device__ int (*operations[])(int) = {twice, through_shared};

struct shape {
  __device__ virtual int corners() const { return 0; }
};
struct square : shape {
  __device__ int corners() const override { return 4; }
};

[[noreturn]] __device__ __noinline__ void leave_with(int* out, int value) {
  *out = value;
  asm volatile("exit;");
  __builtin_unreachable();
}

__host__ __device__ int collatz_steps(int n) {
  int steps = 0;
  for (; n > 1; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  return steps;
}

}  // namespace

TEST_CASE("threads know their place in a three-dimensional launch") {
  const buffer<int> visits(2 * 3 * 4 * 5 * 3 * 7);
  launch({2, 3, 4}, {5, 3, 7}, [out = visits.get()] __device__ {
    const u32 block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    const u32 thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    u32 lane;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    out[block * 105 + thread] += lane == thread % 32 && gridDim.z == 4 && blockDim.z == 7;
  });
  CHECK(visits.read() == std::vector<int>(2520, 1));
}

TEST_CASE("loops diverge") {
  check_each_thread(300, [] __device__(int k) { return collatz_steps(k); }, collatz_steps);
}

TEST_CASE("an indexed branch, in scopes that reuse its labels") {
  check_each_thread(
      9,
      [] __device__(int k) {
        const auto choose = [](int index) {
          return PTX_32(
              "list: .branchtargets a, b, c; brx.idx %1, list;"
              "a: mov.u32 %0, 1; bra end; b: mov.u32 %0, 2; bra end; c: mov.u32 %0, 3; end:",
              index);
        };
        return 10 * choose(k / 3) + choose(k % 3);
      },
      [](int k) { return 10 * (k / 3 + 1) + k % 3 + 1; });
}

TEST_CASE("aggregates pass by value into kernels, and into and out of functions") {
  const mixed start{-7, 0.25, {1, -2, 3, -4, 5}, 1000};
  const auto expected = tabulate(10, [&](int k) { return digest(start, k); });
  for (const auto kernel : {digest_by_value, digest_in_place}) {
    const buffer<double> results(10);
    kernel<<<1, 10>>>(start, results.get());
    CHECK(results.read() == expected);
  }
}

TEST_CASE("each level of a recursion has its own local memory") {
  check_each_thread(
      8, [] __device__(int k) { return weigh(k, &k); }, [](int k) { return weigh(k, &k); });
}

TEST_CASE("calls through pointers and virtual functions") {
  check_each_thread(
      32,
      [] __device__(int k) {
        const shape plain;
        const square cornered;
        const shape* volatile chosen = k % 3 == 0 ? &cornered : &plain;
        return operations[k % 2](k) + chosen->corners();
      },
      [](int k) { return (k % 2 == 0 ? 2 * k : k + 100) + (k % 3 == 0 ? 4 : 0); });
}

TEST_CASE("exit ends a thread from inside a function that does not return") {
  const buffer<int> results(4);
  launch(1, 4, [out = results.get()] __device__ {
    if (threadIdx.x % 2 == 1) leave_with(out + threadIdx.x, -1);
    out[threadIdx.x] = 1;
  });
  CHECK(results.read() == std::vector<int>{1, -1, 1, -1});
}

TEST_CASE("the clock advances while a thread sleeps") {
  check_each_thread(
      1,
      [] __device__(int) {
        const s64 start = clock64();
        __nanosleep(1000);
        return clock64() > start;
      },
      [](int) { return 1; });
}

TEST_CASE("a profiler event changes nothing") {
  check_each_thread(
      2,
      [] __device__(int thread) {
        asm volatile("pmevent 1;\n\tpmevent.mask 0xff;");
        return thread;
      },
      [](int thread) { return thread; });
}
