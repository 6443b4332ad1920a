// Each kind of check, with the most facts that it can record, for test_fault_path.py. No kernel
// here has a stack frame in a release build.
#include <faultline/faultline.hpp>

namespace fl = faultline;

using widest = fl::strided<float, 8>;

__global__ void pointers(fl::ptr<float> p, int i, int n) {
  fl::cast<float4>(fl::limit(p, n))[i] = fl::load<float4>(p, n);
  atomicAdd(fl::checked_raw<16>(p + i, n), 1.F);
}

__global__ void views(widest x, int i, int j) {
  x(i, j, i, j, i, j, i, j) = fl::load<float2>(x[i], j, i, j, i, j, i, j).x;
  *fl::checked_raw(x, {i, i, i, i, j, j, j, j}, {j, j, j, j, i, i, i, i}) = 0;
}

__global__ void tiles(widest x, int i, int j) {
  fl::tile<2, 2, 2, 2, 2, 2, 2, 2>(x, i, j, i, j, i, j, i, j)(0, 0, 0, 0, 0, 0, 0,
                                                              fl::thread_x<2>()) = 0;
}

__global__ void bindings(fl::ptr<float> p, int i, int j) {
  const fl::strided<float, 4> x(p, {i, j, i, j}, {j, i, j, i}, "x");
  const fl::tensor<float, 3, fl::offset32> y(p, {i, j, i}, "y");
  x(0, 0, 0, threadIdx.x) = y(0, 0, threadIdx.x) + fl::dynamic_shared<float>(i, j, "z")[i];
}

__global__ void arrays(fl::ptr<float> out, int i) {
  __shared__ fl::array<float, 8, 32> tile;
  fl::array<float, 4> own{};
#pragma unroll
  for (int k = 0; k < 4; ++k) own[k] = tile[i + k][threadIdx.x];
  tile(i, i) = out[i];
  *out = own[0] * own[1] + own[2] * own[3];
}

__global__ void numbers(fl::tensor<float, 2> x, int i, long long n) {
  const fl::i32 j = fl::i32{i} * i + fl::narrow<int>(n);
  FAULTLINE_ASSERT(i < j, i, j, n, i, j, n, 0.5F, 0.25);
  x(0, 0) = fl::expect_range(x, 0, 1, i, j) + fl::expect_finite(x, j, i);
}

__global__ void flat_values(fl::ptr<const float> p, int i, int j) {
  fl::expect_range(p[i], 0, 1, p, i, {i, j, i, j, i, j, i, j});
}

__global__ void copies(fl::ptr<float> p, int i, int n) {
  const auto shared = fl::dynamic_shared<float>(i, fl::rest, "shared");
  memcpy(shared + n, p + i, n);
  memset(p + n, fl::shared_address<16>(shared + i), i);
}
