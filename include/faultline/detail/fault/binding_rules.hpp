// What a pointer or a view must satisfy when it is bound, and which rule one breaks.
#pragma once

#include <faultline/detail/core/address.hpp>
#include <faultline/detail/core/mapping.hpp>

namespace faultline::detail {

// The rules that apply to one binding.
struct binding_rules {
  uint32_t element_size;
  unsigned short alignment;  // Of the base address. 1 accepts any.
  bool valid_shape : 1;      // No extent is negative or huge, and the view fits in its parent.
  bool offset32 : 1;         // Every offset fits in an int.
  bool no_broadcast : 1;     // No stride of 0 makes elements share an address.
  bool contiguous : 1;       // The strides are row-major.
  bool required : 1;         // The data is not null, unless the view is empty.
};

// The bounds of the fl::ptr or the storage that a view is made from, in the view's elements.
struct parent_bounds {
  int64_t position;  // Of the view's element [0, ..., 0].
  int64_t extent;
  bool known;  // False for a raw pointer.
  bool is_sized_by_launch;
};

enum class violation : unsigned char {
  none,
  negative_extent,
  size_overflow,
  null_data,
  misaligned_base,
  exceeds_offset32,
  overlapping,
  not_contiguous,
  exceeds_parent,
};

// The first dimension whose elements share an address, or -1.
template <class Mapping>
FAULTLINE_INLINE constexpr int first_broadcast_dim(const Mapping& mapping) {
  int dim = -1;
  for (int d = Mapping::rank - 1; d >= 0; --d) {
    dim = mapping.stride(d) == 0 && mapping.extents.at[d] > 1 ? d : dim;
  }
  return dim;
}

// The first dimension with a negative extent, or -1.
template <class Mapping>
FAULTLINE_INLINE constexpr int first_negative_dim(const Mapping& mapping) {
  int dim = -1;
  for (int d = Mapping::rank - 1; d >= 0; --d) dim = mapping.extents.at[d] < 0 ? d : dim;
  return dim;
}

// The first rule that a binding breaks. `data` is null for an absent view, and then only its shape
// is checked.
template <class Mapping>
FAULTLINE_INLINE violation first_violation(const void* data, const Mapping& mapping,
                                           binding_rules rules, parent_bounds parent) {
  const memory_span span = mapping.span();
  if (rules.valid_shape && first_negative_dim(mapping) >= 0) return violation::negative_extent;
  if (span.size == 0) return violation::none;
  const uint64_t max_elements = int64_max / rules.element_size;
  if (rules.valid_shape &&
      (span.size > int64_max || saturating_add(span.below, span.above) >= max_elements)) {
    return violation::size_overflow;
  }
  if (data == nullptr) return rules.required ? violation::null_data : violation::none;
  if (!is_aligned(data, rules.alignment)) return violation::misaligned_base;
  if (rules.offset32 && (span.above > int32_max || span.below > int32_max + 1)) {
    return violation::exceeds_offset32;
  }
  if constexpr (Mapping::strided) {
    if (rules.no_broadcast && first_broadcast_dim(mapping) >= 0) return violation::overlapping;
    if (rules.contiguous && !mapping.contiguous()) return violation::not_contiguous;
  }
  if (!rules.valid_shape || !parent.known) return violation::none;
  const bool fits = inside(parent.position, parent.extent) &&
                    span.below <= static_cast<uint64_t>(parent.position) &&
                    span.above < static_cast<uint64_t>(parent.extent - parent.position);
  return fits ? violation::none : violation::exceeds_parent;
}

}  // namespace faultline::detail
