// Describes the search of a tensor for an element that is out of range, as kernels.ptx takes it.
//
// The kernel knows no floating-point type. It compares each element's key: an integer's value, or a
// float's bits without its sign, negated if it is negative. Keys are in the order of their floats,
// and those of NaNs lie beyond those of the infinities.
#pragma once

#include <cmath>
#include <faultline/fault.hpp>
#include <string_view>

#include "notes.hpp"

namespace faultline_run::operators {

struct element_type {
  std::string_view name;
  unsigned bytes;
  int fraction_bits;  // 0 for an integer.

  bool is_float() const { return fraction_bits != 0; }
  std::int64_t magnitude_mask() const { return is_float() ? INT64_MAX >> (64 - 8 * bytes) : 0; }
  std::int64_t key_of_infinity() const {
    return magnitude_mask() >> fraction_bits << fraction_bits;
  }
  std::int64_t key_of_one() const { return magnitude_mask() / 2 >> fraction_bits << fraction_bits; }

  faultline::number value_of(std::int64_t bits) const {
    if (!is_float()) return bits;
    const std::int64_t key = bits & magnitude_mask();
    if (key > key_of_infinity()) return double{NAN};
    const std::int64_t unit = std::int64_t{1} << fraction_bits;
    const std::int64_t exponent = std::max(key, unit) / unit - key_of_one() / unit;
    const auto significand = static_cast<double>(key < unit ? key : key % unit + unit);
    const double size = key == key_of_infinity()
                            ? HUGE_VAL
                            : std::ldexp(significand, static_cast<int>(exponent) - fraction_bits);
    return bits < 0 ? -size : size;
  }
};

// Null for a type that is not scanned.
inline const element_type* find_element_type(std::string_view name) {
  static constexpr element_type types[] = {
      {"int64", 8, 0},    {"float32", 4, 23}, {"bfloat16", 2, 7}, {"float16", 2, 10},
      {"float64", 8, 52}, {"int32", 4, 0},    {"uint8", 1, 0},
  };
  for (const element_type& type : types) {
    if (type.name == name) return &type;
  }
  return nullptr;
}

// The kernel reads these two structs by their offsets.
struct element_layout {
  static constexpr unsigned most_dimensions = 8;

  const char* data;
  std::uint64_t count;
  unsigned element_bytes;
  unsigned rank;
  struct {
    std::uint64_t size;
    std::int64_t stride_bytes;
  } dimensions[most_dimensions];  // Innermost first. Neighbours are merged where they can be.
};

struct key_range {
  std::int64_t low;
  std::int64_t high;
  std::int64_t ignored;
  std::int64_t magnitude_mask;  // 0 for integers.
};

// Empty if the tensor cannot be read.
inline std::optional<element_layout> layout_of(const tensor_view& tensor,
                                               const element_type& type) {
  element_layout layout{static_cast<const char*>(tensor.data), 1, type.bytes, 1, {{1, type.bytes}}};
  std::int64_t span_bytes = type.bytes;
  for (int d = tensor.rank - 1; d >= 0; --d) {
    const std::int64_t size = tensor.sizes[d];
    layout.count *= size;
    if (size <= 1 || tensor.data == nullptr) continue;
    const std::int64_t stride = tensor.strides[d] * type.bytes;
    span_bytes += (size - 1) * stride;
    auto& last = layout.dimensions[layout.rank - 1];
    if (last.size == 1) last.stride_bytes = stride;
    if (stride == static_cast<std::int64_t>(last.size) * last.stride_bytes) {
      last.size *= size;
    } else if (layout.rank < element_layout::most_dimensions) {
      layout.dimensions[layout.rank++] = {static_cast<std::uint64_t>(size), stride};
    } else {
      return std::nullopt;
    }
  }
  const bool is_aligned = reinterpret_cast<std::uintptr_t>(tensor.data) % type.bytes == 0;
  const bool is_readable =
      tensor.data != nullptr && is_aligned && span_bytes <= tensor.storage_bytes;
  return is_readable || layout.count == 0 ? std::optional(layout) : std::nullopt;
}

inline key_range keys_from(std::int64_t low, std::int64_t high, const element_type& type) {
  return {low, high, /*ignored=*/low, type.magnitude_mask()};
}

inline key_range finite_keys(const element_type& type) {
  return keys_from(1 - type.key_of_infinity(), type.key_of_infinity() - 1, type);
}

inline key_range keys_of_numbers(const element_type& type) {
  return keys_from(-type.key_of_infinity(), type.key_of_infinity(), type);
}

// Empty if the range is not for this type.
inline std::optional<key_range> keys_of(const value_range& range, const element_type& type) {
  using numbers = value_range::numbers;
  if (type.is_float() == (range.kind == numbers::integers)) return std::nullopt;
  if (range.kind == numbers::probabilities) return keys_from(0, type.key_of_one(), type);
  if (range.kind == numbers::weights) return keys_from(0, type.key_of_infinity() - 1, type);
  return key_range{range.low, range.high, range.ignored, 0};
}

inline std::int64_t bits_at(const char* element, unsigned bytes) {
  const auto as = [&](auto value) {
    std::memcpy(&value, element, sizeof value);
    return std::int64_t{value};
  };
  switch (bytes) {
    case 1: return as(std::uint8_t{});
    case 2: return as(std::int16_t{});
    case 4: return as(std::int32_t{});
    default: return as(std::int64_t{});
  }
}

// What the kernel does, for a tensor on the host.
inline std::optional<found_element> first_outside(const element_layout& layout,
                                                  const key_range& range) {
  for (std::uint64_t position = 0; position < layout.count; ++position) {
    const char* element = layout.data;
    std::uint64_t rest = position;
    for (unsigned d = 0; d + 1 < layout.rank; rest /= layout.dimensions[d++].size) {
      element += rest % layout.dimensions[d].size * layout.dimensions[d].stride_bytes;
    }
    element += rest * layout.dimensions[layout.rank - 1].stride_bytes;
    const std::int64_t bits = bits_at(element, layout.element_bytes);
    const bool is_negative_float = range.magnitude_mask != 0 && bits < 0;
    const std::int64_t key = is_negative_float ? -(bits & range.magnitude_mask) : bits;
    if ((key < range.low || key > range.high) && key != range.ignored) return {{position, bits}};
  }
  return std::nullopt;
}

}  // namespace faultline_run::operators
