// The two checks of ported code, on bytes and on indices, and what each records when it fails.
#pragma once

#include <faultline/detail/fault/report_fault.hpp>

#include "bounds.cuh"

// One call serves all the checks of a file, except where the writer must be inlined.
#define FAULTLINE_RUN_FAILURE FAULTLINE_DETAIL_WRITER_STEP

namespace faultline_run {

using faultline::access_kind;
using faultline::fault_kind;

// An access in the user's source.
struct access_site {
  fl::site where;
  access_kind access;

  template <class T>
  FAULTLINE_RUN_INLINE access_kind access_to() const {
    return std::is_const_v<T> ? access_kind::read : access;
  }
};

struct byte_fault {
  fl::packed_spec spec;  // Its element is the whole access.
  fault_kind kind;
  std::uint32_t element_size;  // Of the memory.
  const char* begin;
  std::int64_t offset;
  std::int64_t bytes;
};

FAULTLINE_RUN_FAILURE void report_bytes(fl::site where, fl::binding_info binding, byte_fault f) {
  // The host works out the true index from the bytes. This one serves a kernel with no channel.
  const int shift = __ffs(static_cast<int>(f.element_size)) - 1;
  fl::report_fault({where, binding}, f.kind, f.spec, f.begin, [&](fl::raw_fault& raw) {
    raw.dims[0] = {f.offset >> shift, f.bytes >> shift};
    raw.buffer = {fl::wrapping_add(f.offset, f.spec.element_size), f.bytes, f.element_size, 0};
  });
}

// Whether an access outside the bounds may be right after all.
FAULTLINE_RUN_INLINE bool is_tolerated(const bounds& b, std::uint64_t address,
                                       std::uint64_t width) {
  // Some kernels add whole addresses to a null pointer.
  if (b.begin == nullptr) return static_cast<std::int64_t>(address) > fl::int32_max * 16;
  return b.tolerates_neighbours && (b.entry->neighbour_below.covers(address, width) ||
                                    b.entry->neighbour_above.covers(address, width));
}

// Checks `width` bytes from `first`, which must be a multiple of `alignment`.
template <class T>
FAULTLINE_RUN_INLINE void check_bytes(T* first, std::uint64_t width, std::uint32_t alignment,
                                      const bounds& b, const access_site& site) {
  if (!b.is_known || width == 0) return;
  const std::uint64_t address = fl::address_of(first);
  const std::int64_t offset = fl::as_bytes(first) - b.begin;
  const bool is_inside = !fl::check_bounds || address_range{0, b.bytes}.covers(
                                                  static_cast<std::uint64_t>(offset), width);
  const bool is_aligned = !fl::check_alignment || !b.checks_alignment || address % alignment == 0;
  if (is_inside && is_aligned) return;
  if (!is_inside && is_tolerated(b, address, width)) return;

  fault_kind kind = is_inside ? fault_kind::misaligned : fault_kind::out_of_bounds;
  if (b.begin == nullptr) kind = fault_kind::absent;
  const bool is_typed = b.element_size != 0;
  fl::binding_info binding{b.name, nullptr, is_typed ? b.type : fl::type_signature<T>(), 0, 0};
  if (b.entry != nullptr) {
    const bool in_storage = !is_inside && b.entry->storage.covers(address, width);
    binding.table_number = in_storage ? b.entry->binding_inside_storage : b.entry->binding;
  }
  const auto reported_width = static_cast<std::uint32_t>(::min(width, std::uint64_t{1} << 31));
  const auto spec = fl::packed_spec::of(
      fl::check_spec{fl::check_type::pointer_access, site.access_to<T>(), reported_width, alignment}
          .with_shape<fl::row_major<1>>(1));
  report_bytes(site.where, binding,
               {spec, kind, is_typed ? b.element_size : std::uint32_t{fl::size_of<T>}, b.begin,
                offset, static_cast<std::int64_t>(b.bytes)});
  fl::never_reached();
}

// An array or an accessor, and the subscripts given so far.
template <int Rank>
struct indexed_shape {
  const char* name;
  const void* data;
  fl::any_strides<Rank> mapping;
  fl::coordinates<Rank> index;
};

template <int Rank>
FAULTLINE_RUN_FAILURE void report_index(fl::site where, const char* type, fl::packed_spec spec,
                                        indexed_shape<Rank> shape) {
  fl::report_fault({where, {shape.name, nullptr, type, 0, 0}}, fault_kind::out_of_bounds, spec,
                   shape.data, [&](fl::raw_fault& raw) {
                     raw.set_shape(shape.mapping);
                     raw.set_index(shape.index);
                   });
}

template <class T, int Rank>
FAULTLINE_RUN_INLINE void check_index(const indexed_shape<Rank>& shape, const access_site& site) {
  bool is_inside = true;
  fl::each_dim<Rank>(
      [&](int d) { is_inside &= fl::inside(shape.index.at[d], shape.mapping.extents.at[d]); });
  if (is_inside || !fl::check_bounds) return;
  const auto spec = fl::packed_spec::of(
      fl::check_spec{fl::check_type::view_access, site.access_to<T>(), sizeof(T)}
          .with_shape<fl::any_strides<Rank>>(Rank));
  report_index(site.where, fl::type_signature<T>(), spec, shape);
  fl::never_reached();
}

}  // namespace faultline_run
