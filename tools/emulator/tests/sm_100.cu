// What sm_100 added that PyTorch and Triton use: 256-bit accesses, pairs of f32, and extremes of
// three.
#include <cmath>

#include "harness.cuh"

#if CUDART_VERSION >= 12090
namespace {

__global__ void reverse_eight_words(const u32* from, u32* to) {
  asm volatile(
      "{.reg .b32 w<8>;"
      "ld.global.L2::evict_last.v8.b32 {w0, w1, w2, w3, w4, w5, w6, w7}, [%0];"
      "st.global.v8.f32 [%1+32], {w7, w6, w5, w4, w3, w2, w1, w0};}" ::"l"(
          __cvta_generic_to_global(from)),
      "l"(__cvta_generic_to_global(to))
      : "memory");
}

// Both lanes as one comparable number, with every NaN alike.
__host__ __device__ u64 both_lanes(float2 pair) {
  const auto lane = [](float x) { return std::isnan(x) ? 1 : bits_as<u32>(x); };
  return u64{lane(pair.y)} << 32 | lane(pair.x);
}

}  // namespace

// The value that some PTX writes to %0, from the pairs %1 = (a, b), %2 = (b, c) and %3 = (c, a).
#define PTX_PAIRS(text)                                                     \
  [=] {                                                                     \
    u64 result;                                                             \
    asm("{" text "}"                                                        \
        : "=l"(result)                                                      \
        : "l"(bits_as<u64>(float2{a, b})), "l"(bits_as<u64>(float2{b, c})), \
          "l"(bits_as<u64>(float2{c, a})));                                 \
    return both_lanes(bits_as<float2>(result));                             \
  }()

TEST_CASE("a load and a store of eight words") {
  const buffer<u32> words({1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, 0, 0, 0, 0});
  reverse_eight_words<<<1, 1>>>(words.get(), words.get());
  CHECK(words.read() == std::vector<u32>{1, 2, 3, 4, 5, 6, 7, 8, 8, 7, 6, 5, 4, 3, 2, 1});
}

TEST_CASE("arithmetic on pairs of f32") {
  const auto values = edge_values<float>();
  CHECK_OVER(u64, 3, values, PTX_PAIRS("add.f32x2 %0, %1, %2;"), both_lanes({a + b, b + c}));
  CHECK_OVER(u64, 3, values, PTX_PAIRS("sub.rn.f32x2 %0, %1, %2;"), both_lanes({a - b, b - c}));
  CHECK_OVER(u64, 3, values, PTX_PAIRS("mul.f32x2 %0, %1, %2;"), both_lanes({a * b, b * c}));
  CHECK_OVER(u64, 3, values, PTX_PAIRS("fma.rn.f32x2 %0, %1, %2, %3;"),
             both_lanes({std::fma(a, b, c), std::fma(b, c, a)}));
}

// Adding zero hides the sign of a zero, which the host's fmin and fmax do not order.
TEST_CASE("the least and the greatest of three") {
  const auto values = edge_values<float>();
  CHECK_OVER(float, 3, values,
             bits_as<float>(PTX_32("min.f32 %0, %1, %2, %3;", bits_as<u32>(a), bits_as<u32>(b),
                                   bits_as<u32>(c))) +
                 0.F,
             std::fmin(a, std::fmin(b, c)) + 0.F);
  CHECK_OVER(float, 3, values,
             bits_as<float>(PTX_32("max.NaN.f32 %0, %1, %2, %3;", bits_as<u32>(a), bits_as<u32>(b),
                                   bits_as<u32>(c))) +
                 0.F,
             std::isunordered(a, b) || std::isnan(c) ? NAN : std::fmax(a, std::fmax(b, c)) + 0.F);
}
#endif
