"""Writes random kernels from a seed, and a program that finds the sizes at which each one faults.

A kernel reaches all its memory through pointers, so only the pass checks it. Every index is between
-40 and 200, and is added to `lead`. Its result does not depend on the order of its threads.
"""

import random

PRELUDE = """\
#include <sys/wait.h>
#include <unistd.h>
#include <cstdio>
#include <cstdlib>
#include <cuda/std/array>
constexpr int threads = 32, room = 512;
struct job { const int* from; long pitch; int* marks; };
__constant__ int table[room] = {3, 1, 4, 1, 5};
__device__ __noinline__ int fetch(const int* p, int i) { return p[i] + p[i + 2]; }
__device__ __noinline__ const int* either(const int* p, const int* q, int i) {
  return i & 1 ? p + 1 : q;
}
__device__ int total(int2 v) { return v.x + v.y; }
__device__ int total(int4 v) { return v.x + v.y + v.z + v.w; }
"""

OPENING = """
__global__ void kernel{number}(const int* a, job j, int* out, int lead, int dynamic, int n) {{
  extern __shared__ __align__(16) int staged[];
  __shared__ __align__(16) int tile[room];
  __align__(16) int own[room];
  int *s = staged, *u = tile, *v = own;
  const int t = threadIdx.x;
  for (int i = t; i < dynamic; i += threads) s[i] = i;
  for (int i = t; i < room; i += threads) u[i] = 2 * i;
  {fills_own}
  __syncthreads();
  int sum = 0;
"""

# A fault that a check has caught ends in a trap, and one that the emulator has caught does not.
MAIN = """
using sizes = cuda::std::array<int, 5>;  // Those of a, j.from, j.marks and staged, and the lead.
template <class Kernel>
bool passes(int number, Kernel kernel, sizes s) {
  int outcome = 0;
  if (fork() != 0) return wait(&outcome), outcome == 0;  // A fault ends a process's use of CUDA.
  int* p[4];
  for (int b = 0; b < 4; ++b) {
    const int length = b < 3 ? s[b] : threads;
    cudaMallocManaged(&p[b], length * sizeof(int));
    for (int i = 0; i < length; ++i) p[b][i] = b < 2 ? (i * 7 + b) % 23 : 0;
  }
  kernel<<<1, threads, s[3] * sizeof(int)>>>(p[0], job{p[1], 2, p[2]}, p[3], s[4], s[3], 5);
  const cudaError_t status = cudaDeviceSynchronize();
  unsigned hash = 0;
  for (int i = 0; status == cudaSuccess && i < s[2]; ++i) hash = hash * 31 + p[2][i];
  for (int i = 0; status == cudaSuccess && i < threads; ++i) hash = hash * 31 + p[3][i];
  std::printf("kernel%d %d %d %d %d %d: %u ", number, s[0], s[1], s[2], s[3], s[4], hash);
  std::puts(cudaGetErrorName(status));
  std::exit(status != cudaSuccess);
}

// Bisects between a value that passes and one that may not, so that both sides of the edge are run.
template <class Kernel>
void find_edge(int number, Kernel kernel, sizes s, int which, int bad, int unit = 1) {
  int good = s[which];
  for (s[which] = bad; ; s[which] = (good + bad) / 2 / unit * unit) {
    (passes(number, kernel, s) ? good : bad) = s[which];
    if (good - bad <= unit && bad - good <= unit) return;
  }
}

template <class Kernel>
void explore(int number, Kernel kernel) {
  const sizes ample{2 * room, 2 * room, 2 * room, 2 * room, 64};
  for (int which = 0; which < 4; ++which) find_edge(number, kernel, ample, which, 1);
  find_edge(number, kernel, ample, 4, -256, 4);
  find_edge(number, kernel, ample, 4, room, 4);
  passes(number, kernel, {ample[0], ample[1], ample[2], ample[3], 65});  // Vectors are misaligned.
}
"""

GLOBAL = ("a", "j.from")
MEMORIES = (*GLOBAL, *GLOBAL, "s", "u", "v", "(&table[0])")


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.counters = []

    def pick(self, *options):
        return self.rng.choice(options)

    def small(self):
        """From 0 to 40."""
        number = self.rng.randrange(1, 9)
        counters = [f"{name} * {number}" for name in self.counters]
        return self.pick("t", f"t / {number}", f"(t ^ {number})", f"n * {number}", *counters)

    def index(self):
        a, b = self.small(), self.small()
        return self.pick(a, f"{a} + {b}", f"{a} - {b}", f"{a} * j.pitch + {b}", f"max({a}, {b})")

    def condition(self):
        return self.pick(f"{self.small()} < {self.small()}", f"{self.small()} % 3 == 1", "sum & 1")

    def pointer(self):
        p, q = (f"{self.pick(*MEMORIES)} + lead" for _ in range(2))
        chosen = f"({self.condition()} ? {p} : {q} + 4)"
        return self.pick(f"({p})", f"({p})", f"({p})", chosen)

    def access(self):
        p, i, k = self.pointer(), self.index(), self.rng.randrange(-8, 9)
        vector, width = self.pick(("int2", 2), ("int4", 4))
        return self.pick(
            f"sum += {p}[{i}];",
            f"{{ const int* q = {p} + ({i}); sum += q[0] * q[{k}] - q[{2 * k + 1}]; }}",
            f"{{ const int* q = {p} + ({i}); if (*q & 1) sum += q[{k}]; }}",
            f"sum += total(((const {vector}*){p})[({i}) / {width}]);",
            f"sum += ((const unsigned char*){p})[4 * ({i}) + {k % 4}];",
            f"sum += __ldg({self.pick(*GLOBAL)} + lead + ({i}));",
            f"sum += fetch({p}, {i});",
            f"sum += either({p}, {self.pointer()}, t)[{i}];",
            f"atomicAdd(j.marks + lead + ({i}), t);",
            f"{{ const int* q = {p}; for (int i = 0; i < n; ++i, q += {k}) sum += *q; }}",
        )

    def statement(self, depth=0):
        form = self.pick("access", "access", "guard", "loop") if depth < 2 else "access"
        if form == "access":
            return self.access()
        if form == "guard":
            return f"if ({self.condition()}) {{ {self.statement(depth + 1)} }}"
        name = f"c{depth}"
        self.counters.append(name)
        stop = self.pick("", f"if ({self.condition()}) break;")
        body = f"{self.statement(depth + 1)} {stop} {self.statement(depth + 1)}"
        self.counters.pop()
        return f"for (int {name} = 0; {name} < {self.pick('n', 3)}; ++{name}) {{ {body} }}"

    def kernel(self, number):
        body = "".join(f"  {self.statement()}\n" for _ in range(3))
        fills_own = "for (int i = 0; i < room; ++i) v[i] = i + t;" if "v + lead" in body else ""
        return OPENING.format(number=number, fills_own=fills_own) + body + "  out[t] = sum;\n}\n"


def program(seed, kernels):
    writer = Writer(seed)
    calls = "".join(f"  explore({n}, kernel{n});\n" for n in range(kernels))
    text = PRELUDE + "".join(map(writer.kernel, range(kernels))) + MAIN
    return f"{text}\nint main() {{\n{calls}}}\n"
