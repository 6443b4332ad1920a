// A range of addresses, and what a report says of the buffer that it is.
#pragma once

#include <algorithm>
#include <cstdint>

#include "source_notes.hpp"

namespace faultline_run {

struct address_range {
  std::uint64_t begin;
  std::uint64_t bytes;

  std::uint64_t end() const { return begin + bytes; }
  bool holds(std::uint64_t address) const { return address - begin < bytes; }
  bool holds_or_ends_at(std::uint64_t address) const { return address - begin <= bytes; }
  bool operator==(address_range other) const {
    return begin == other.begin && bytes == other.bytes;
  }
};

inline address_range hull(address_range a, address_range b) {
  const std::uint64_t begin = std::min(a.begin, b.begin);
  return {begin, std::max(a.end(), b.end()) - begin};
}

// The rank is 0 where there is no shape to show.
struct tensor_shape {
  static constexpr int most_dimensions = 8;

  std::int64_t rank;
  std::int64_t sizes[most_dimensions];
  std::int64_t strides[most_dimensions];
};

struct tensor_geometry {
  tensor_shape shape;
  std::uint64_t storage_before;  // The bytes of its storage on each side of it.
  std::uint64_t storage_after;
};

inline constexpr const char* from_allocation = "inferred from the size that was allocated";
inline constexpr const char* from_pytorch =
    "inferred from the size that PyTorch's allocator was asked for";
inline constexpr const char* from_storage = "inferred from the tensor's storage";
inline constexpr const char* from_span = "inferred from the tensor's shape and strides";

struct known_buffer {
  address_range range{};
  address_range storage{};  // Of a tensor. Its size is 0 if it is not known.
  const char* size_note = from_allocation;
  source_name source{"", nullptr, 0};
  const char* type = nullptr;
  std::uint32_t element_size = 0;
  tensor_shape shape{};

  // A gather gives its input a stride of 0 along the dimension that it indexes, and adds the true
  // offset itself. So such a tensor's span says nothing of what its kernel is meant to access.
  bool has_a_zero_stride() const {
    return std::find(shape.strides, shape.strides + shape.rank, 0) != shape.strides + shape.rank;
  }

  // The same tensor, bounded by all of some memory that it lies in.
  known_buffer widened_to(address_range whole) const {
    const tensor_shape kept = whole == range ? shape : tensor_shape{};
    return {whole, whole, from_storage, source, type, element_size, kept};
  }
};

}  // namespace faultline_run
