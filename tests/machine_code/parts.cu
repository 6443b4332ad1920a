// Each kind of part, and with RAW the arithmetic that one would write by hand for it.
#include <faultline/faultline.hpp>

namespace fl = faultline;

using fl::dynamic;
using fl::offset32;

#ifdef RAW

__global__ void constants(float* x, int pages, int page) {
  x[page * 16 * 128 + static_cast<int>(threadIdx.y) * 128 + static_cast<int>(threadIdx.x)] = pages;
}

__global__ void unit_stride(float* x, int rows, int pitch) {
  x[static_cast<int>(blockIdx.x) * pitch + static_cast<int>(threadIdx.x)] = rows;
}

__global__ void slice(float* x, int rows, int begin, int end) {
  float* const part = x + begin * 128;
  if (static_cast<int>(blockIdx.x) < end - begin) {
    part[static_cast<int>(blockIdx.x) * 128 + static_cast<int>(threadIdx.x)] = rows;
  }
}

__global__ void reshape(float* x, int rows, int columns) {
  x[static_cast<int>(blockIdx.x) * columns + static_cast<int>(threadIdx.x)] = rows;
}

__global__ void transpose(float* x, int rows, int columns) {
  x[static_cast<int>(threadIdx.x) * columns + static_cast<int>(blockIdx.x)] = rows;
}

__global__ void vectors(float* x, int rows, int columns) {
  reinterpret_cast<int4*>(
      x)[static_cast<int>(blockIdx.x) * (columns / 4) + static_cast<int>(threadIdx.x)] = {rows, 0,
                                                                                          0, 0};
}

__global__ void range(float* x, std::int64_t count) {
  for (float *each = x, *end = x + count; each != end; ++each) *each = 1;
}

#else

__global__ void constants(float* x, int pages, int page) {
  const fl::tensor<float, 3, fl::shape<dynamic, 16, 128>, offset32> cache(x, {pages, 16, 128});
  cache(page, threadIdx.y, threadIdx.x) = pages;
}

__global__ void unit_stride(float* x, int rows, int pitch) {
  const fl::strided<float, 2, fl::unit_stride, offset32> y(x, {rows, 128}, {pitch, 1});
  y(blockIdx.x, threadIdx.x) = rows;
}

__global__ void slice(float* x, int rows, int begin, int end) {
  const fl::tensor<float, 2, fl::shape<dynamic, 128>, offset32> all(x, {rows, 128});
  const auto part = all.slice(begin, end);
  if (static_cast<int>(blockIdx.x) < static_cast<int>(part.extent(0))) {
    part(blockIdx.x, threadIdx.x) = rows;
  }
}

__global__ void reshape(float* x, int rows, int columns) {
  const fl::span<float, offset32> flat(x, rows * columns);
  flat.reshape({rows, columns})(blockIdx.x, threadIdx.x) = rows;
}

__global__ void transpose(float* x, int rows, int columns) {
  const fl::tensor<float, 2, offset32> y(x, {rows, columns});
  y.transpose(0, 1)(blockIdx.x, threadIdx.x) = rows;
}

__global__ void vectors(float* x, int rows, int columns) {
  const fl::tensor<float, 2, offset32> y(x, {rows, columns});
  fl::vectors<int4>(y)(blockIdx.x, threadIdx.x) = {rows, 0, 0, 0};
}

__global__ void range(float* x, std::int64_t count) {
  for (float& each : fl::span<float>(x, count)) each = 1;
}

#endif
