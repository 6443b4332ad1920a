// ldmatrix, stmatrix and movmatrix: which lane gets which element, and the checks on each row.
#include "child.hpp"
#include "matrix_reference.cuh"

namespace {

constexpr int row_elements = 8;
constexpr int tile_elements = 64;
constexpr int all_elements = 4 * tile_elements;

struct lane_words {
  u32 r[4];
};

// Rows need not lie in order.
__host__ __device__ int row_position(int row) { return (row * 5 + 3) % 32; }

// For each 16-bit half of each lane's four registers, the element of memory that belongs there.
// PTX draws a register as a row-major 8 x 8 matrix that the lanes read off in pairs.
std::vector<int> element_of_each_half(bool transposed) {
  std::vector<int> elements(all_elements);
  for (int matrix = 0; matrix < 4; ++matrix) {
    int read_off = 0;
    for (int row = 0; row < 8; ++row) {
      for (int column = 0; column < 8; ++column, ++read_off) {
        const int stored_row = row_position(8 * matrix + (transposed ? column : row));
        elements[read_off / 2 * 8 + matrix * 2 + read_off % 2] =
            stored_row * row_elements + (transposed ? row : column);
      }
    }
  }
  return elements;
}

// Memory starts as 1, 2, 3, ... and the registers' halves as 1001, 1002, 1003, ...
template <class Instruction>
__global__ void run_move(u16* memory, lane_words* registers, int rows, Instruction instruction) {
  alignas(16) __shared__ u16 staged[all_elements];
  const int lane = static_cast<int>(threadIdx.x);
  for (int k = lane; k < all_elements; k += 32) staged[k] = memory[k];
  __syncwarp();
  // From sm_80 on, the address of a lane that gives no row may be anything.
  const int unused = TEST_ARCHITECTURE >= 800 ? 12345 : 0;
  u16* const row = staged + (lane < rows ? row_position(lane) * row_elements : unused);
  instruction(registers[lane], row, static_cast<u32>(__cvta_generic_to_shared(row)));
  __syncwarp();
  for (int k = lane; k < all_elements; k += 32) memory[k] = staged[k];
}

std::vector<u16> counting_from(int first) {
  return tabulate(all_elements, [=](int k) { return static_cast<u16>(first + k); });
}

template <class Instruction>
void check_move(bool loads, int matrices, bool transposed, Instruction instruction) {
  std::vector<u16> memory = counting_from(1);
  std::vector<u16> halves = counting_from(1001);
  const buffer device_memory(memory);
  const buffer device_halves(halves);
  run_move<<<1, 32>>>(device_memory.get(), reinterpret_cast<lane_words*>(device_halves.get()),
                      8 * matrices, instruction);
  const std::vector<int> elements = element_of_each_half(transposed);
  for (int k = 0; k < all_elements; ++k) {
    if (k % 8 >= 2 * matrices) continue;
    loads ? halves[k] = memory[elements[k]] : memory[elements[k]] = halves[k];
  }
  CHECK(device_memory.read() == memory);
  CHECK(device_halves.read() == halves);
}

// Lane 7 moves its row by some bytes.
__global__ void move_with_shifted_row(bool loads, int bytes, u32* out) {
  alignas(16) __shared__ u16 staged[tile_elements];
  const auto address = static_cast<u32>(__cvta_generic_to_shared(staged + threadIdx.x % 8 * 8)) +
                       (threadIdx.x == 7 ? bytes : 0);
  if (loads) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
                 : "=r"(*out)
                 : "r"(address));
  } else {
#if TEST_ARCHITECTURE >= 900
    asm volatile("stmatrix.sync.aligned.m8n8.x1.shared.b16 [%0], {%0};" ::"r"(address));
#endif
  }
}

cudaError_t status_with_shift(bool loads, int bytes) {
  return in_own_process([=] {
    move_with_shifted_row<<<1, 32>>>(loads, bytes, buffer<u32>(1).get());
    return cudaDeviceSynchronize();
  });
}

}  // namespace

// In the text, %0 to %3 are the registers, %4 is the row's generic address and %5 its shared one.
#define CHECK_MOVE(loads, matrices, transposed, text)                                  \
  do {                                                                                 \
    INFO(text);                                                                        \
    check_move(loads, matrices, transposed,                                            \
               [] __device__(lane_words & w, u16 * generic, u32 shared) {              \
                 asm volatile("{" text "}"                                             \
                              : "+r"(w.r[0]), "+r"(w.r[1]), "+r"(w.r[2]), "+r"(w.r[3]) \
                              : "l"(generic), "r"(shared)                              \
                              : "memory");                                             \
               });                                                                     \
  } while (false)
