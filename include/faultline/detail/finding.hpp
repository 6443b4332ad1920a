// What a failed check knows, as plain data that a device thread can copy to the host.
#pragma once

#include <faultline/detail/arguments.hpp>
#include <faultline/kinds.hpp>

namespace faultline::detail {

// Finer than fault_kind: each has its own message. The comments give the finding's operands.
enum class problem : unsigned char {
  none,
  index,      // An access of `count` elements along `dim` leaves the extent.
  range,      // So does a claim, such as a subview.
  row_gaps,   // A wide access to a row whose stride is not 1.
  dimension,  // The dimension asked for.
  misaligned,
  absent,
  refused,  // A binding breaks its terms. The host says how, with one of those below.
  negative_extent,
  size_overflow,
  misaligned_base,
  exceeds_pointer,   // The lowest and highest elements reached, and the pointer's extent.
  exceeds_shared,    // The byte offset, the bytes needed, and the bytes that the launch has.
  exceeds_offset32,  // The furthest offset.
  overlapping,
  foreign,  // Another library's tensor, whose adapter has the message.
  not_contiguous,
  overflow,      // Both operands and the wrapped result.
  narrowing,     // The value and what it would become.
  out_of_range,  // The value and both ends of the range.
  not_finite,    // The value.
  assertion,     // The user's values.
};

FAULTLINE_INLINE constexpr fault_kind kind_of(problem what) {
  if (what <= problem::dimension) return fault_kind::out_of_bounds;
  if (what == problem::misaligned) return fault_kind::misaligned;
  if (what == problem::absent) return fault_kind::absent;
  if (what <= problem::not_contiguous) return fault_kind::bad_binding;
  if (what <= problem::narrowing) return fault_kind::offset_overflow;
  return what == problem::assertion ? fault_kind::assertion : fault_kind::bad_value;
}

// A number of any built-in type.
struct scalar {
  enum class form : unsigned char { signed_integer, unsigned_integer, real };

  form held;
  union {
    uint64_t bits;
    double real;
  };

  template <class T>
  static FAULTLINE_INLINE scalar of(T value) {
    scalar result{};
    if constexpr (stl::is_floating_point_v<T>) {
      result.held = form::real;
      result.real = static_cast<double>(value);
    } else {
      result.held = stl::is_signed_v<T> ? form::signed_integer : form::unsigned_integer;
      result.bits = static_cast<uint64_t>(value);
    }
    return result;
  }
};

// Which checks a binding must pass.
struct terms {
  uint32_t element_size;
  unsigned short alignment;  // 1 for any.
  bool shape : 1;            // The extents are sane, and fit in the pointer if there is one.
  bool offset32 : 1;
  bool distinct : 1;    // No stride of 0 makes elements share an address.
  bool contiguous : 1;  // The strides are row-major.
};

// The place of a view's first element among its pointer's.
struct room {
  int64_t position;
  int64_t extent;
  bool known;  // Not for a raw pointer.
};

inline constexpr int max_operands = 8;

struct finding {
  problem what;
  access_kind access;
  memory_space space;
  bool strided;  // Otherwise the shape is row-major.
  int index_rank;
  int shape_rank;
  int dim;  // -1 where no one dimension is at fault.
  int operand_count;
  uint32_t alignment;
  int64_t count;
  int64_t width;  // In bytes, where an access is not of one element.
  uint64_t address;
  terms asked;  // These two are for a refused binding.
  room available;
  int64_t index[max_rank];
  int64_t extents[max_rank];
  int64_t strides[max_rank];
  scalar operands[max_operands];
};

// Who a pointer or a view is. The strings are device literals. A binding made on the host leaves
// them null, and its `line` is a number in the host's table of bindings, or 0 for none.
struct origin {
  const char* name;
  const char* file;
  const char* type;
  int line;
  uint32_t element_size;
};

FAULTLINE_INLINE int host_binding(const origin& from) {
  return from.file == nullptr ? from.line : 0;
}

// The longest texts that a record holds, in bytes. Longer ones are cut and marked with "...".
inline constexpr int max_name = 127;
inline constexpr int max_path = 255;

}  // namespace faultline::detail
