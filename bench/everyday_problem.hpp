// Random inputs for the everyday kernels.
#pragma once

#include "common/device_buffer.hpp"
#include "common/numbers.hpp"
#include "everyday.hpp"

namespace everyday {

// Two random operands, and room for a result.
struct dense_problem {
  dense_problem(int first_size, int second_size, int result_size)
      : first(example::uniform(random, first_size, -1, 1)),
        second(example::uniform(random, second_size, -1, 1)),
        result(std::vector<float>(result_size)) {}

  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed)
  example::device_buffer<float> first, second, result;
};

// A square matrix whose rows have from 0 to 64 entries in random columns, and two vectors.
struct sparse_problem {
  explicit sparse_problem(int size) : rows(size) {}

  csr matrix() const {
    return {rows, rows, entries, starts.data(), column_of.data(), values.data()};
  }

  int rows;
  int entries = 0;
  std::mt19937 random{1};  // NOLINT(bugprone-random-generator-seed)
  example::device_buffer<int> starts{draw_starts()}, column_of{draw_columns()};
  example::device_buffer<float> values{example::uniform(random, entries, -1, 1)};
  example::device_buffer<float> x{example::uniform(random, rows, -1, 1)};
  example::device_buffer<float> y{std::vector<float>(rows)};

 private:
  std::vector<int> draw_starts() {
    std::vector<int> all(rows + 1);
    for (int row = 0; row < rows; ++row) all[row + 1] = all[row] + static_cast<int>(random() % 65);
    entries = all.back();
    return all;
  }

  std::vector<int> draw_columns() {
    std::vector<int> all(entries);
    for (int& column : all) column = static_cast<int>(random() % rows);
    return all;
  }
};

}  // namespace everyday
