"""Writes random loops from a seed, and a program that finds and replays the edges of their faults.

Each memory has one statement of a kernel, on a line of its own, and each case is short of one
memory. So a single thread has one first fault, however its checks are grouped.
"""

import random
from string import Template

PRELUDE = """\
#include <sys/wait.h>
#include <unistd.h>
#include <cstdio>
#include <cstdlib>
#include <cuda/std/array>
constexpr int room = 1024, rows = 256;
struct leads { int a, b, marks, staged, tile; };
using kernel_type = void(const int*, const int*, int*, int*, leads, int, int, int, unsigned);
__device__ int total(int4 v) { return v.x + v.y + v.z + v.w; }
"""

KERNEL = Template("""
__global__ void kernel$number(const int* __restrict__ a, const int* __restrict__ b, int* marks,
                              int* out, leads lead, int dynamic, int n, int stride, unsigned jump) {
  extern __shared__ __align__(16) int staged[];
  __shared__ int tile[rows][3];
  const int t = threadIdx.x, id = blockIdx.x * blockDim.x + t;
$fills
  __syncthreads();
  int sum = 0, stage = 0, ring = t;
$body
  out[id] = sum;
}
""")

FILLS = {
    "staged": "  for (int i = t; i < dynamic; i += blockDim.x) staged[i] = i;",
    "tile": "  for (int i = t; i < rows; i += blockDim.x)"
    " tile[i][0] = tile[i][1] = tile[i][2] = i;",
}

# With no arguments it finds the cases. Otherwise those are the numbers of the cases to run.
MAIN = """
enum { number, threads, n, stride, jump, first_size, first_lead = first_size + 4, fields = 14 };
using launch = cuda::std::array<int, fields>;

bool passes(const launch& c, bool prints) {
  int outcome = 0;
  if (fork() != 0) return wait(&outcome), outcome == 0;  // A fault ends a process's use of CUDA.
  alarm(60);  // A loop that never ends then fails its case.
  const int blocks = c[threads] == 1 ? 1 : 2, *size = &c[first_size], *lead = &c[first_lead];
  int *p[4], host[2 * room];
  for (int m = 0; m < 4; ++m) {
    const int length = m < 3 ? size[m] : blocks * c[threads];
    for (int i = 0; i < length; ++i) host[i] = m < 2 ? (i * 7 + m) % 23 : 0;
    cudaMalloc(&p[m], length * sizeof(int));  // The emulator leaves megabytes between these.
    cudaMemcpy(p[m], host, length * sizeof(int), cudaMemcpyHostToDevice);
  }
  kernels[c[number]]<<<blocks, c[threads], size[3] * sizeof(int)>>>(
      p[0], p[1], p[2], p[3], {lead[0], lead[1], lead[2], lead[3], lead[4]}, size[3], c[n],
      c[stride], c[jump]);
  const cudaError_t status = cudaDeviceSynchronize();
  unsigned hash = 0;
  for (int m = 2; status == cudaSuccess && m < 4; ++m) {
    const int length = m < 3 ? size[m] : blocks * c[threads];
    cudaMemcpy(host, p[m], length * sizeof(int), cudaMemcpyDeviceToHost);
    for (int i = 0; i < length; ++i) hash = hash * 31 + host[i];
  }
  for (int i = 0; prints && i < fields; ++i) std::printf("%d ", c[i]);
  if (prints) std::printf(": %d %u %s\\n", getpid(), hash, cudaGetErrorName(status));
  std::exit(status != cudaSuccess);
}

// Prints a case that fails by far, and then the two on either side of the edge.
void find_edge(launch c, int field, int bad, int unit) {
  int good = c[field];
  c[field] = bad;
  if (passes(c, true)) return;
  while (abs(good - bad) > unit) {
    c[field] = (good + bad) / 2 & -unit;
    (passes(c, false) ? good : bad) = c[field];
  }
  for (const int side : {good, bad}) c[field] = side, passes(c, true);
}

void explore(launch c, unsigned memories) {
  if (!passes(c, true)) return;
  for (int m = 0; m < 5; ++m) {
    if ((memories >> m & 1) == 0) continue;
    const int unit = m == 1 ? 4 : 1;  // b is read in vectors.
    m < 4 ? find_edge(c, first_size + m, 1, 1) : find_edge(c, first_lead + m, rows, 1);
    find_edge(c, first_lead + m, m < 4 ? -room : -rows, unit);
  }
  ++c[first_lead + 1];
  if (memories & 2) passes(c, true);
}

int main(int count, char** words) {
  for (const auto& [c, memories] : starts) if (count == 1) explore(c, memories);
  for (int first = 1; first < count; first += fields) {
    launch c;
    for (int i = 0; i < fields; ++i) c[i] = std::atoi(words[first + i]);
    passes(c, true);
  }
}
"""

