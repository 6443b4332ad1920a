// CUTLASS's ordinary half-precision GEMM: tensor cores, fed by three stages of cp.async.
// Only its machine code is measured.
#include <cutlass/gemm/device/gemm.h>

namespace baseline::cutlass_gemm {

using element = cutlass::half_t;
using cutlass::gemm::GemmShape;
using cutlass::layout::ColumnMajor;
using cutlass::layout::RowMajor;

using block_tile = GemmShape<128, 128, 32>;
using warp_tile = GemmShape<64, 64, 32>;
using instruction_tile = GemmShape<16, 8, 16>;
using epilogue = cutlass::epilogue::thread::LinearCombination<element, 8, float, float>;
constexpr int stages = 3;

using gemm = cutlass::gemm::device::Gemm<
    element, RowMajor, element, ColumnMajor, element, RowMajor, float,
    cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80, block_tile, warp_tile, instruction_tile,
    epilogue, cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>, stages>;

// c[m,n] = sum_k a[m,k] b[n,k]
cutlass::Status product(const element* a, const element* b, element* c, int M, int N, int K,
                        cudaStream_t stream) {
  return gemm()({{M, N, K}, {a, K}, {b, K}, {c, N}, {c, N}, {1, 0}}, nullptr, stream);
}

}  // namespace baseline::cutlass_gemm
