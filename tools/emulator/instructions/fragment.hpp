// The elements of a matrix product, and how a warp's registers hold a matrix of them.
#pragma once

#include "instructions/decoder.hpp"

namespace emulator {

// Takes the types of A and B, and keeps them in the instruction's source type and offset.
void take_factor_types(decoder& d, std::string_view allowed);
const type& second_factor_type(const instruction& i);

// The room that an element takes in a register or in memory.
u32 stored_bits(const type& element);

// The value of the element that is in the low bits.
double element_value(u64 bits, const type& element);

// One warp's part of a matrix. PTX cuts the matrix into tiles of eight rows, and numbers them down
// and then across. Lanes 4r to 4r + 3 share row r of each tile, with `run` neighbours each.
struct fragment {
  const type* element;
  u32 rows;
  u32 columns;
  u32 run;

  // A, or B with its rows and columns exchanged. A run fills one register.
  static fragment factor(const type& element, u32 rows, u32 columns);
  static fragment sums(const type& element, u32 rows, u32 columns);

  u32 registers() const;
  const type& register_type() const;

  // Both take the first of the fragment's registers, and a matrix that is stored row by row.
  void read(const warp& w, const slot* first, double* matrix) const;
  // Integers wrap, or under .satfinite are clamped. Floats are rounded to nearest.
  void write(const warp& w, const slot* first, const double* matrix, bool clamp) const;
};

struct product_shape {
  u32 m, n, k;
};

// Adds a b to the sums, where a is m x k and b is given as n x k. Each step is a fused multiply-add
// of doubles, which is exact for integers.
void add_product(product_shape shape, const double* a, const double* b, double* sums);

}  // namespace emulator