#define CHECK_LOAD(matrices, transposed, text) \
  CHECK_MOVE(true, matrices, transposed, "ldmatrix.sync.aligned.m8n8" text)
#define CHECK_STORE(matrices, transposed, text) \
  CHECK_MOVE(false, matrices, transposed, "stmatrix.sync.aligned.m8n8" text)

TEST_CASE("ldmatrix") {
  CHECK_LOAD(1, false, ".x1.shared.b16 {%0}, [%5];");
  CHECK_LOAD(2, true, ".x2.trans.shared.b16 {%0, %1}, [%5];");
  CHECK_LOAD(4, false, ".x4.b16 {%0, %1, %2, %3}, [%4];");
  CHECK_MOVE(true, 4, true,
             "sub.u32 %0, %5, 32;"
             "ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%0+32];");
}

TEST_CASE("movmatrix transposes") {
  CHECK_LOAD(1, true, ".x1.shared.b16 {%0}, [%5]; movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;");
}

#if TEST_ARCHITECTURE >= 900
TEST_CASE("stmatrix") {
  CHECK_STORE(1, true, ".x1.trans.b16 [%4], {%0};");
  CHECK_STORE(2, false, ".x2.shared::cta.b16 [%5], {%0, %1};");
  CHECK_STORE(4, true, ".x4.trans.shared.b16 [%5], {%0, %1, %2, %3};");
}
#endif

// No layout appears here: the three instructions must agree with each other.
#if TEST_ARCHITECTURE >= 900
TEST_CASE("ldmatrix, mma and stmatrix multiply two row-major matrices") {
  // A host_matrix is column-major, so each of these holds the transpose of what the kernel sees.
  const host_matrix a = random_matrix(16, 16, formats::f16, 1);
  const host_matrix b = random_matrix(8, 16, formats::f16, 2);
  const buffer device_a(packed(a.values, formats::f16));
  const buffer device_b(packed(b.values, formats::f16));
  const buffer<u32> device_d(64);
  launch(1, 32, [left = device_a.get(), right = device_b.get(), out = device_d.get()] __device__ {
    __shared__ uint4 rows_a[16][2];
    __shared__ uint4 rows_b[16];
    __shared__ uint4 rows_d[16];
    const u32 row = threadIdx.x % 16;
    const u32 half = threadIdx.x / 16;
    rows_a[row][half] = reinterpret_cast<const uint4*>(left)[2 * row + half];
    if (half == 0) rows_b[row] = reinterpret_cast<const uint4*>(right)[row];
    __syncwarp();
    asm volatile(
        "{.reg .b32 a<4>, b<2>, d<2>; mov.b32 d0, 0;"
        "ldmatrix.sync.aligned.m8n8.x4.b16 {a0, a1, a2, a3}, [%0];"
        "ldmatrix.sync.aligned.m8n8.x2.trans.b16 {b0, b1}, [%1];"
        "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16"
        " {d0, d1}, {a0, a1, a2, a3}, {b0, b1}, {d0, d0};"
        "stmatrix.sync.aligned.m8n8.x2.b16 [%2], {d0, d1};}" ::"l"(&rows_a[row][half]),
        "l"(&rows_b[row]), "l"(&rows_d[row])
        : "memory");
    __syncwarp();
    if (half == 0) reinterpret_cast<uint4*>(out)[row] = rows_d[row];
  });
  const auto expected = tabulate(16 * 8, [&](int index) {
    double sum = 0;
    for (int k = 0; k < 16; ++k) sum += a.at(k, index / 8) * b.at(index % 8, k);
    return sum;
  });
  CHECK(device_d.read() == packed(expected, formats::f16));
}
#endif

EMULATED_CASE("each row of a matrix must be aligned, and inside its array") {
  if (ran_in_child()) return;
  for (const bool loads : {true, TEST_ARCHITECTURE < 900}) {
    CHECK(status_with_shift(loads, 0) == cudaSuccess);
    CHECK(status_with_shift(loads, -8) == cudaErrorMisalignedAddress);
    CHECK(status_with_shift(loads, 16) == cudaErrorIllegalAddress);
  }
}

SCENARIO_CASE("ldmatrix reads global memory") {
  const buffer<u32> words(4);
  launch(1, 32, [p = words.get()] __device__ {
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];" : "=r"(*p) : "l"(p));
  });
}

EMULATED_CASE("a generic address of a row must be in shared memory") {
  check_stops("ldmatrix reads global memory", "is not in shared memory");
}
