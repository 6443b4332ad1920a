// What is known of a check at compile time, and the form in which a kernel records that.
#pragma once

#include <faultline/kinds.hpp>

namespace faultline::detail {

// Which check failed. From `dimension` on, the comments list what goes in raw_fault::numbers.
enum class check_type : unsigned char {
  pointer_access,
  pointer_range,  // A claim about a range, such as fl::limit, which touches no memory.
  view_access,
  view_range,  // A claim about a range of a view: a subview, or x[b].
  dimension,   // The dimension that was asked for.
  binding,
  shared_section,  // The byte offset, and the bytes of dynamic shared memory that the launch has.
  overflow,        // Both operands, and the wrapped result.
  narrowing,       // The value, and what it would become.
  value_range,     // The value, and both ends of the range.
  value_finite,    // The value.
  assertion,       // The user's values.
  // The number of unwritten elements, the number of elements, the fewest unwritten ones that are
  // reported, and the number of the launch's site.
  unwritten,
  layout,         // The layout_rule that a view breaks, and then the two numbers that it lists.
  address_space,  // The memory_space that an instruction needs.
  // A check that a tool has added. It writes only `spec` and the thread's position, and keeps its
  // facts in slot_texts::bytes, for the decoder that the tool has given to the fault log.
  foreign,
};

// Whether a check writes raw_fault::buffer, and not raw_fault::place.
FAULTLINE_INLINE constexpr bool checks_a_pointer(check_type type) {
  return type == check_type::pointer_access || type == check_type::pointer_range ||
         type == check_type::address_space;
}

// What a view's options, or the way that a part is made, need of its extents and strides.
enum class layout_rule : unsigned char {
  constant_extent,  // The dimension, and its constant in the fl::shape.
  unit_stride,      // The last dimension.
  same_size,        // Nothing, and how many extents a reshape has. They are in raw_fault::counts.
  contiguous,       // The same.
  whole_vectors,    // For fl::vectors, as are those below: the last dimension, and the lanes.
  adjacent_lanes,   // The last dimension, and the lanes.
  aligned_rows,     // The dimension whose stride is not a multiple of the lanes, and the lanes.
  aligned_start,    // Nothing, and the alignment.
};

// A reference to const can only be read. Any other may be read or written.
template <class T>
inline constexpr access_kind access_through =
    stl::is_const_v<T> ? access_kind::read : access_kind::unknown;

// Describes one check. Its ranks and counts say how much of each array in raw_fault is written, and
// the rest of those arrays holds garbage.
struct check_spec {
  check_type type;
  access_kind access = access_kind::unknown;
  uint32_t element_size = 0;
  uint32_t alignment = 1;
  int shape_rank = 0;
  bool strided = false;  // Otherwise the shape is row-major, and no strides are written.
  int index_rank = 0;
  int count_rank = 0;  // How many of the last indices have a count. The others cover one element.
  int number_count = 0;

  template <class Mapping>
  FAULTLINE_INLINE constexpr check_spec with_shape(int indices = 0, int counts = 0) const {
    return {type,    access, element_size, alignment, Mapping::rank, Mapping::strided,
            indices, counts, number_count};
  }

  FAULTLINE_INLINE constexpr check_spec with_numbers(int count) const {
    check_spec spec = *this;
    spec.number_count = count;
    return spec;
  }
};

// A check_spec and the kind of fault in two words, which a kernel writes with one store. nvcc would
// write bit-fields byte by byte.
struct alignas(8) packed_spec {
  uint32_t fields;  // Four bits for each `field` below.
  uint32_t element_size;

  static FAULTLINE_INLINE constexpr packed_spec of(const check_spec& spec) {
    int alignment_log2 = 0;
    while ((spec.alignment >> alignment_log2) > 1) ++alignment_log2;
    const int access_and_strided = 2 * static_cast<int>(spec.access) + (spec.strided ? 1 : 0);
    return {put(field::index_rank, spec.index_rank) | put(field::count_rank, spec.count_rank) |
                put(field::shape_rank, spec.shape_rank) |
                put(field::number_count, spec.number_count) |
                put(field::type, static_cast<int>(spec.type)) |
                put(field::access_and_strided, access_and_strided) |
                put(field::alignment_log2, alignment_log2),
            spec.element_size};
  }

  FAULTLINE_INLINE constexpr packed_spec with_kind(fault_kind kind) const {
    return {fields + put(field::kind, static_cast<int>(kind)), element_size};
  }

  FAULTLINE_INLINE constexpr fault_kind kind() const {
    return static_cast<fault_kind>(get(field::kind));
  }

  FAULTLINE_INLINE constexpr check_spec unpacked() const {
    check_spec spec{static_cast<check_type>(get(field::type))};
    spec.access = static_cast<access_kind>(get(field::access_and_strided) / 2);
    spec.element_size = element_size;
    spec.alignment = 1U << get(field::alignment_log2);
    spec.shape_rank = get(field::shape_rank);
    spec.strided = get(field::access_and_strided) % 2 == 1;
    spec.index_rank = get(field::index_rank);
    spec.count_rank = get(field::count_rank);
    spec.number_count = get(field::number_count);
    return spec;
  }

 private:
  enum class field : unsigned char {
    kind,
    index_rank,
    count_rank,
    shape_rank,
    number_count,
    type,
    access_and_strided,
    alignment_log2
  };

  static FAULTLINE_INLINE constexpr uint32_t put(field f, int value) {
    return static_cast<uint32_t>(value) << 4 * static_cast<int>(f);
  }

  FAULTLINE_INLINE constexpr int get(field f) const {
    return static_cast<int>(fields >> 4 * static_cast<int>(f) & 15);
  }
};

}  // namespace faultline::detail
