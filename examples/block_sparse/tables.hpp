// The look-up tables that tell each kernel where its blocks are, in Museformer's formats.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "block_sparse/layout.hpp"
#include "common/refuse.hpp"

namespace block_sparse {

// Both kernels take their sums in steps of this many terms.
inline constexpr int step = 32;

inline void require_block_size(std::int64_t size) {
  example::refuse_unless(size == 32 || size == 64, "block_sparse: the block size is ", size,
                         ", and needs to be 32 or 64.");
}

// [blocks, 3]: the head, row and column of each block.
inline std::vector<int> sdd_table(const layout& l) {
  std::vector<int> table;
  for (int h = 0; h < l.heads; ++h) {
    for (int row = 0; row < l.rows; ++row) {
      for (int column = 0; column < l.columns; ++column) {
        if (l.has(h, row, column)) table.insert(table.end(), {h, row, column});
      }
    }
  }
  return table;
}

inline std::int64_t dsd_table_size(std::int64_t rows, std::int64_t blocks, int block_size) {
  return 4 * rows + 2 * blocks * (block_size / step) + 2;
}

// One flat array, in three parts:
//
//   a header for each row of each head   where its pairs start, the terms in its sum, row, head
//   a pair for each step of each row     the first is (token of v, block of s), and the others are
//                                        how far to move on, in (tokens of v, elements of s)
//   one pair of padding                  0, 0
inline std::vector<int> dsd_table(const layout& l, int block_size) {
  require_block_size(block_size);
  const int rows = l.heads * l.rows;
  const int last_step = block_size - step;

  std::vector<int> headers, pairs;
  int block = 0;
  for (int w = 0; w < rows; ++w) {
    const int h = w / l.rows, row = w % l.rows;
    const int start = 4 * rows + static_cast<int>(pairs.size()), first_block = block;
    int previous = 0;
    for (int column = 0; column < l.columns; ++column) {
      if (!l.has(h, row, column)) continue;
      if (block == first_block) {
        pairs.insert(pairs.end(), {column * block_size, block});
      } else {
        pairs.insert(pairs.end(), {(column - previous) * block_size - last_step,
                                   block_size * block_size - last_step});
      }
      for (int j = step; j < block_size; j += step) pairs.insert(pairs.end(), {step, step});
      previous = column;
      ++block;
    }
    headers.insert(headers.end(), {start, (block - first_block) * block_size, row, h});
  }

  std::vector<int> table = std::move(headers);
  table.insert(table.end(), pairs.begin(), pairs.end());
  table.insert(table.end(), {0, 0});
  return table;
}

}  // namespace block_sparse
