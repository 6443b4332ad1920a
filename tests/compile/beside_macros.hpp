// Uses the public macros and templates, for test_macros.py. No name here is a macro there.
#pragma once

FAULTLINE_HOST_DEVICE inline float use_library(float* data, int count) {
  namespace fl = faultline;
  fl::array<float, 2, 4> storage{};
  const fl::tensor<float, 2> matrix(fl::bind(data, count, "data"), {2, 4});
  const fl::strided<const float, 2, fl::offset32> part = matrix.subview(1, 0, 2);
  const fl::i32 position = fl::narrow<int>(matrix.size()) / 8;
  FAULTLINE_ASSERT(position * 2 < count, position, count);
  fl::store(fl::load<float>(matrix[1], 0), storage, 0, 0);
  memcpy(storage[1], matrix.data() + position, 4);
  return fl::expect_range(part, 0, 1, position, 0) + *fl::checked_raw(storage, {0, 0}, {1, 2});
}

#ifdef __CUDACC__
static __global__ void use_in_kernel(float* data, int count) {
  FAULTLINE_DYNAMIC_SHARED(float, staged);
  atomicAdd(staged + 1, use_library(data, count) + __ldg(faultline::bind(data, count)));
}
#endif
