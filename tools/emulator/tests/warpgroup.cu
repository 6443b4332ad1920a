// wgmma, against a plain product. It needs sm_90a. The host lays out shared memory from the
// "canonical layouts" of the PTX ISA, and the registers from CuTe's thread-value layouts.
#include "child.hpp"
#include "matrix_reference.cuh"

namespace {

constexpr int threads = 128;
constexpr int n = 16;
constexpr int sums_of_thread = 64 * n / threads;
constexpr int image_bytes = 8192;  // Of one factor in shared memory.

// How a factor lies in shared memory. The swizzle's width is 16 bytes << swizzle_bits.
struct shared_layout {
  int swizzle_bits;
  bool transposed;

  static constexpr int leading_bytes = 2048;
  int stride_bytes() const { return 128 << swizzle_bits; }

  // All of the descriptor but the address.
  u64 descriptor() const {
    const u64 mode = (4 - swizzle_bits) % 4;
    return mode << 62 | static_cast<u64>(stride_bytes() / 16) << 32 | u64{leading_bytes / 16} << 16;
  }

  // The ISA's table, in elements. The digits count through a column, and then along a row.
  std::vector<layout_digit> digits(int rows, int element_bytes) const {
    const int t = 16 / element_bytes;
    const int pieces = 1 << swizzle_bits;
    const int lbo = leading_bytes / element_bytes;
    const int sbo = stride_bytes() / element_bytes;
    if (!transposed) return {{8, pieces * t}, {rows / 8, sbo}, {t, 1}, {2, pieces == 1 ? lbo : t}};
    if (pieces == 1) return {{t, 1}, {rows / t, sbo}, {8, t}, {2, lbo}};
    const int used = std::min(pieces, rows / t);
    return {{t, 1}, {used, t}, {rows / t / used, lbo}, {8, pieces * t}, {2, sbo}};
  }

  std::vector<u8> image(const host_matrix& matrix, const element_format& format) const {
    const int bytes = format.bits / 8;
    const std::vector<layout_digit> layout = digits(matrix.rows, bytes);
    std::vector<u8> memory(image_bytes, 0xFF);
    for (int k = 0; k < matrix.rows * matrix.columns; ++k) {
      int offset = index_of(k, layout) * bytes;
      for (int bit = 0; bit < swizzle_bits; ++bit) offset ^= (offset >> (7 + bit) & 1) << (4 + bit);
      const u64 bits = format.encode(matrix.values[k]);
      std::memcpy(&memory.at(offset), &bits, bytes);
    }
    return memory;
  }
};

struct warpgroup_operands {
  u64 a_descriptor;
  u64 b_descriptor;
  u32 a[4];
  u32 sums[sums_of_thread];
};

struct warpgroup_input {
  const u8* images;  // Of A and then of B.
  u64 a_descriptor;
  u64 b_descriptor;
  const u32* a;
  u32* sums;
  u32 sum_registers;
};

// Two warpgroups compute the same product, and the second gives the result.
template <class Instruction>
__global__ void run_wgmma(warpgroup_input in, Instruction instruction) {
  alignas(1024) extern __shared__ uint4 staged[];
  for (u32 k = threadIdx.x; k < 2 * image_bytes / 16; k += blockDim.x) {
    staged[k] = reinterpret_cast<const uint4*>(in.images)[k];
  }
  const u64 start = (__cvta_generic_to_shared(staged) & 0x3FFFF) / 16;
  warpgroup_operands r{in.a_descriptor + start, in.b_descriptor + start + image_bytes / 16, {}, {}};
  const u32 thread = threadIdx.x % threads;
  for (u32 k = 0; k < 4; ++k) r.a[k] = in.a[4 * thread + k];
  u32* const sums = in.sums + thread * in.sum_registers;
  for (u32 k = 0; k < in.sum_registers; ++k) r.sums[k] = sums[k];
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  instruction(r);
  if (threadIdx.x < threads) return;
  for (u32 k = 0; k < in.sum_registers; ++k) sums[k] = r.sums[k];
}

// The sums become sum_scale * sums + product_scale * a * b.
struct wgmma_case {
  element_format sum_format;
  element_format a_format;
  element_format b_format;
  shared_layout a_layout;
  shared_layout b_layout;
  int sum_scale = 1;
  int product_scale = 1;
  u64 b_descriptor_change = 0;

  // Returns the sums that the device found, and those that were expected.
  template <class Instruction>
  std::pair<std::vector<u32>, std::vector<u32>> run(Instruction instruction) const {
    const int k = 256 / a_format.bits;
    const int run = k / 8;
    const thread_value_layout a_registers{{{4, 64 * run}, {8, 1}, {4, 16}},
                                          {{run, 64}, {2, 8}, {2, 256 * run}}};
    const thread_value_layout sum_registers{{{4, 128}, {8, 1}, {4, 16}},
                                            {{2, 64}, {2, 8}, {n / 8, 512}}};
    host_matrix a = random_matrix(64, k, a_format, 1);
    const host_matrix b = random_matrix(n, k, b_format, 2);
    host_matrix c = random_matrix(64, n, sum_format, 3);

    std::vector<u8> images = a_layout.image(a, a_format);
    for (const u8 byte : b_layout.image(b, b_format)) images.push_back(byte);
    const buffer device_images(images);
    const buffer device_a(packed(dealt_out(a, a_registers), a_format));
    const buffer sums(packed(dealt_out(c, sum_registers), sum_format));
    const warpgroup_input input{device_images.get(),
                                a_layout.descriptor(),
                                b_layout.descriptor() + b_descriptor_change,
                                device_a.get(),
                                sums.get(),
                                static_cast<u32>(sums_of_thread * sum_format.bits / 32)};
    run_wgmma<<<1, 2 * threads, 2 * image_bytes>>>(input, instruction);
    if (cudaDeviceSynchronize() != cudaSuccess) return {};

    for (double& value : a.values) value *= product_scale;
    for (double& value : c.values) value = sum_scale == 0 ? 0 : value;
    return {sums.read(), packed(dealt_out(plus_product(c, a, b), sum_registers), sum_format)};
  }

