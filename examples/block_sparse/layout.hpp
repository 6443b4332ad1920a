// Which blocks of an attention matrix exist.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace block_sparse {

// A boolean [heads, rows, columns]. Its true entries are numbered in row-major order.
struct layout {
  int heads, rows, columns;
  std::vector<bool> present;

  // `rule(h, row, column)` says whether that block exists.
  template <class Rule>
  static layout where(int heads, int rows, int columns, Rule rule) {
    layout l{heads, rows, columns, {}};
    for (int h = 0; h < heads; ++h) {
      for (int row = 0; row < rows; ++row) {
        for (int column = 0; column < columns; ++column) l.present.push_back(rule(h, row, column));
      }
    }
    return l;
  }

  bool has(int h, int row, int column) const {
    return present.at((static_cast<std::size_t>(h) * rows + row) * columns + column);
  }

  int blocks() const { return static_cast<int>(std::count(present.begin(), present.end(), true)); }
};

// Every block is present. With one row, this is the attention of Museformer's summary tokens.
inline layout full_layout(int rows, int columns) {
  return layout::where(1, rows, columns, [](int, int, int) { return true; });
}

// The attention of Museformer's regular tokens, over bars of one length. A token sees its own bar
// up to itself, some earlier bars in full, and the summary token of each other earlier bar. The
// summary tokens' columns come first.
inline layout music_layout(int tokens, int block_size, int bar_length = 160) {
  const auto blocks_for = [&](int count) { return (count + block_size - 1) / block_size; };
  const int rows = blocks_for(tokens);
  const int summaries = blocks_for((tokens + bar_length - 1) / bar_length);
  const std::vector<int> seen_in_full{0, 1, 2, 4, 8, 12, 16, 24, 32};

  layout l = layout::where(1, rows, summaries + rows, [](int, int, int) { return false; });
  for (int token = 0; token < tokens; ++token) {
    const auto row = l.present.begin() + std::ptrdiff_t{token / block_size} * l.columns;
    const int own_bar = token / bar_length;
    for (int bar = 0; bar <= own_bar; ++bar) {
      if (std::binary_search(seen_in_full.begin(), seen_in_full.end(), own_bar - bar)) {
        const int first = bar * bar_length, end = std::min(first + bar_length, token + 1);
        std::fill(row + summaries + first / block_size, row + summaries + blocks_for(end), true);
      } else {
        row[bar / block_size] = true;
      }
    }
  }
  return l;
}

}  // namespace block_sparse
