// The facts that a failed check records, as plain data that a kernel can write to host memory.
// A check records what it was given and works nothing out: runtime/diagnose.hpp does that.
#pragma once

#include <faultline/detail/core/site.hpp>
#include <faultline/detail/fault/binding_info.hpp>
#include <faultline/detail/fault/binding_rules.hpp>
#include <faultline/kinds.hpp>

namespace faultline::detail {

// Which check failed. The comments say what it records in raw_fault::numbers.
enum class check_type : unsigned char {
  pointer_access,
  pointer_range,  // A claim about a range, such as fl::limit, which touches no memory.
  view_access,
  view_range,  // The same for a view: a subview, or x[b].
  dimension,   // The dimension that was asked for.
  binding,
  shared_section,  // The byte offset, and the bytes of dynamic shared memory that the launch has.
  overflow,        // Both operands, and the wrapped result.
  narrowing,       // The value, and what it would become.
  value_range,     // The value, and both ends of the range.
  value_finite,    // The value.
  assertion,       // The user's values.
};

// A reference to const can only be read. Any other may be read or written.
template <class T>
inline constexpr access_kind access_through =
    stl::is_const_v<T> ? access_kind::read : access_kind::unknown;

// What is known of a check at compile time. The ranks and counts say how much of each array in
// raw_fault is written, and the rest of it holds garbage.
struct check_spec {
  check_type type;
  access_kind access = access_kind::unknown;
  uint32_t element_size = 0;
  uint32_t alignment = 1;
  int shape_rank = 0;
  bool strided = false;  // Otherwise the shape is row-major, and no strides are written.
  int index_rank = 0;
  int count_rank = 0;  // For the last indices. Those before them cover one element each.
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
  uint32_t digits;  // Eight hexadecimal ones, from the lowest, in the order below.
  uint32_t element_size;

  static FAULTLINE_INLINE constexpr packed_spec of(const check_spec& spec) {
    uint32_t alignment_log2 = 0;
    while ((spec.alignment >> alignment_log2) > 1) ++alignment_log2;
    const int fields[] = {0,
                          spec.index_rank,
                          spec.count_rank,
                          spec.shape_rank,
                          spec.number_count,
                          static_cast<int>(spec.type),
                          static_cast<int>(spec.access) * 2 + spec.strided,
                          static_cast<int>(alignment_log2)};
    uint32_t digits = 0;
    for (int i = 0; i < 8; ++i) digits |= static_cast<uint32_t>(fields[i]) << 4 * i;
    return {digits, spec.element_size};
  }

  FAULTLINE_INLINE constexpr packed_spec with_kind(fault_kind kind) const {
    return {digits + static_cast<uint32_t>(kind), element_size};
  }

  FAULTLINE_INLINE constexpr fault_kind kind() const { return static_cast<fault_kind>(digit(0)); }

  FAULTLINE_INLINE constexpr check_spec unpacked() const {
    return {static_cast<check_type>(digit(5)),
            static_cast<access_kind>(digit(6) / 2),
            element_size,
            1U << digit(7),
            digit(3),
            digit(6) % 2 == 1,
            digit(1),
            digit(2),
            digit(4)};
  }

 private:
  FAULTLINE_INLINE constexpr int digit(int position) const {
    return static_cast<int>(digits >> 4 * position & 15);
  }
};

// A number of any built-in type.
struct raw_number {
  enum class form : unsigned char { signed_integer, unsigned_integer, real };

  form held;
  union {
    uint64_t bits;
    double real;
  };

  template <class T>
  FAULTLINE_INLINE void set(T value) {
    if constexpr (stl::is_floating_point_v<T>) {
      held = form::real;
      real = static_cast<double>(value);
    } else {
      held = stl::is_signed_v<T> ? form::signed_integer : form::unsigned_integer;
      bits = static_cast<uint64_t>(value);
    }
  }
};

inline constexpr int max_numbers = 8;

struct raw_dimension {
  int64_t index;
  int64_t extent;
};

// Where a pointer's access lies in its buffer, in bytes. The host turns that into an index in the
// elements that were bound, whatever the pointer has been cast to since.
struct raw_buffer {
  int64_t access_end;  // From the start of the buffer. It may have wrapped, which the index tells.
  int64_t bytes;       // Of the whole buffer.
  uint32_t bound_element_size;
};

struct raw_fault {
  raw_dimension dims[max_rank];

  // These three are written for every check, and the others by the checks that have them.
  packed_spec spec;
  const void* data;    // A pointer's buffer, or a view's element [0, ..., 0]. Null if it is absent.
  memory_space space;  // Of `data`.

  int64_t counts[max_rank];  // The elements covered from the index, in each dimension.
  int64_t strides[max_rank];
  raw_number numbers[max_numbers];
  raw_buffer buffer;     // For the checks of a pointer.
  binding_rules rules;   // For a refused binding,
  parent_bounds parent;  // and this too.

  template <class Mapping>
  FAULTLINE_INLINE void set_shape(const Mapping& mapping) {
    each_dim<Mapping::rank>([&](int d) {
      dims[d].extent = mapping.extents.at[d];
      if constexpr (Mapping::strided) strides[d] = mapping.strides.at[d];
    });
  }

  template <int Rank>
  FAULTLINE_INLINE void set_index(const coordinates<Rank>& index) {
    each_dim<Rank>([&](int d) { dims[d].index = index.at[d]; });
  }

  template <int IndexRank, int Rank>
  FAULTLINE_INLINE void set_counts(const coordinates<Rank>& last) {
    each_dim<Rank>([&](int d) { counts[IndexRank - Rank + d] = last.at[d]; });
  }

  template <class... Number>
  FAULTLINE_INLINE void set_numbers(Number... given) {
    [[maybe_unused]] int position = 0;
    (numbers[position++].set(given), ...);
  }
};

// Everything else that a report needs. The strings belong to the side on which the check ran.
struct fault_context {
  site where;
  binding_info binding;
  const char* expression = nullptr;  // An operator, or the source of an assertion.
};

// The longest texts that a record holds, in bytes. Longer ones are cut and marked with "...".
inline constexpr int max_name = 127;
inline constexpr int max_path = 255;

}  // namespace faultline::detail
