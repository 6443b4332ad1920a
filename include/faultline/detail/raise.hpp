// The cold half of each access check. The hot half is one fused test; these work out which part
// of it failed.
//
// They never return, so the compiler may drop every later check that an earlier one implies. They
// take everything by value, so that nothing of the caller's has to live in memory.
#pragma once

#include <faultline/detail/deliver.hpp>
#include <faultline/detail/layout.hpp>

namespace faultline::detail {

// What an access asks for.
struct request {
  uint32_t size;
  unsigned short alignment;
  access_kind access;
  bool claim;  // Nothing is touched yet, so absent data is no fault.
};

template <class T>
inline constexpr access_kind access_through =
    stl::is_const_v<T> ? access_kind::read : access_kind::unknown;

template <class T, size_t Alignment = align_of<T>>
FAULTLINE_INLINE constexpr request touching(access_kind access = access_through<T>) {
  static_assert(Alignment != 0 && (Alignment & (Alignment - 1)) == 0 && Alignment <= 32768,
                "faultline: an alignment is a power of two, in bytes, up to 32768.");
  return {size_of<T>, Alignment > align_of<T> ? Alignment : align_of<T>, access, false};
}

template <class T>
FAULTLINE_INLINE constexpr request claiming() {
  return {size_of<T>, 1, access_kind::unknown, true};
}

// The bytes of a buffer before element 0, where `at` is element `position`.
FAULTLINE_INLINE int64_t lead_of(const char* begin, const char* at, int64_t position,
                                 int64_t size) {
  return wrapping_sub(static_cast<int64_t>(address_of(at) - address_of(begin)),
                      wrapping_mul(position, size));
}

FAULTLINE_INLINE finding new_finding(problem what, const void* data) {
  finding found{};
  found.what = what;
  found.space = space_of(data);
  found.dim = -1;
  return found;
}

template <class Layout, int Given = 1>
FAULTLINE_INLINE finding new_finding(problem what, const void* data, const Layout& layout,
                                     const coordinates<Given>* index = nullptr) {
  finding found = new_finding(what, data);
  found.strided = Layout::strided;
  found.shape_rank = Layout::rank;
  for (int d = 0; d < Layout::rank; ++d) {
    found.extents[d] = layout.extents.at[d];
    if constexpr (Layout::strided) found.strides[d] = layout.strides.at[d];
  }
  found.index_rank = index != nullptr ? Given : 0;
  for (int d = 0; d < found.index_rank; ++d) found.index[d] = index->at[d];
  return found;
}

template <class... Number>
FAULTLINE_INLINE void set_operands(finding& found, Number... operands) {
  ((found.operands[found.operand_count++] = operands), ...);
}

FAULTLINE_INLINE void blame_alignment(finding& found, uint64_t address, uint32_t alignment) {
  found.address = address;
  found.alignment = alignment;
}

inline namespace FAULTLINE_MODE {

// `counts` elements along each of the leading dimensions, from `corner`.
template <class Layout, int Given>
FAULTLINE_COLD void raise_box(site where, origin from, const void* data, Layout layout,
                              coordinates<Given> corner, coordinates<Given> counts,
                              request wanted) {
  finding found = new_finding(problem::misaligned, data, layout, &corner);
  found.access = wanted.access;
  uint64_t width = from.element_size;
  int64_t offset = 0;
  for (int d = Given - 1; d >= 0; --d) {
    width = saturating_mul(width, magnitude(counts.at[d]));
    offset = wrapping_add(offset, wrapping_mul(corner.at[d], layout.stride(d)));
    if (check_bounds && !inside(corner.at[d], counts.at[d], layout.extents.at[d])) {
      found.what = wanted.claim && counts.at[d] != 1 ? problem::range : problem::index;
      found.dim = d;
      found.count = counts.at[d];
    }
  }
  if (!wanted.claim && width != from.element_size) {
    found.width = width < int64_max ? static_cast<int64_t>(width) : int64_max;
  }

  const bool gaps = wanted.size > from.element_size && layout.stride(Layout::rank - 1) != 1;
  if (check_bounds && data == nullptr && !wanted.claim) {
    found.what = problem::absent;
    found.dim = -1;
  } else if (check_bounds && found.dim < 0 && gaps) {
    found.what = problem::row_gaps;
    found.dim = Given - 1;
    found.count = counts.at[Given - 1];
  } else if (found.dim < 0) {
    blame_alignment(found, address_of(data) + static_cast<uint64_t>(offset) * from.element_size,
                    wanted.alignment);
  }
  deliver(where, from, found);
}

// One access, perhaps of several elements along the last dimension.
template <class Layout, int Given>
FAULTLINE_COLD void raise_index(site where, origin from, const void* data, Layout layout,
                                coordinates<Given> index, request wanted) {
  coordinates<Given> counts{};
  for (int d = 0; d < Given; ++d) counts.at[d] = 1;
  if (wanted.size > from.element_size) counts.at[Given - 1] = wanted.size / from.element_size;
  raise_box(where, from, data, layout, index, counts, wanted);
}

template <class Layout>
FAULTLINE_COLD void raise_dimension(site where, origin from, const void* data, Layout layout,
                                    int64_t dim) {
  finding found = new_finding(problem::dimension, data, layout);
  set_operands(found, scalar::of(dim));
  deliver(where, from, found);
}

// `count` objects from at[i], in a buffer of `bytes` from `begin`. The record counts in the
// elements that were bound, whatever the pointer has been cast to since.
FAULTLINE_COLD void raise_pointer(site where, origin from, const char* begin, int64_t bytes,
                                  const char* at, int64_t position, int64_t i, int64_t count,
                                  request wanted) {
  const int64_t index = wrapping_add(position, i);
  const int64_t size = wanted.size;
  const int64_t unit = from.element_size != 0 ? from.element_size : size;
  const int64_t lead = lead_of(begin, at, position, size);
  coordinates<1> first{{index}};
  [[maybe_unused]] int64_t elements = count;
  if (size != unit || lead != 0) {
    const int64_t offset = lead + to_bytes(index, size);
    first.at[0] = floor_div(offset, unit);
    if (count > 0) elements = (offset - first.at[0] * unit + to_bytes(count, size) - 1) / unit + 1;
  }

  finding found = new_finding(problem::misaligned, begin, row_major<1>{{{bytes / unit}}}, &first);
  found.access = wanted.access;
  if (!wanted.claim && count > 0 && (count != 1 || size != unit))
    found.width = to_bytes(count, size);
  if (check_bounds && begin == nullptr && !wanted.claim) {
    found.what = problem::absent;
  } else if (check_bounds && (lead > bytes || !inside(index, count, (bytes - lead) / size))) {
    found.what = wanted.claim ? problem::range : problem::index;
    found.dim = 0;
    found.count = elements;
  } else {
    blame_alignment(found, address_of(at) + static_cast<uint64_t>(i) * wanted.size,
                    wanted.alignment);
  }
  deliver(where, from, found);
}

// An element that is out of range, or with no ends given, not finite.
template <class Layout, class... Ends>
FAULTLINE_COLD void raise_value(site where, origin from, const void* data, Layout layout,
                                coordinates<Layout::rank> index, scalar value, Ends... ends) {
  finding found = new_finding(sizeof...(Ends) == 0 ? problem::not_finite : problem::out_of_range,
                              data, layout, &index);
  found.access = access_kind::read;
  set_operands(found, value, ends...);
  deliver(where, from, found);
}

// A fault in a thread's own numbers, of type T. No memory is involved.
template <class T, class... Number>
FAULTLINE_COLD void raise_numbers(site where, problem what, const char* text, Number... operands) {
  finding found = new_finding(what, nullptr);
  if (on_device) found.space = memory_space::local;
  set_operands(found, operands...);
  if constexpr (stl::is_void_v<T>) {
    deliver(where, {}, found, text);
  } else {
    deliver(where, bound_origin<T>({}, {}), found, text);
  }
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