  template <class Instruction>
  void check(Instruction instruction, int line = __builtin_LINE()) const {
    CAPTURE(line);
    const auto [found, expected] = run(instruction);
    REQUIRE(!found.empty());
    CHECK(found == expected);
  }
};

}  // namespace

#define HALF_SUMS " {%0, %1, %2, %3}, "
#define SUMS " {%0, %1, %2, %3, %4, %5, %6, %7}, "
#define A_IN_MEMORY "%8, %9, "
#define A_IN_REGISTERS "{%10, %11, %12, %13}, %9, "

#define WGMMA(text)                                                                    \
  [] __device__(warpgroup_operands& r) {                                               \
    asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned" text         \
                 "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" \
                 : "+r"(r.sums[0]), "+r"(r.sums[1]), "+r"(r.sums[2]), "+r"(r.sums[3]), \
                   "+r"(r.sums[4]), "+r"(r.sums[5]), "+r"(r.sums[6]), "+r"(r.sums[7])  \
                 : "l"(r.a_descriptor), "l"(r.b_descriptor), "r"(r.a[0]), "r"(r.a[1]), \
                   "r"(r.a[2]), "r"(r.a[3])                                            \
                 : "memory");                                                          \
  }

namespace {

wgmma_case half_case(shared_layout a, shared_layout b) {
  return {formats::f32, formats::f16, formats::f16, a, b};
}

cudaError_t status_with_descriptor_change(u64 change) {
  wgmma_case changed = half_case({}, {});
  changed.b_descriptor_change = change;
  changed.run(WGMMA(".m64n16k16.f32.f16.f16" SUMS A_IN_MEMORY "1, 1, 1, 0, 0"));
  return cudaDeviceSynchronize();
}

}  // namespace

TEST_CASE("wgmma with each swizzle, plain and transposed") {
  for (int bits = 0; bits < 4; ++bits) {
    CAPTURE(bits);
    half_case({bits, false}, {3 - bits, true})
        .check(WGMMA(".m64n16k16.f32.f16.f16" SUMS A_IN_MEMORY "1, 1, 1, 0, 1"));
    half_case({bits, true}, {bits, false})
        .check(WGMMA(".m64n16k16.f32.f16.f16" SUMS A_IN_MEMORY "1, -1, -1, 1, 0"));
  }
}

TEST_CASE("wgmma of each type, with its scales and with A in registers") {
  const shared_layout plain{0, false};
  const shared_layout swizzled{3, false};
  wgmma_case{formats::f16, formats::f16, formats::f16, plain, swizzled, 0}.check(
      WGMMA(".m64n16k16.f16.f16.f16" HALF_SUMS A_IN_REGISTERS "0, 1, 1, 0"));
  wgmma_case{formats::f32, formats::bf16, formats::bf16, plain, {2, true}, 1, -1}.check(
      WGMMA(".m64n16k16.f32.bf16.bf16" SUMS A_IN_REGISTERS "1, -1, 1, 1"));
  wgmma_case{formats::f32, formats::tf32, formats::tf32, plain, swizzled, 1, -1}.check(
      WGMMA(".m64n16k8.f32.tf32.tf32" SUMS A_IN_REGISTERS "1, 1, -1"));
  wgmma_case{formats::f32, formats::e4m3, formats::e5m2, swizzled, plain}.check(
      WGMMA(".m64n16k32.f32.e4m3.e5m2" SUMS A_IN_MEMORY "1, 1, 1"));
  wgmma_case{formats::s32, formats::s8, formats::u8, plain, swizzled}.check(
      WGMMA(".m64n16k32.s32.s8.u8.satfinite" SUMS A_IN_REGISTERS "1"));
}

EMULATED_CASE("a described matrix must lie inside its array") {
  if (ran_in_child()) return;
  const auto status_with_shift = [](u64 bytes) {
    return in_own_process([=] { return status_with_descriptor_change(bytes / 16); });
  };
  constexpr int spare_bytes = image_bytes - shared_layout::leading_bytes - n * 16;
  CHECK(status_with_shift(spare_bytes) == cudaSuccess);
  CHECK(status_with_shift(spare_bytes + 16) == cudaErrorIllegalAddress);
  CHECK(status_with_shift(image_bytes) == cudaErrorIllegalAddress);
}

SCENARIO_CASE("a descriptor has a base offset") { status_with_descriptor_change(1ULL << 49); }

SCENARIO_CASE("a descriptor fits two arrays") {
  const buffer<u32> out(1);
  launch(1, threads, [sum = out.get()] __device__ {
    alignas(128) __shared__ u8 first[256];
    alignas(128) __shared__ u8 second[256];
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%0, %1}, %2, %3, 0, 1, 1, 0, 0;"
        : "+r"(sum[0]), "+r"(sum[0])
        : "l"((__cvta_generic_to_shared(first) & 0x3FFFF) / 16),
          "l"((__cvta_generic_to_shared(second) & 0x3FFFF) / 16));
  });
}

EMULATED_CASE("a descriptor that the emulator cannot follow stops the run") {
  check_stops("a descriptor has a base offset", "unsupported base offset");
  check_stops("a descriptor fits two arrays", "fits more than one shared array");
}
