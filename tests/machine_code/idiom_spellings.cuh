// Each idiom in the library's spelling, or with -DRAW in CUDA's own.
#pragma once

#include <faultline/faultline.hpp>

namespace fl = faultline;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names.
#ifdef RAW
#define DYNAMIC_SHARED(T, name) extern __shared__ T name[]
#define DECLARE_SHARED(T, name) extern __shared__ T name[]
#define SECTION(T, byte_offset) reinterpret_cast<T*>(shared_bytes + (byte_offset))
#define ARRAY(T, name, count) T name[count]
#define CAST(T, p) reinterpret_cast<T*>(p)
#define VIEW(member) member
#define SHARED_ADDRESS(bytes, p) static_cast<unsigned>(__cvta_generic_to_shared(p))
#define THREAD_X(bound) static_cast<int>(threadIdx.x)
#define REQUIRED_SPAN(T, p, count) (p)
#define SUBSPAN(s, first, count) ((s) + (first))
#define TILE(rows, columns, p, height, width, i, j) ((p) + ((j) + (i) * (width)))
#define AT(t, width, i, j) (t)[(i) * (width) + (j)]
alignas(16) extern __shared__ unsigned char shared_bytes[];
#else
#define DYNAMIC_SHARED(T, name) const auto name = fl::dynamic_shared<T>(0, fl::rest, #name)
#define DECLARE_SHARED(T, name) FAULTLINE_DYNAMIC_SHARED(T, name)
#define SECTION(T, byte_offset) fl::dynamic_shared<T>(byte_offset, fl::rest)
#define ARRAY(T, name, count) fl::array<T, count> name
#define CAST(T, p) fl::cast<T>(p)
#define VIEW(member) fl::view(member, #member)
#define SHARED_ADDRESS(bytes, p) fl::shared_address<bytes>(p)
#define THREAD_X(bound) fl::thread_x<bound>()
#define REQUIRED_SPAN(T, p, count) fl::span<T, fl::required>(p, count)
#define SUBSPAN(s, first, count) (s).subspan(first, count)
#define TILE(rows, columns, p, height, width, i, j) \
  fl::tile<rows, columns>(fl::tensor<const float, 2, fl::offset32>(p, {height, width}), i, j)
#define AT(t, width, i, j) (t)(i, j)
#endif
// NOLINTEND(bugprone-macro-parentheses)

using input = fl::restrict_ptr<const float>;
using output = fl::restrict_ptr<float>;

struct quantised {
  float scale;
  unsigned char qs[16];
};
