// What the host has worked out about a fault, before it is put into words.
#pragma once

#include <vector>

#include <faultline/detail/core/arithmetic.hpp>
#include <faultline/detail/fault/binding_rules.hpp>
#include <faultline/detail/fault/check_spec.hpp>
#include <faultline/fault.hpp>

namespace faultline::detail {

// Finer than fault_kind: each has its own message. From `dimension` on, the comments list what goes
// in diagnosis::numbers.
enum class fault_reason : unsigned char {
  index,      // An access of `count` elements along `dim` leaves the extent.
  range,      // A range that is only claimed, such as a subview, leaves the extent.
  row_gaps,   // A wide access to a row whose stride is not 1.
  dimension,  // The dimension that was asked for.
  misaligned,
  absent,
  broken_rule,     // For offset32, the furthest offset. For a parent, both ends and its extent.
  exceeds_shared,  // The byte offset, the bytes needed, and the bytes that the launch has.
  overflow,        // Both operands, and the wrapped result.
  narrowing,       // The value, and what it would become.
  out_of_range,    // The value, and both ends of the range.
  not_finite,      // The value.
  assertion,       // The user's values.
  broken_layout,   // The number that its layout_rule needs.
  wrong_space,     // The memory_space that is needed.
  unwritten,       // The unwritten count, the element count, and the reporting threshold.
};

// A pointer's access in the elements that it has been cast to.
struct accessed_elements {
  int64_t size = 0;  // Of each, in bytes.
  int64_t index = 0;
  int64_t count = 0;
  int64_t extent = 0;
};

struct diagnosis {
  fault_kind kind{};
  fault_reason reason{};
  violation broken_rule = violation::none;
  layout_rule broken_layout{};
  access_kind access{};
  memory_space space{};

  std::vector<int64_t> index;  // For x[b], it covers only the leading dimensions.
  std::vector<int64_t> extents;
  std::vector<int64_t> strides;
  bool strided = false;     // Whether the user gave the strides. Otherwise they are row-major.
  bool is_in_part = false;  // Whether these are of a part of the view that was bound.

  int dim = -1;           // -1 where no one dimension is at fault.
  int64_t count = 0;      // The elements covered along `dim`.
  int64_t width = 0;      // In bytes, where an access is not of one element.
  uint64_t address = 0;   // For a misaligned fault: the address.
  int64_t alignment = 0;  // For a misaligned fault: what the address must be a multiple of.
  accessed_elements accessed;
  std::vector<int64_t> new_extents;  // Of a reshape.
  // For dynamic shared memory whose size comes from the launch: the bytes that it has, and those
  // that the access needs.
  bool is_sized_by_launch = false;
  int64_t bytes_given = 0;
  int64_t bytes_needed = 0;
  std::vector<number> numbers;
};

}  // namespace faultline::detail
