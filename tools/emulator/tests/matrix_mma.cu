// mma.sync in each shape and type, against a plain product. Which lane holds which element is
// written as CuTe writes it, in thread-value layouts.
#include "child.hpp"
#include "matrix_reference.cuh"

namespace {

struct mma_layout {
  int m, n, k;
  thread_value_layout a;  // Of an m x k matrix.
  thread_value_layout b;  // Of an n x k matrix.
};

const thread_value_layout rows8_by_4{{{4, 8}, {8, 1}}, {}};
const thread_value_layout rows8_by_8{{{4, 16}, {8, 1}}, {{2, 8}}};
const thread_value_layout rows8_by_16{{{4, 32}, {8, 1}}, {{4, 8}}};
const thread_value_layout rows8_by_32{{{4, 64}, {8, 1}}, {{8, 8}}};
const thread_value_layout rows16_by_8{{{4, 32}, {8, 1}}, {{2, 16}, {2, 8}}};

// Named for the shape and for the bits of a factor, where 64 is as 32.
const mma_layout m8n8k4_32{8, 8, 4, rows8_by_4, rows8_by_4};
const mma_layout m16n8k4_32{16, 8, 4, {{{4, 16}, {8, 1}}, {{2, 8}}}, rows8_by_4};
const mma_layout m16n8k8_32{
    16, 8, 8, {{{4, 16}, {8, 1}}, {{2, 8}, {2, 64}}}, {{{4, 8}, {8, 1}}, {{2, 32}}}};
const mma_layout m16n8k16_32{
    16, 8, 16, {{{4, 16}, {8, 1}}, {{2, 8}, {4, 64}}}, {{{4, 8}, {8, 1}}, {{4, 32}}}};
const mma_layout m16n8k8_16{16, 8, 8, rows16_by_8, rows8_by_8};
const mma_layout m16n8k16_16{16,
                             8,
                             16,
                             {{{4, 32}, {8, 1}}, {{2, 16}, {2, 8}, {2, 128}}},
                             {{{4, 16}, {8, 1}}, {{2, 8}, {2, 64}}}};
const mma_layout m8n8k16_8{8, 8, 16, rows8_by_16, rows8_by_16};
const mma_layout m16n8k16_8{16, 8, 16, {{{4, 64}, {8, 1}}, {{4, 16}, {2, 8}}}, rows8_by_16};
const mma_layout m16n8k32_8{16,
                            8,
                            32,
                            {{{4, 64}, {8, 1}}, {{4, 16}, {2, 8}, {2, 256}}},
                            {{{4, 32}, {8, 1}}, {{4, 8}, {2, 128}}}};
const mma_layout m8n8k32_4{8, 8, 32, rows8_by_32, rows8_by_32};
const mma_layout m16n8k32_4{16, 8, 32, {{{4, 128}, {8, 1}}, {{8, 16}, {2, 8}}}, rows8_by_32};
const mma_layout m16n8k64_4{16,
                            8,
                            64,
                            {{{4, 128}, {8, 1}}, {{8, 16}, {2, 8}, {2, 512}}},
                            {{{4, 64}, {8, 1}}, {{8, 8}, {2, 256}}}};

// One lane's registers, of which an instruction uses the first few.
template <class Word>
struct lane_registers {
  Word a[8];
  Word b[4];
  Word sums[4];
};

// Where each fragment is in device memory, and how many bytes of it each lane holds.
struct lane_share {
  u32* words;
  std::size_t bytes;

