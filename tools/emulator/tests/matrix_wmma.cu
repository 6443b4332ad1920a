// wmma with f16 factors and f32 sums, in every layout, and its alignment rules.
#include <mma.h>

#include "child.hpp"
#include "harness.cuh"

namespace {

namespace wmma = nvcuda::wmma;

constexpr int stride = 24;
constexpr int elements = 16 * stride;

// d = 2 (a b + c), with a staged through shared memory and c stored column-major.
template <class LayoutA, class LayoutB>
__global__ void multiply(const __half* a, const __half* b, const float* c, float* d, int b_stride) {
  alignas(32) __shared__ __half staged[elements];
  for (u32 k = threadIdx.x; k < elements; k += 32) staged[k] = a[k];
  __syncwarp();
  wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, LayoutA> left;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, LayoutB> right;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum{};
  wmma::load_matrix_sync(left, staged, stride);
  wmma::load_matrix_sync(right, b, b_stride);
  wmma::load_matrix_sync(sum, c, stride, wmma::mem_col_major);
  wmma::mma_sync(sum, left, right, sum);
  for (float& element : sum.x) element *= 2;
  wmma::store_matrix_sync(d, sum, 16, wmma::mem_row_major);
}

template <class Layout, class T>
float at(const std::vector<T>& matrix, int row, int column) {
  return matrix[std::is_same_v<Layout, wmma::row_major> ? row * stride + column
                                                        : column * stride + row];
}

template <class T>
std::vector<T> small_numbers(int seed) {
  return tabulate(elements, [=](int k) { return T(static_cast<float>(k * seed % 17 - 8) / 4); });
}

template <class LayoutA, class LayoutB>
void check_product() {
  const auto a = small_numbers<__half>(3);
  const auto b = small_numbers<__half>(5);
  const auto c = small_numbers<float>(7);
  const buffer<float> d(256);
  multiply<LayoutA, LayoutB>
      <<<1, 32>>>(buffer(a).get(), buffer(b).get(), buffer(c).get(), d.get(), stride);
  const auto expected = tabulate(256, [&](int k) {
    float sum = at<wmma::col_major>(c, k / 16, k % 16);
    for (int n = 0; n < 16; ++n) sum += at<LayoutA>(a, k / 16, n) * at<LayoutB>(b, n, k % 16);
    return 2 * sum;
  });
  CHECK(d.read() == expected);
}

cudaError_t status_with(int b_offset, int b_stride) {
  return in_own_process([=] {
    const buffer<__half> factors(elements);
    const buffer<float> sums(elements);
    multiply<wmma::row_major, wmma::row_major>
        <<<1, 32>>>(factors.get(), factors.get() + b_offset, sums.get(), sums.get(), b_stride);
    return cudaDeviceSynchronize();
  });
}

}  // namespace

TEST_CASE("a matrix product in each pair of layouts") {
  check_product<wmma::row_major, wmma::row_major>();
  check_product<wmma::row_major, wmma::col_major>();
  check_product<wmma::col_major, wmma::row_major>();
  check_product<wmma::col_major, wmma::col_major>();
}

EMULATED_CASE("a matrix must be aligned, and inside its allocation") {
  if (ran_in_child()) return;
  CHECK(status_with(16, 16) == cudaSuccess);
  CHECK(status_with(8, 16) == cudaErrorMisalignedAddress);
  CHECK(status_with(0, 20) == cudaErrorMisalignedAddress);
  CHECK(status_with(16, stride) == cudaErrorIllegalAddress);
}
