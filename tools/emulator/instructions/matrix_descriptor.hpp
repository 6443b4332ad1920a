// A factor of a wgmma that lies in shared memory, as its 64-bit descriptor lays it out.
#pragma once

#include "machine/thread.hpp"

namespace emulator {

// Rows run along M for A and along N for B. Columns run along K.
class described_matrix {
 public:
  // In a transposed matrix, neighbours in memory belong to one column.
  described_matrix(const thread& t, u64 descriptor, const type& element, bool transposed);

  // Fills `matrix` row by row. Each element is checked as any access is.
  void read(u32 first_row, u32 rows, u32 columns, double* matrix) const;

 private:
  u64 address_of(u64 row, u64 column) const;

  const thread* thread_;
  const type* element_;
  u64 element_bytes_;
  bool transposed_;
  u64 start_;
  u64 line_bytes_;  // The width of the swizzle, or 16 without one.
  // Memory holds the matrix in blocks of eight lines. These are the distances to the next block in
  // the direction of a line, and across the lines.
  u64 stride_along_;
  u64 stride_across_;
};

}  // namespace emulator
