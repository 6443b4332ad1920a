// The 256-bit loads and stores of sm_100 and later, which PyTorch's vectorised kernels use.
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

}  // namespace

TEST_CASE("a load and a store of eight words") {
  const buffer<u32> words({1, 2, 3, 4, 5, 6, 7, 8, 0, 0, 0, 0, 0, 0, 0, 0});
  reverse_eight_words<<<1, 1>>>(words.get(), words.get());
  CHECK(words.read() == std::vector<u32>{1, 2, 3, 4, 5, 6, 7, 8, 8, 7, 6, 5, 4, 3, 2, 1});
}
#endif
