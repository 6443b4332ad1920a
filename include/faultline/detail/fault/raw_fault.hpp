// The facts that a failed check records, as plain data that a kernel can write to host memory.
// A check gives its kind and its inputs. runtime/diagnosis/ works out the rest.
#pragma once

#include <faultline/detail/core/literal_address.hpp>
#include <faultline/detail/core/site.hpp>
#include <faultline/detail/fault/binding_info.hpp>
#include <faultline/detail/fault/binding_rules.hpp>
#include <faultline/detail/fault/check_spec.hpp>
#include <faultline/detail/fault/place_in_whole.hpp>

namespace faultline::detail {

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
  int64_t access_end;  // The offset just past the access, modulo 2^64.
  int64_t bytes;       // Of the whole buffer.
  uint32_t bound_element_size;
  int formed_line;  // In fault_context::formed_file.
};

// Returns its argument, rebuilt from its two halves. If the number was an int, nvcc then widens it
// only after a check has failed. Otherwise nvcc would keep a 64-bit copy beside the int throughout,
// count its loops in 64 bits, and take three instructions for each address in place of one.
FAULTLINE_INLINE int64_t widened_late(int64_t number) {
#ifdef __CUDA_ARCH__
  const auto bits = static_cast<uint64_t>(number);
  asm("mov.b64 %0, {%1, %2};"
      : "=l"(number)
      : "r"(static_cast<uint32_t>(bits)), "r"(static_cast<uint32_t>(bits >> 32)));
#endif
  return number;
}

template <int Rank>
FAULTLINE_INLINE coordinates<Rank> widened_late(coordinates<Rank> numbers) {
  each_dim<Rank>([&](int d) { numbers.at[d] = widened_late(numbers.at[d]); });
  return numbers;
}

template <int Rank>
FAULTLINE_INLINE row_major<Rank> widened_late(const row_major<Rank>& mapping) {
  return {widened_late(mapping.extents)};
}

template <int Rank>
FAULTLINE_INLINE any_strides<Rank> widened_late(const any_strides<Rank>& mapping) {
  return {widened_late(mapping.extents), widened_late(mapping.strides)};
}

struct raw_fault {
  // This must stay first, since fallback.cuh prints it straight from the slot. A pointer has one
  // dimension, counted in the elements that it has been cast to.
  raw_dimension dims[max_rank];

  // Every check writes `spec`, `data` and `space`, and only some write the rest.
  packed_spec spec;
  const void* data;    // A pointer's buffer, or a view's element [0, ..., 0]. Null if it is absent.
  memory_space space;  // Of `data`.

  int64_t counts[max_rank];  // The elements covered from the index, in each dimension.
  int64_t strides[max_rank];
  raw_number numbers[max_numbers];
  raw_buffer buffer;     // For the checks of a pointer.
  binding_rules rules;   // For a refused binding.
  parent_bounds parent;  // For a refused binding.
  recorded_place place;  // For the checks of a view, if there is a formed_file.

  template <class Mapping>
  FAULTLINE_INLINE void set_shape(const Mapping& mapping) {
    each_dim<Mapping::rank>([&](int d) {
      dims[d].extent = widened_late(mapping.extents.at[d]);
      if constexpr (Mapping::strided) strides[d] = widened_late(mapping.strides.at[d]);
    });
  }

  template <int Rank>
  FAULTLINE_INLINE void set_index(const coordinates<Rank>& index) {
    each_dim<Rank>([&](int d) { dims[d].index = widened_late(index.at[d]); });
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

// What a report needs besides the raw_fault. The strings are device strings if the check ran in a
// kernel, and host strings otherwise.
struct fault_context {
  site where;
  binding_info binding;
  const char* expression = nullptr;  // An operator, or the source of an assertion.

  // The file of a pointer's last arithmetic, or of the line that made a part of a view.
  literal_address formed_file{};
  // For a pointer, the type_signature of what it was cast to, since the binding has the type before
  // any cast. For an assertion, its message.
  const char* remark = nullptr;
};

// The longest texts that a record holds, in bytes. Longer ones are cut and marked with "...".
inline constexpr int max_name = 127;
inline constexpr int max_path = 255;

}  // namespace faultline::detail