MEMORIES = ("a", "b", "marks", "staged", "tile")

# Each gives `c`, which is from -3 to about 100. Only the first have the same passes in all threads.
UNIFORM_LOOPS = {
    "counts up": "for (int c = 0; c < n; ++c) {",
    "has a wide counter": "for (size_t k = 0; k < n; k += 2) { const int c = k;",
    "has a wide bound": "for (int c = 1; c <= (long)n * stride; c += 3) {",
    "stops at equality": "for (int c = 0; c != 2 * n; c += 2) {",
    "counts down": "for (int c = n - 1; c >= 0; --c) {",
    "counts down by a variable": "for (int c = 2 * n; c > 0; c -= stride) {",
    "counts down until it wraps": "for (unsigned k = n - 1; k < n; --k) { const int c = k;",
    "wraps on its way": "for (unsigned k = -3u; k != n - 3u; ++k) { const int c = k;",
    "wraps past its bound": "for (unsigned k = 0, c = 0; k < -2u && c < n; k += jump, ++c) {",
    "has a narrow counter": "for (unsigned char k = 250; k != (250 + n) % 256; ++k) {"
    " const int c = k / 4;",
    "has constant passes": "for (int c = 0; c < 12; ++c) {",
    "tests in its middle": "for (int c = 0;; ++c) { sum += c; if (c >= n) break;",
}
LOOPS = {
    **UNIFORM_LOOPS,
    "strides by a block": "for (int c = t; c < 2 * n; c += blockDim.x) {",
    "strides by the grid": "for (int c = id; c < 2 * n; c += blockDim.x * gridDim.x) {",
    "is triangular": "for (int c = t / 2; c < n; ++c) {",
    "exits early on data": "for (int c = 0; c < n; ++c) { if (sum % 29 == 7) break;",
    "exits early on its counter": "for (int c = 0; c < 2 * n; ++c) { if (c * c > 9 * t + n) break;",
    "is one guarded pass": "if (const int c = id; c < n) {",
    "is one pass of a few threads": "if (const int c = t - 3; c >= 0 && c + id <= n) {",
    "is one pass": "{ const int c = id;",
}
BARRIERS = ("__syncthreads();", "__syncwarp();")
RING = "if (++stage == 3) stage = 0, ring -= 8; else ring += 4;"


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def pick(self, *options):
        return self.rng.choice(options)

    def arithmetic(self, depth):
        """Of the kinds that the host has to find the range of."""
        if depth == 0:
            return self.pick("t", "id", "c", "c", "n", "stride", "(t - 9)", "(n - c)")
        x, y, k = self.arithmetic(depth - 1), self.arithmetic(depth - 1), self.rng.randrange(2, 6)
        return self.pick(
            *(f"({x} {sign} {y})" for sign in "+-&|^"),
            *(f"({x} {sign} {k})" for sign in ("*", "/", "%", ">>")),
            *(f"(int)((unsigned){x} {sign} {k})" for sign in ("%", ">> 27 >>")),
            f"({x} / stride + {y} % stride)",
            f"min({x}, {y})",
            f"(int)min((unsigned){x}, {9 * k}u)",
            f"abs({x})",
            f"({x} < {y} ? {x} : -{k})",
            f"(signed char)({x} * {k})",
        )

    def index(self, *, is_small):
        small = ("c", "c + t", "n - c", "t - c", "ring + stage", "(c & 3) * 8 + t", "min(c, n - 2)")
        large = (
            "c * stride + t",
            "t - c * stride",
            "id + (long)c * stride",
            "t * stride + 2 * c",
            "(int)(c * jump) + t",  # With a jump of 2^30, every fourth pass is in bounds.
            "c / 3 + (t ^ 5)",
            "sum % 19 + c",
        )
        if self.rng.random() < 0.3:
            return self.arithmetic(1 if is_small else 2)
        return self.pick(*small) if is_small else self.pick(*small, *large, *large)

    def access(self, memory):
        i = f"lead.{memory} + ({self.index(is_small=memory in ('staged', 'tile'))})"
        inner = self.pick(5, "stride", "c % 6")
        forms = {
            "a": (
                f"sum += a[{i}];",
                f"sum += (a + lead.a)[{self.index(is_small=False)}];",
                f"{{ const int* p = a + {i}; sum += p[0] * p[3] - p[-2]; }}",
                f"for (int j = 0; j < {inner}; ++j) sum += a[{i} + 2 * j];",
                f'_Pragma("unroll 1") for (int j = 0; j < 9; ++j) sum += a[{i} - j];',
            ),
            "b": (
                f"sum += total(((const int4*)(b + lead.b))[({self.index(is_small=True)})]);",
                "sum += total(*(const int4*)(b + lead.b + 4 * c * stride));",
                f"sum += b[{i}];",
            ),
            "marks": (f"atomicAdd(marks + {i}, t + 1);",),
            "staged": (f"sum += staged[{i}];",),
            "tile": (f"sum += tile[{i}][t % 3];", f"sum += tile[{i}][stage];"),
        }
        masks = ("c + 2 < n", "c > 1", "t < n", "c + t < n", "t % 4 == 1", "c % 4 == 0", "sum & 1")
        return self.pick("", "", f"if ({self.pick(*masks)}) ") + self.pick(*forms[memory])

    def kernel(self, number):
        """Returns its text, and the memories that it uses."""
        shape = list(LOOPS)[number % len(LOOPS)]
        used = self.rng.sample(MEMORIES, self.pick(1, 2, 3))
        lines = [self.pick("", "", "#pragma unroll 1"), f"{LOOPS[shape]}  // It {shape}."]
        if not LOOPS[shape].startswith("for"):
            lines[0] = ""
        lines += [*map(self.access, used), RING]
        if shape in UNIFORM_LOOPS and (number // len(LOOPS) + number) % 2:
            lines.append(self.pick(*BARRIERS))
        lines.append("}")
        if self.rng.random() < 0.2:
            lines = ["for (int again = 0; again < stride + 3; ++again) {", *lines, "}"]
        fills = "\n".join(FILLS[each] for each in used if each in FILLS)
        return KERNEL.substitute(number=number, fills=fills, body="\n".join(lines)), used

    def starts(self, number, used):
        """Launches with room enough, unless they jump. A jump makes 32-bit values wrap."""
        memories = sum(1 << MEMORIES.index(each) for each in used)
        n, stride = self.rng.randrange(5, 41), self.pick(1, 2, 3)
        for threads, passes, jump, explored in (
            (32, self.pick(n, 32), 1, memories),
            (1, n, 2, memories),
            (32, 0, 1, 0),
            (1, self.pick(5, 9, 13), 1 << 30, 0),
        ):
            fields = [number, threads, passes, stride, jump, *["2 * room"] * 4, *["room"] * 4, 100]
            yield f"{{{{{', '.join(map(str, fields))}}}, {explored}}}"


def program(seed, count):
    writer = Writer(seed)
    kernels = [writer.kernel(number) for number in range(count)]
    starts = [each for n, (_, used) in enumerate(kernels) for each in writer.starts(n, used)]
    names = ", ".join(f"kernel{number}" for number in range(count))
    start = "struct { cuda::std::array<int, 14> c; unsigned memories; }"
    tables = f"kernel_type* const kernels[]{{{names}}};\n{start} starts[]{{{', '.join(starts)}}};\n"
    return PRELUDE + "".join(text for text, _ in kernels) + tables + MAIN