  __device__ u32* own() const { return words + threadIdx.x * bytes / 4; }
};

template <class Word, class Instruction>
__global__ void run_mma(lane_share a, lane_share b, lane_share sums, Instruction instruction) {
  lane_registers<Word> r{};
  memcpy(r.a, a.own(), a.bytes);
  memcpy(r.b, b.own(), b.bytes);
  memcpy(r.sums, sums.own(), sums.bytes);
  instruction(r);
  memcpy(sums.own(), r.sums, sums.bytes);
}

// What an integer sum does when it leaves the range of an s32. Only `none` keeps the sums small.
enum class overflow : u8 { none, wraps, saturates };

// The operands of one product, and its expected result.
class mma_case {
 public:
  mma_case(const mma_layout& layout, const element_format& a_format, const element_format& b_format,
           const element_format& sum_format, overflow rule) {
    const host_matrix a = random_matrix(layout.m, layout.k, a_format, 1);
    const host_matrix b = random_matrix(layout.n, layout.k, b_format, 2);
    host_matrix c = random_matrix(layout.m, layout.n, sum_format, 3);
    if (rule != overflow::none) {
      for (double& value : c.values) value = value < 0 ? INT32_MIN : INT32_MAX;
    }
    host_matrix d = plus_product(c, a, b);
    if (rule == overflow::saturates) {
      for (double& value : d.values) value = std::clamp<double>(value, INT32_MIN, INT32_MAX);
    }
    const thread_value_layout& sum_layout = layout.m == 8 ? rows8_by_8 : rows16_by_8;
    a_ = packed(dealt_out(a, layout.a), a_format);
    b_ = packed(dealt_out(b, layout.b), b_format);
    c_ = packed(dealt_out(c, sum_layout), sum_format);
    d_ = packed(dealt_out(d, sum_layout), sum_format);
  }

  template <class Word, class Instruction>
  void check(Instruction instruction) const {
    const buffer a(a_);
    const buffer b(b_);
    const buffer sums(c_);
    run_mma<Word><<<1, 32>>>(share(a, a_), share(b, b_), share(sums, c_), instruction);
    CHECK(sums.read() == d_);
  }

 private:
  static lane_share share(const buffer<u32>& device, const std::vector<u32>& host) {
    return {device.get(), host.size() * sizeof(u32) / 32};
  }

  std::vector<u32> a_, b_, c_, d_;
};

}  // namespace

#define SUMS_2 "{%0, %1}"
#define SUMS_4 "{%0, %1, %2, %3}"
#define FACTORS_1_1 "{%4}, {%12}"
#define FACTORS_2_1 "{%4, %5}, {%12}"
#define FACTORS_4_2 "{%4, %5, %6, %7}, {%12, %13}"
#define FACTORS_8_4 "{%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}"

