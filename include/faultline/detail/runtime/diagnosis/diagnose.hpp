// Works out from the raw facts of a fault which dimension, address or rule is to blame.
#pragma once

#include <faultline/detail/fault/raw_fault.hpp>
#include <faultline/detail/runtime/diagnosis/diagnosis.hpp>

namespace faultline::detail {

inline number number_of(const raw_number& raw) {
  if (raw.held == raw_number::form::real) return raw.real;
  if (raw.held == raw_number::form::signed_integer) return static_cast<int64_t>(raw.bits);
  return raw.bits;
}

// Copies those facts that `spec` says were written.
FAULTLINE_COLD diagnosis copy_facts(const raw_fault& raw, const check_spec& spec) {
  diagnosis found;
  found.kind = raw.spec.kind();
  found.access = spec.access;
  found.space = raw.space;
  found.strided = spec.strided;
  found.strides.resize(static_cast<size_t>(spec.shape_rank));
  for (int64_t d = spec.shape_rank - 1, dense = 1; d >= 0; --d) {
    found.strides[static_cast<size_t>(d)] = spec.strided ? raw.strides[d] : dense;
    dense = wrapping_mul(dense, raw.dims[d].extent);
  }
  for (int d = 0; d < spec.shape_rank; ++d) found.extents.push_back(raw.dims[d].extent);
  for (int d = 0; d < spec.index_rank; ++d) found.index.push_back(raw.dims[d].index);
  for (int i = 0; i < spec.number_count; ++i) found.numbers.push_back(number_of(raw.numbers[i]));
  return found;
}

inline void blame_alignment(diagnosis& found, uint64_t address, uint32_t alignment) {
  found.reason = fault_reason::misaligned;
  found.address = address;
  found.alignment = alignment;
}

// The record counts in the elements that were bound, whatever the pointer has been cast to since.
FAULTLINE_COLD void diagnose_pointer(diagnosis& found, const raw_fault& raw,
                                     const check_spec& spec) {
  const bool is_access = spec.type == check_type::pointer_access;
  const int64_t index = raw.dims[0].index;
  const int64_t count = spec.count_rank == 1 ? raw.counts[0] : 1;
  const int64_t size = spec.element_size;
  const int64_t bound_size =
      raw.buffer.bound_element_size != 0 ? raw.buffer.bound_element_size : size;
  const int64_t start = wrapping_sub(raw.buffer.access_end, wrapping_mul(count, size));
  int64_t leading_bytes = wrapping_sub(start, wrapping_mul(index, size));
  // With no buffer, `start` counts from null, and so takes in the offset of an absent part.
  if (raw.data == nullptr) leading_bytes = floor_mod(leading_bytes, size);

  found.extents[0] = raw.buffer.bytes / bound_size;
  found.count = count;
  found.bytes_given = raw.buffer.bytes;
  found.bytes_needed = raw.buffer.access_end;
  found.accessed = {size, index, count,
                    static_cast<int64_t>(saturating_sub(raw.buffer.bytes, leading_bytes)) / size};
  if (size != bound_size || leading_bytes != 0) {
    const int64_t offset = leading_bytes + to_bytes(index, size);  // `start`, without wrapping.
    found.index[0] = floor_div(offset, bound_size);
    const int64_t last_byte = floor_mod(offset, bound_size) + to_bytes(count, size) - 1;
    if (count > 0) found.count = last_byte / bound_size + 1;
  }
  if (is_access && count > 0 && (count != 1 || size != bound_size)) {
    found.width = to_bytes(count, size);
  }

  if (found.kind == fault_kind::absent) {
    found.reason = fault_reason::absent;
  } else if (found.kind == fault_kind::misaligned) {
    blame_alignment(found, address_of(raw.data) + static_cast<uint64_t>(start), spec.alignment);
  } else {
    found.reason = is_access ? fault_reason::index : fault_reason::range;
    found.dim = 0;
  }
}

FAULTLINE_COLD void diagnose_view(diagnosis& found, const raw_fault& raw, const check_spec& spec) {
  const bool is_access = spec.type == check_type::view_access;
  const auto count_along = [&](int d) {
    return d >= spec.index_rank - spec.count_rank ? raw.counts[d] : 1;
  };
  uint64_t width = spec.element_size;
  uint64_t address = address_of(raw.data);
  int first_outside = -1;
  for (int d = spec.index_rank - 1; d >= 0; --d) {
    const int64_t offset = wrapping_mul(raw.dims[d].index, found.strides[static_cast<size_t>(d)]);
    address += static_cast<uint64_t>(offset) * spec.element_size;
    width = saturating_mul(width, magnitude(count_along(d)));
    if (!inside(raw.dims[d].index, count_along(d), raw.dims[d].extent)) first_outside = d;
  }
  if (is_access && width != spec.element_size) {
    found.width = width < int64_max ? static_cast<int64_t>(width) : int64_max;
  }

  if (found.kind == fault_kind::absent) {
    found.reason = fault_reason::absent;
  } else if (found.kind == fault_kind::misaligned) {
    blame_alignment(found, address, spec.alignment);
  } else if (first_outside >= 0) {
    found.dim = first_outside;
    found.count = count_along(found.dim);
    found.reason = is_access || found.count == 1 ? fault_reason::index : fault_reason::range;
  } else {
    found.dim = spec.index_rank - 1;
    found.count = count_along(found.dim);
    found.reason = fault_reason::row_gaps;
  }
}

FAULTLINE_COLD void diagnose_binding(diagnosis& found, const raw_fault& raw) {
  any_strides<max_rank> mapping{};  // Extents of 1 pad the shape, and change nothing.
  for (size_t d = 0; d < max_rank; ++d) {
    mapping.extents.at[d] = d < found.extents.size() ? found.extents[d] : 1;
    mapping.strides.at[d] = d < found.strides.size() ? found.strides[d] : 1;
  }
  found.reason = fault_reason::broken_rule;
  found.broken_rule = first_violation(raw.data, mapping, raw.rules, raw.parent);

  const memory_span span = mapping.span();
  const auto highest = static_cast<int64_t>(span.above);
  const auto lowest = wrapping_sub(0, static_cast<int64_t>(span.below));
  switch (found.broken_rule) {
    case violation::negative_extent: found.dim = first_negative_dim(mapping); break;
    case violation::overlapping: found.dim = first_broadcast_dim(mapping); break;
    case violation::misaligned_base:
      found.address = address_of(raw.data);
      found.alignment = raw.rules.alignment;
      break;
    case violation::exceeds_offset32:
      found.numbers = {span.above > int32_max ? highest : lowest};
      break;
    case violation::exceeds_parent:
      found.numbers = {wrapping_add(raw.parent.position, lowest),
                       wrapping_add(raw.parent.position, highest), raw.parent.extent};
      found.is_sized_by_launch = raw.parent.is_sized_by_launch;
      break;
    default: break;
  }
}

FAULTLINE_COLD void diagnose_layout(diagnosis& found, const raw_fault& raw) {
  const auto needed = static_cast<int64_t>(raw.numbers[2].bits);
  found.reason = fault_reason::broken_layout;
  found.broken_layout = static_cast<layout_rule>(raw.numbers[0].bits);
  found.numbers = {needed};
  switch (found.broken_layout) {
    case layout_rule::same_size:
    case layout_rule::contiguous: found.new_extents.assign(raw.counts, raw.counts + needed); break;
    case layout_rule::aligned_start:
      found.address = address_of(raw.data);
      found.alignment = needed;
      break;
    default: found.dim = static_cast<int>(raw.numbers[1].bits);
  }
}

FAULTLINE_COLD void diagnose_shared_section(diagnosis& found, const raw_fault& raw,
                                            const check_spec& spec) {
  const auto byte_offset = static_cast<int64_t>(raw.numbers[0].bits);
  const int64_t needed = wrapping_add(byte_offset, to_bytes(raw.dims[0].extent, spec.element_size));
  found.reason = fault_reason::exceeds_shared;
  found.space = memory_space::shared;
  found.numbers = {byte_offset, needed, number_of(raw.numbers[1])};
}

// For a fault in plain numbers. In a kernel, those count as local memory.
inline void blame_numbers(diagnosis& found, fault_reason reason) {
  found.reason = reason;
  if (found.space != memory_space::host) found.space = memory_space::local;
}

// A row x[b] that was assigned another view no longer has its parent's leading dimensions. It
// records no_dimension as their extent, and this removes them.
FAULTLINE_COLD void drop_marked_dimensions(raw_fault& raw, check_spec& spec) {
  while (spec.shape_rank > 1 && spec.index_rank > 1 && raw.dims[0].extent == no_dimension) {
    --spec.shape_rank;
    --spec.index_rank;
    for (int d = 0; d < spec.shape_rank; ++d) {
      raw.dims[d] = raw.dims[d + 1];
      raw.counts[d] = raw.counts[d + 1];
      raw.strides[d] = raw.strides[d + 1];
    }
  }
}

FAULTLINE_COLD diagnosis diagnose(raw_fault raw) {
  check_spec spec = raw.spec.unpacked();
  drop_marked_dimensions(raw, spec);
  diagnosis found = copy_facts(raw, spec);
  switch (spec.type) {
    case check_type::pointer_access:
    case check_type::pointer_range: diagnose_pointer(found, raw, spec); break;
    case check_type::view_access:
    case check_type::view_range: diagnose_view(found, raw, spec); break;
    case check_type::binding: diagnose_binding(found, raw); break;
    case check_type::shared_section: diagnose_shared_section(found, raw, spec); break;
    case check_type::dimension: found.reason = fault_reason::dimension; break;
    case check_type::value_range: found.reason = fault_reason::out_of_range; break;
    case check_type::value_finite: found.reason = fault_reason::not_finite; break;
    case check_type::overflow: blame_numbers(found, fault_reason::overflow); break;
    case check_type::narrowing: blame_numbers(found, fault_reason::narrowing); break;
    case check_type::assertion: blame_numbers(found, fault_reason::assertion); break;
    case check_type::unwritten: found.reason = fault_reason::unwritten; break;
    case check_type::layout: diagnose_layout(found, raw); break;
    case check_type::address_space: found.reason = fault_reason::wrong_space; break;
    case check_type::foreign: break;
  }
  return found;
}

}  // namespace faultline::detail
