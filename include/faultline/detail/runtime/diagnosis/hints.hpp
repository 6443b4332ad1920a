// Guesses at the cause of a bad index from its value and its thread, or gives no hint.
#pragma once

#include <faultline/detail/runtime/diagnosis/diagnosis.hpp>
#include <faultline/detail/runtime/diagnosis/tail_overrun.hpp>
#include <faultline/detail/runtime/output/text.hpp>

namespace faultline::detail {

// The valid index of the element that a bad index lands on, or nothing.
FAULTLINE_COLD std::vector<int64_t> aliased_index(const diagnosis& found) {
  const size_t rank = found.extents.size();
  const std::vector<int64_t>& strides = found.strides;
  int64_t offset = 0;
  for (size_t d = 0; d < rank; ++d) {
    const uint64_t step = saturating_mul(magnitude(found.index[d]), magnitude(strides[d]));
    if (found.extents[d] == 0 || step > int64_max / max_rank) return {};
    // Counting a reversed dimension from its far end makes every stride positive.
    offset +=
        (strides[d] < 0 ? found.index[d] - (found.extents[d] - 1) : found.index[d]) * strides[d];
  }

  // Takes as many steps as fit along each dimension, from the largest stride down.
  std::vector<int64_t> alias(rank, -1);
  for (size_t placed = 0; placed < rank; ++placed) {
    size_t d = rank;
    for (size_t other = 0; other < rank; ++other) {
      const bool wider = d == rank || magnitude(strides[other]) > magnitude(strides[d]);
      if (alias[other] < 0 && wider) d = other;
    }
    const auto pitch = static_cast<int64_t>(magnitude(strides[d]));
    const int64_t last = found.extents[d] - 1;
    int64_t steps = pitch > 0 && offset > 0 ? offset / pitch : 0;
    steps = steps < last ? steps : last;
    offset -= steps * pitch;
    alias[d] = strides[d] < 0 ? last - steps : steps;
  }
  if (offset != 0) alias.clear();
  return alias;
}

FAULTLINE_COLD std::string hint_from_value(int64_t index, int64_t extent, memory_space space,
                                           unsigned thread_x) {
  constexpr int64_t wrap = int64_t{1} << 32;
  constexpr int64_t margin = int64_t{1} << 20;
  if (space == memory_space::shared && index >= extent && index == thread_x) {
    return "The index is the thread's number: the block may have more threads than the array has "
           "elements.";
  }
  if (index == extent && extent > 1) {
    return "This is one past the end: a bound or a size may be off by one, or a guard missing.";
  }
  if (index == -1)
    return "-1 may be a padding marker that was not skipped, or a step too far back.";
  if (index == int32_max)
    return "This is INT_MAX: it may be an initial value that was never updated.";
  if (index < 0 && index >= -wrap / 2 && (index + wrap < extent || index < -wrap / 4)) {
    return "This may be " + std::to_string(index + wrap) + " after a 32-bit wrap.";
  }
  if (index >= wrap - margin && index < wrap && extent < wrap - margin) {
    return "This may be " + std::to_string(index - wrap) +
           " after a 32-bit wrap in unsigned arithmetic.";
  }
  return {};
}

inline constexpr const char* missing_guard_hint =
    "The index follows the thread's position: threads past the end may be missing a guard.";

FAULTLINE_COLD std::string hint_from_thread(const diagnosis& found,
                                            const thread_position& position) {
  const overrun past_end{found.index[static_cast<size_t>(found.dim)], found.count,
                         found.extents[static_cast<size_t>(found.dim)], found.extents.size() == 1};
  // Each thread has all of a per-thread array, so its position says nothing of the index.
  if (found.space == memory_space::local || !can_be_tail(past_end, position)) return {};
  if (found.reason == fault_reason::range) {
    return is_numbered_range(past_end, position) ? missing_guard_hint : "";
  }
  if (follows_thread(past_end, position)) return missing_guard_hint;
  if (!is_in_last_tile(past_end, position)) return {};
  // The first block may be the only one, and every block has all of a shared array.
  const bool may_be_last =
      position.block != std::array<unsigned, 3>{} && found.space != memory_space::shared;
  return std::string(
             "This is within one block's share of the end: if the index comes from the "
             "thread's position, ") +
         (may_be_last ? "the last block may be missing a guard."
                      : "the block may have threads to spare, and no guard.");
}

// Warns that some "unwritten" elements may only equal the fill by chance. There is no hint if such
// a match happens in fewer than one launch in 500, which is when the threshold is 3 or less.
FAULTLINE_COLD std::string hint_on_chance(const diagnosis& found) {
  const uint64_t least_reported = *std::get_if<uint64_t>(&found.numbers[2]);
  const bool is_all_unwritten = found.numbers[0] == found.numbers[1];
  if (least_reported <= 3 || is_all_unwritten) return {};
  return "Up to " + std::to_string(least_reported - 1) +
         " of these may have been written, with values that equal the fill by chance. The first "
         "may be one of them.";
}

// For an access past the end of dynamic shared memory, or a view that does not fit in it.
FAULTLINE_COLD std::string hint_on_shared_bytes(const diagnosis& found) {
  const std::string source = "The extent comes from the launch's shared_bytes, which ";
  if (found.reason == fault_reason::broken_rule) return source + "may be too few.";
  return source + "leave it " + plural(found.bytes_given, "byte") + " where this access needs " +
         std::to_string(found.bytes_needed) + ". The launch may ask for too few.";
}

FAULTLINE_COLD std::string hint_for(const diagnosis& found, const thread_position& position) {
  if (found.reason == fault_reason::unwritten) return hint_on_chance(found);
  if (found.is_sized_by_launch && found.reason == fault_reason::broken_rule) {
    return hint_on_shared_bytes(found);
  }
  if (found.reason != fault_reason::index && found.reason != fault_reason::range) return {};
  const int64_t index = found.index[static_cast<size_t>(found.dim)];
  const int64_t extent = found.extents[static_cast<size_t>(found.dim)];
  if (found.count <= 0) return {};
  // No GPU has a MiB of shared memory, so a larger index has another cause.
  if (found.is_sized_by_launch && inside(index, 1 << 20) && inside(found.bytes_needed, 1 << 20)) {
    return hint_on_shared_bytes(found);
  }
  if (inside(index, extent)) return hint_from_thread(found, position);

  std::string hint = hint_from_value(index, extent, found.space, position.thread[0]);
  if (hint.empty()) hint = hint_from_thread(found, position);
  if (found.reason == fault_reason::index && found.index.size() == found.extents.size()) {
    if (const std::vector<int64_t> alias = aliased_index(found); !alias.empty()) {
      hint += hint.empty() ? "" : " ";
      hint += "It aliases element " + bracketed(alias) + (found.is_in_part ? " of the part" : "") +
              ", so unchecked it may go unnoticed.";
    }
  }
  return hint;
}

}  // namespace faultline::detail
