// Code that may give another result in a checked build, for `faultline check`. It is compiled and
// never run. The markers are those of gaps.cu, and a line with no marker must not be listed.
#include <cstdio>
#include <type_traits>

#include <cuda/std/cmath>

#include <faultline/faultline.hpp>

namespace fl = faultline;

template <class T>
__device__ int classify(const T& value) {
  int n = std::is_pointer_v<T>;  // mode_difference: std::
  if constexpr (cuda::std::is_integral<T>::value) n += 1;  // mode_difference: cuda::
  n += std::is_same_v<decltype(value), const int&>;  // mode_difference: std::
  using wide = std::conditional_t<std::is_signed_v<T>, long, char>;  // mode_difference: std::is_s
  n += std::is_same_v<T, float> + std::is_same_v<T, T> + std::is_unsigned_v<T>;
  static_assert(sizeof(T) < 4096);
  return n + sizeof(wide) + std::numeric_limits<T>::is_integer;
}

template <class T>
__device__ int only_built_in() { return std::is_pointer_v<T> + sizeof(T); }

template <class... T>
__device__ int pack(T... each) {
  printf("%d %d", each...);
  return sizeof...(T) + (std::is_same_v<T, char> + ...);
}

template <class... T>
__device__ void debug(const char* format, T... each) {
  printf(format, each...);  // mode_difference: each...
}

__global__ void traits(fl::ptr<int> x, fl::i32 i) {
  x[0] = classify(x) + classify(i) + only_built_in<int*>() + pack(1, 2);
  debug("%d %d", 1, i);
}

__global__ void sizes(fl::ptr<int> x, fl::span<int> y, fl::i32 i) {
  x[0] = sizeof(x);  // mode_difference: sizeof
  x[1] = sizeof y;  // mode_difference: sizeof
  x[2] = alignof(fl::u32);  // mode_difference: alignof
  x[3] = sizeof(decltype(i));  // mode_difference: sizeof
  fl::array<int, 4> tile = {};
  const fl::ptr<int> table[2] = {x, x};
  fl::array<int, 2, 2> square = {};
  x[5] = sizeof(square[0]);  // mode_difference: sizeof
  x[4] = sizeof(*x) + sizeof(y[0]) + sizeof(tile) + sizeof(table) / sizeof(table[0]);
}

__global__ void bytes(fl::ptr<float> x, fl::i32 i, int plain) {
  printf("%d %d\n", plain, i);  // mode_difference: i)
  printf("%p\n", x);  // mode_difference: x)
  printf("%d %f\n", int{i}, x[0]);
  float f = 0;
  memcpy(&f, &i, 4);  // mode_difference: i, 4
  memcpy(&f, &plain, 4);
  x[0] = reinterpret_cast<float&>(i);  // mode_difference: i)
  x[1] = *(float*)&i + 1;  // mode_difference: i + 1
  x[2] = *(float*)&plain + static_cast<float>(i);
}

struct flags {
  unsigned small : 3;
  int negative : 3;
};

__global__ void arithmetic(fl::ptr<float> x, fl::i32 i, int plain, flags s) {
  x[0] = i - s.small;  // mode_difference: s.small
  x[1] = (i - +s.small) + (plain - s.small) + (i - s.negative);
  x[2] = cuda::std::pow(1.1F, i);  // mode_difference: i)
  x[3] = cuda::std::pow(1.1F, plain) + powf(1.1F, i);
}

__device__ int pick(int) { return 0; }
template <class T>
__device__ int pick(T) { return 1; }
__device__ int round_up(fl::i32) { return 0; }
__device__ int round_up(float) { return 1; }
template <class T>
__device__ int special(T) { return 0; }
template <>
__device__ int special<int*>(int*) { return 1; }

namespace one {
__device__ int unrelated(int) { return 0; }
}  // namespace one
namespace other {
template <class T>
__device__ int unrelated(T) { return 1; }
template <class T>
__device__ T min(T a, T b) { return a < b ? a : b; }
__global__ void smaller(fl::ptr<int> x, fl::i32 i) {
  x[0] = min(i, 3);  // mode_difference: i, 3
  x[1] = min(x[0], 3);
}
}  // namespace other

__global__ void overloads(fl::ptr<int> x, fl::i32 i) {
  x[0] = pick(i);  // mode_difference: i)
  x[1] = round_up(1);  // mode_difference: 1)
  x[2] = special(x);  // mode_difference: x)
  x[3] = pick(int{i}) + round_up(i) + round_up(1.F) + special(i) + other::unrelated(i);
}