#define CHECK_MMA_WITH(Word, constraint, rule, modifier, shape, bits, sum, a_type, b_type,       \
                       sum_registers, factor_registers)                                          \
  do {                                                                                           \
    INFO(#shape modifier " " #sum " += " #a_type " * " #b_type);                                 \
    mma_case(shape##_##bits, formats::a_type, formats::b_type, formats::sum, overflow::rule)     \
        .check<Word>([] __device__(lane_registers<Word> & r) {                                   \
          asm volatile(                                                                          \
              "mma.sync.aligned." #shape ".row.col" modifier "." #sum "." #a_type "." #b_type    \
              "." #sum " " sum_registers ", " factor_registers ", " sum_registers ";"            \
              : "+" constraint(r.sums[0]), "+" constraint(r.sums[1]), "+" constraint(r.sums[2]), \
                "+" constraint(r.sums[3])                                                        \
              : constraint(r.a[0]), constraint(r.a[1]), constraint(r.a[2]), constraint(r.a[3]),  \
                constraint(r.a[4]), constraint(r.a[5]), constraint(r.a[6]), constraint(r.a[7]),  \
                constraint(r.b[0]), constraint(r.b[1]), constraint(r.b[2]), constraint(r.b[3])); \
        });                                                                                      \
  } while (false)
#define CHECK_MMA(...) CHECK_MMA_WITH(u32, "r", none, "", __VA_ARGS__)
#define CHECK_WRAPPING_MMA(...) CHECK_MMA_WITH(u32, "r", wraps, "", __VA_ARGS__)
#define CHECK_SATURATING_MMA(...) CHECK_MMA_WITH(u32, "r", saturates, ".satfinite", __VA_ARGS__)
#define CHECK_DOUBLE_MMA(shape, ...) \
  CHECK_MMA_WITH(double, "d", none, "", shape, 32, f64, f64, f64, __VA_ARGS__)

TEST_CASE("mma of sm_75") {
  CHECK_MMA(m16n8k8, 16, f16, f16, f16, SUMS_2, FACTORS_2_1);
  CHECK_MMA(m16n8k8, 16, f32, f16, f16, SUMS_4, FACTORS_2_1);
  CHECK_MMA(m8n8k16, 8, s32, s8, u8, SUMS_2, FACTORS_1_1);
  CHECK_MMA(m8n8k32, 4, s32, s4, u4, SUMS_2, FACTORS_1_1);
  CHECK_WRAPPING_MMA(m8n8k16, 8, s32, s8, s8, SUMS_2, FACTORS_1_1);
  CHECK_SATURATING_MMA(m8n8k16, 8, s32, s8, s8, SUMS_2, FACTORS_1_1);
}

#if TEST_ARCHITECTURE >= 800
TEST_CASE("mma of sm_80") {
  CHECK_MMA(m16n8k16, 16, f16, f16, f16, SUMS_2, FACTORS_4_2);
  CHECK_MMA(m16n8k16, 16, f32, f16, f16, SUMS_4, FACTORS_4_2);
  CHECK_MMA(m16n8k8, 16, f32, bf16, bf16, SUMS_4, FACTORS_2_1);
  CHECK_MMA(m16n8k16, 16, f32, bf16, bf16, SUMS_4, FACTORS_4_2);
  CHECK_MMA(m16n8k4, 32, f32, tf32, tf32, SUMS_4, FACTORS_2_1);
  CHECK_MMA(m16n8k8, 32, f32, tf32, tf32, SUMS_4, FACTORS_4_2);
  CHECK_DOUBLE_MMA(m8n8k4, SUMS_2, FACTORS_1_1);
  CHECK_MMA(m16n8k16, 8, s32, u8, s8, SUMS_4, FACTORS_2_1);
  CHECK_MMA(m16n8k32, 8, s32, s8, s8, SUMS_4, FACTORS_4_2);
  CHECK_SATURATING_MMA(m16n8k32, 8, s32, u8, u8, SUMS_4, FACTORS_4_2);
  CHECK_MMA(m16n8k32, 4, s32, u4, s4, SUMS_4, FACTORS_2_1);
  CHECK_MMA(m16n8k64, 4, s32, s4, s4, SUMS_4, FACTORS_4_2);
}
#endif

#if TEST_ARCHITECTURE >= 900 && CUDART_VERSION >= 12080
TEST_CASE("mma of sm_89 and sm_90") {
  CHECK_MMA(m16n8k32, 8, f32, e4m3, e4m3, SUMS_4, FACTORS_4_2);
  CHECK_MMA(m16n8k32, 8, f32, e5m2, e4m3, SUMS_4, FACTORS_4_2);
  CHECK_MMA(m16n8k16, 8, f16, e4m3, e5m2, SUMS_2, FACTORS_2_1);
  CHECK_DOUBLE_MMA(m16n8k4, SUMS_4, FACTORS_2_1);
  CHECK_DOUBLE_MMA(m16n8k8, SUMS_4, FACTORS_4_2);
  CHECK_DOUBLE_MMA(m16n8k16, SUMS_4, FACTORS_8_4);
}
#endif

SCENARIO_CASE("half a warp reaches an mma") {
  const buffer<u32> sums(2);
  launch(1, 16, [out = sums.get()] __device__ {
    asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%0}, {%1}, {%0, %1};"
                 : "+r"(out[0]), "+r"(out[1]));
  });
}

EMULATED_CASE("an mma needs a whole warp") {
  check_stops("half a warp reaches an mma", "a matrix instruction needs all 32 lanes of a warp");
}
