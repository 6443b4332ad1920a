// Guesses at the cause of a bad index from its value. Where nothing fits there is no hint.
#pragma once

#include <faultline/detail/finding.hpp>
#include <faultline/detail/host/text.hpp>

namespace faultline::detail {

// The valid index of the element that a bad index lands on, or nothing.
FAULTLINE_RARE std::vector<int64_t> aliased_index(const finding& found) {
  const int rank = found.shape_rank;
  int64_t strides[max_rank] = {};
  int64_t offset = 0;
  for (int64_t d = rank - 1, dense = 1; d >= 0; dense = wrapping_mul(dense, found.extents[d--])) {
    strides[d] = found.strided ? found.strides[d] : dense;
    const uint64_t step = saturating_mul(magnitude(found.index[d]), magnitude(strides[d]));
    if (found.extents[d] == 0 || step > int64_max / max_rank) return {};
    // Counting a reversed dimension from its far end makes every stride positive.
    offset +=
        (strides[d] < 0 ? found.index[d] - (found.extents[d] - 1) : found.index[d]) * strides[d];
  }

  int64_t alias[max_rank];
  for (int64_t& unplaced : alias) unplaced = -1;
  for (int placed = 0; placed < rank; ++placed) {
    int d = -1;
    for (int other = 0; other < rank; ++other) {
      const bool wider = d < 0 || magnitude(strides[other]) > magnitude(strides[d]);
      if (alias[other] < 0 && wider) d = other;
    }
    const auto pitch = static_cast<int64_t>(magnitude(strides[d]));
    const int64_t last = found.extents[d] - 1;
    int64_t steps = pitch > 0 && offset > 0 ? offset / pitch : 0;
    steps = steps < last ? steps : last;
    offset -= steps * pitch;
    alias[d] = strides[d] < 0 ? last - steps : steps;
  }
  return {alias, alias + (offset == 0 ? rank : 0)};
}

FAULTLINE_RARE std::string hint_from_value(const fault& f, int64_t index, int64_t extent) {
  constexpr int64_t wrap = int64_t{1} << 32;
  constexpr int64_t near = int64_t{1} << 20;
  if (f.space == memory_space::shared && index >= extent && index == f.thread[0]) {
    return "The index is the thread's number: the block may have more threads than the array has "
           "elements.";
  }
  if (index == extent && extent > 0) {
    return "This is one past the end: a bound or a size may be off by one, or a guard missing.";
  }
  if (index == -1)
    return "-1 may be a padding marker that was not skipped, or a step too far back.";
  if (index == int32_max)
    return "This is INT_MAX: it may be an initial value that was never updated.";
  if (index < 0 && index >= -wrap / 2 && (index + wrap < extent || index < -wrap / 4)) {
    return "This may be " + text_of(index + wrap) + " after a 32-bit wrap.";
  }
  if (index >= wrap - near && index < wrap && extent < wrap - near) {
    return "This may be " + text_of(index - wrap) + " after a 32-bit wrap in unsigned arithmetic.";
  }
  return {};
}

FAULTLINE_RARE std::string hint_for(const fault& f, const finding& found) {
  if (found.what != problem::index && found.what != problem::range) return {};
  const int64_t index = found.index[found.dim];
  const int64_t extent = found.extents[found.dim];
  if (inside(index, extent) || found.count <= 0) return {};

  std::string hint = hint_from_value(f, index, extent);
  if (found.what == problem::index && found.index_rank == found.shape_rank) {
    if (const std::vector<int64_t> alias = aliased_index(found); !alias.empty()) {
      hint += hint.empty() ? "" : " ";
      hint += "It aliases element " + bracketed(alias) + ", so unchecked it may go unnoticed.";
    }
  }
  return hint;
}

}  // namespace faultline::detail
