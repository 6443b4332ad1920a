// Recognises the index of a thread that had no work left, because a launch rounds up to whole
// blocks. The record may come from any such thread, so each rule must hold for all of them.
#pragma once

#include <array>

#include <faultline/detail/core/arithmetic.hpp>

namespace faultline::detail {

// A thread of a launch. The host counts as a launch of one thread.
struct thread_position {
  std::array<unsigned, 3> block{};
  std::array<unsigned, 3> thread{};
  std::array<unsigned, 3> block_size{1, 1, 1};

  int64_t in_grid(size_t axis) const {
    return int64_t{block[axis]} * block_size[axis] + thread[axis];
  }
  int64_t in_block() const {
    return thread[0] + block_size[0] * (thread[1] + int64_t{block_size[1]} * thread[2]);
  }
  int64_t block_threads() const { return int64_t{block_size[0]} * block_size[1] * block_size[2]; }
};

// `count` elements from `index`, which do not fit in `extent`.
struct overrun {
  int64_t index;
  int64_t count;
  int64_t extent;
  bool is_flat;  // It is the only dimension, so the kernel may have flattened several into it.
};

// The most adjacent elements that a thread is taken to work on.
inline constexpr int64_t max_items_per_thread = 16;

// Call this before any rule below. They assume an index small enough that nothing overflows.
inline bool can_be_tail(const overrun& o, const thread_position& at) {
  const bool is_alone = at.block_threads() == 1 && at.block == std::array<unsigned, 3>{};
  // Every thread has some coordinate of 0, and no guard on its position helps with an empty extent.
  return !is_alone && o.index > 0 && o.index < int64_t{1} << 48 && o.extent > 0;
}

// x[i], for the usual numbers i of a thread, a warp or a block. A wide access may count in vectors.
FAULTLINE_COLD bool is_thread_number(const overrun& o, const thread_position& at) {
  constexpr int64_t warp = 32;
  const auto is = [&](int64_t number) {
    return o.index == number || (o.index % o.count == 0 && o.index / o.count == number);
  };
  for (size_t axis = 0; axis < 3; ++axis) {
    if (is(at.in_grid(axis)) || is(at.thread[axis]) || is(at.block[axis])) return true;
  }
  const int64_t flat = at.block[0] * at.block_threads() + at.in_block();
  return is(flat) || is(at.in_block()) || is(flat / warp) || is(at.in_block() % warp);
}

// x.slice(i * count, (i + 1) * count), or such a tile. The ends of any other range usually come
// from data, as in a ragged batch.
FAULTLINE_COLD bool is_numbered_range(const overrun& o, const thread_position& at) {
  return o.index % o.count == 0 &&
         is_thread_number({o.index / o.count, 1, o.extent, o.is_flat}, at);
}

// x[i * step], where each thread has a few items or a row, and its block starts inside the extent.
FAULTLINE_COLD bool is_start_of_share(const overrun& o, const thread_position& at, size_t axis) {
  const int64_t i = at.in_grid(axis);
  if (i == 0 || o.index == 0 || o.index % i != 0) return false;
  const int64_t step = o.index / i;
  const bool is_share = step <= max_items_per_thread || (o.is_flat && o.extent % step == 0);
  return is_share && step < o.extent && (i - at.thread[axis]) * step < o.extent;
}

// x[row * width + i], where i has run off the last row.
FAULTLINE_COLD bool is_past_last_row(const overrun& o, int64_t i) {
  const int64_t width = i - (o.index - o.extent);
  return o.index >= o.extent && width > 1 && width < o.extent && o.extent % width == 0;
}

// x[(k * height + j) * width + i] for the thread's (i, j, k), with a width and a height that fit
// the extent, and a block that starts inside all three.
FAULTLINE_COLD bool is_flattened_position(const overrun& o, const thread_position& at, size_t inner,
                                          size_t middle) {
  constexpr size_t outer = 2;
  const auto starts_inside = [&](size_t axis, int64_t size) {
    return at.in_grid(axis) - at.thread[axis] < size;
  };
  const int64_t rows_times_width = o.index - at.in_grid(inner);
  const int64_t j = at.in_grid(middle);
  const int64_t k = at.in_grid(outer);
  const auto fits = [&](int64_t width) {
    if (width <= 1 || o.extent % width != 0 || rows_times_width % width != 0) return false;
    const int64_t row = rows_times_width / width;
    const int64_t rows = o.extent / width;
    if (rows <= 1 || !starts_inside(inner, width)) return false;
    if (k == 0) return row == j && starts_inside(middle, rows);
    if (row <= j || (row - j) % k != 0) return false;
    const int64_t height = (row - j) / k;
    return rows % height == 0 && starts_inside(middle, height) &&
           starts_inside(outer, rows / height);
  };
  if (rows_times_width <= 0 || j + k == 0) return false;
  if (k == 0) return fits(rows_times_width / j);
  constexpr int64_t max_width = 1 << 16;
  for (int64_t width = 2; width <= max_width && width < o.extent; ++width) {
    if (fits(width)) return true;
  }
  return false;
}

FAULTLINE_COLD bool follows_thread(const overrun& o, const thread_position& at) {
  if (is_thread_number(o, at)) return true;
  for (size_t axis = 0; axis < 3; ++axis) {
    if (is_start_of_share(o, at, axis)) return true;
  }
  return o.is_flat && (is_past_last_row(o, at.in_grid(0)) || is_past_last_row(o, at.thread[0]) ||
                       is_flattened_position(o, at, 0, 1) || is_flattened_position(o, at, 1, 0));
}

// x[offset + t * step] for thread t of a block whose first thread would be inside the extent.
FAULTLINE_COLD bool is_inside_for_first_thread(const overrun& o, int64_t thread) {
  for (int64_t step = 1; step <= max_items_per_thread && o.index % step == 0; step *= 2) {
    if (thread > 0 && inside(o.index - thread * step, o.extent)) return true;
  }
  return false;
}

// Weaker evidence than follows_thread, for an index with an offset or a loop in it: both the end of
// the extent and the index lie in the part that this block works on.
FAULTLINE_COLD bool is_in_last_tile(const overrun& o, const thread_position& at) {
  const int64_t items = o.count < max_items_per_thread ? o.count : max_items_per_thread;
  const auto is_within = [&](int64_t threads) {
    return threads > 1 && o.extent >= threads && o.index - o.extent < threads * items;
  };
  for (size_t axis = 0; axis < 3; ++axis) {
    if (is_within(at.block_size[axis]) || is_inside_for_first_thread(o, at.thread[axis]))
      return true;
    // A tile that is not the block's shape, as in a matrix product, is usually a power of two.
    const int64_t block = at.block[axis];
    for (int64_t tile = 16; block > 0 && tile <= 256; tile *= 2) {
      if (o.index / tile == block && (o.extent - 1) / tile == block) return true;
    }
  }
  return is_within(at.block_threads()) || is_inside_for_first_thread(o, at.in_block());
}

}  // namespace faultline::detail
