// Matrices of each element type on the host, and their plain product.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <algorithm>
#include <random>

#include "harness.cuh"

// An element type, and a range of values whose products and sums every GPU computes exactly.
struct element_format {
  int bits;
  u64 (*encode)(double);
  int least;
  int most;
  double unit;
};

template <class T>
u64 encode_float(double value) {
  return bits_of(T(static_cast<float>(value)));
}

template <int Bits>
u64 encode_integer(double value) {
  return static_cast<u64>(static_cast<s64>(value)) & ((1ULL << Bits) - 1);
}

// Named as in PTX.
namespace formats {
constexpr element_format f16{16, encode_float<__half>, -7, 7, 0.5};
constexpr element_format bf16{16, encode_float<__nv_bfloat16>, -100, 100, 0.25};
constexpr element_format e4m3{8, encode_float<__nv_fp8_e4m3>, -7, 7, 0.5};
constexpr element_format e5m2{8, encode_float<__nv_fp8_e5m2>, -4, 4, 0.5};
constexpr element_format f32{32, encode_float<float>, -500, 500, 0.25};
// A product ignores the low 13 bits of a tf32.
constexpr element_format tf32{
    32, [](double x) { return encode_float<float>(x) | (x == 0 ? 0 : 0x1FFF); }, -500, 500, 0.25};
constexpr element_format f64{64, [](double x) { return bits_of(x); }, -1'000'000, 1'000'000, 0.25};
constexpr element_format s4{4, encode_integer<4>, -8, 7, 1};
constexpr element_format u4{4, encode_integer<4>, 0, 15, 1};
constexpr element_format s8{8, encode_integer<8>, -128, 127, 1};
constexpr element_format u8{8, encode_integer<8>, 0, 255, 1};
constexpr element_format s32{32, encode_integer<32>, -1'000'000, 1'000'000, 1};
}  // namespace formats

// Stored column by column.
struct host_matrix {
  int rows;
  int columns;
  std::vector<double> values;

  double at(int row, int column) const { return values[column * rows + row]; }
};

inline host_matrix random_matrix(int rows, int columns, const element_format& format, u32 seed) {
  std::mt19937 random(seed);
  std::uniform_int_distribution<int> choose(format.least, format.most);
  return {rows, columns,
          tabulate(rows * columns, [&](int) { return choose(random) * format.unit; })};
}

// c plus the product of a and the transpose of b.
inline host_matrix plus_product(host_matrix c, const host_matrix& a, const host_matrix& b) {
  for (int row = 0; row < c.rows; ++row) {
    for (int column = 0; column < c.columns; ++column) {
      for (int k = 0; k < a.columns; ++k) {
        c.values[column * c.rows + row] += a.at(row, k) * b.at(column, k);
      }
    }
  }
  return c;
}

// Encodes the values side by side, as in memory or in a list of registers.
inline std::vector<u32> packed(const std::vector<double>& values, const element_format& format) {
  std::vector<u32> words(values.size() * format.bits / 32);
  for (std::size_t k = 0; k < values.size(); ++k) {
    const u64 bits = format.encode(values[k]);
    const std::size_t position = k * format.bits;
    words[position / 32] |= static_cast<u32>(bits << position % 32);
    if (format.bits == 64) words[position / 32 + 1] = static_cast<u32>(bits >> 32);
  }
  return words;
}

// A thread-value layout in CuTe's notation. Counting through the values of thread 0, then of thread
// 1 and so on, each digit of the count adds a multiple of its stride to an index into the matrix.
struct layout_digit {
  int extent;
  int stride;
};

struct thread_value_layout {
  std::vector<layout_digit> threads;
  std::vector<layout_digit> values;
};

inline int index_of(int count, const std::vector<layout_digit>& digits) {
  int index = 0;
  for (const layout_digit& digit : digits) {
    index += count % digit.extent * digit.stride;
    count /= digit.extent;
  }
  return index;
}

// The values of thread 0, then those of thread 1, and so on.
inline std::vector<double> dealt_out(const host_matrix& matrix, const thread_value_layout& layout) {
  std::vector<layout_digit> digits = layout.values;
  digits.insert(digits.end(), layout.threads.begin(), layout.threads.end());
  return tabulate(matrix.rows * matrix.columns,
                  [&](int count) { return matrix.values.at(index_of(count, digits)); });
}
