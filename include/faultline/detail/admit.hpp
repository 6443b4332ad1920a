// The checks made once, when a pointer or a view is bound.
#pragma once

#include <faultline/detail/raise.hpp>

#ifndef __CUDACC_RTC__
#include <faultline/detail/host/decode.hpp>
#endif

namespace faultline::detail {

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
  int64_t position = 0;
  int64_t extent = 0;
  bool known = false;  // Not for a raw pointer.
};

template <class Layout>
FAULTLINE_INLINE constexpr int first_broadcast(const Layout& layout) {
  int dim = -1;
  for (int d = Layout::rank - 1; d >= 0; --d) {
    dim = layout.stride(d) == 0 && layout.extents.at[d] > 1 ? d : dim;
  }
  return dim;
}

template <class Layout>
FAULTLINE_INLINE constexpr int first_negative(const Layout& layout) {
  int dim = -1;
  for (int d = Layout::rank - 1; d >= 0; --d) dim = layout.extents.at[d] < 0 ? d : dim;
  return dim;
}

template <class Layout>
FAULTLINE_INLINE problem objection(const void* data, const Layout& layout, terms t, room r) {
  const reach far = layout.reached();
  if (t.shape && first_negative(layout) >= 0) return problem::negative_extent;
  if (far.size == 0) return problem::none;
  const uint64_t most = int64_max / t.element_size;
  if (t.shape && (far.size > int64_max || saturating_add(far.below, far.above) >= most)) {
    return problem::size_overflow;
  }
  if (data == nullptr) return problem::none;
  if (!is_aligned(data, t.alignment)) return problem::misaligned_base;
  if (t.offset32 && (far.above > int32_max || far.below > int32_max + 1)) {
    return problem::exceeds_offset32;
  }
  if constexpr (Layout::strided) {
    if (t.distinct && first_broadcast(layout) >= 0) return problem::overlapping;
    if (t.contiguous && !layout.contiguous()) return problem::not_contiguous;
  }
  if (!t.shape || !r.known) return problem::none;
  const bool fits = inside(r.position, r.extent) &&
                    far.below <= static_cast<uint64_t>(r.position) &&
                    far.above < static_cast<uint64_t>(r.extent - r.position);
  return fits ? problem::none : problem::exceeds_pointer;
}

// A test that most strided views pass, and that needs no saturating arithmetic.
template <class Layout>
FAULTLINE_INLINE bool is_ordinary(const Layout& layout, terms t, uint64_t most) {
  uint64_t bits = 0;
  uint64_t above = 0;
  float size = 1;
  bool distinct = true;
  each_dim<Layout::rank>([&](int d) {
    const uint64_t steps = static_cast<uint64_t>(layout.extents.at[d]) - 1;
    const auto stride = static_cast<uint64_t>(layout.stride(d));
    bits |= steps | stride;
    above += steps * stride;
    size *= static_cast<float>(static_cast<uint32_t>(layout.extents.at[d]));
    distinct &= stride != 0;
  });
  return bits < (1 << 30) && above < most && size < 1e18F && (distinct || !t.distinct) &&
         !t.contiguous;
}

// Whether there is no objection. Every thread asks this of every view that it makes, so it takes
// the short way where there is one: a compare with the most elements that the view may reach.
template <class Layout>
FAULTLINE_INLINE bool admissible(const void* data, const Layout& layout, terms t, room r) {
  if (!t.shape) return objection(data, layout, t, r) == problem::none;
  const uint64_t sane = int64_max / t.element_size;
  uint64_t most = sane;
  if (r.known) {  // Its extent is 0 if it is misaligned.
    most = inside(r.position, r.extent) ? static_cast<uint64_t>(r.extent - r.position) : 0;
  } else if (!is_aligned(data, t.alignment)) {
    most = 0;
  }
  if (t.offset32 && most > int32_max) most = int32_max + 1;

  if constexpr (Layout::strided) {
    return is_ordinary(layout, t, most) || objection(data, layout, t, r) == problem::none;
  } else {
    int64_t signs = 0;
    each_dim<Layout::rank>([&](int d) { signs |= layout.extents.at[d]; });
    const uint64_t size = saturated_size(layout.extents);
    return signs >= 0 && (size <= most || (data == nullptr && size <= sane));
  }
}

template <class Layout>
FAULTLINE_INLINE finding refusal(const void* data, const Layout& layout, terms t, room r) {
  finding found = new_finding(objection(data, layout, t, r), data, layout);
  const reach far = layout.reached();
  const auto above = static_cast<int64_t>(far.above);
  const auto below = static_cast<int64_t>(far.below);
  if (found.what == problem::negative_extent) found.dim = first_negative(layout);
  if (found.what == problem::overlapping) found.dim = first_broadcast(layout);
  if (found.what == problem::misaligned_base) blame_alignment(found, address_of(data), t.alignment);
  if (found.what == problem::exceeds_offset32) {
    set_operands(found, scalar::of(far.above > int32_max ? above : wrapping_sub(0, below)));
  }
  if (found.what == problem::exceeds_pointer) {
    set_operands(found, scalar::of(wrapping_sub(r.position, below)),
                 scalar::of(wrapping_add(r.position, above)), scalar::of(r.extent));
  }
  return found;
}

inline namespace FAULTLINE_MODE {

template <class Layout>
FAULTLINE_COLD void raise_binding(site where, origin from, const void* data, Layout layout, terms t,
                                  room r) {
  deliver(where, from, refusal(data, layout, t, r));
}

// The terms for elements of T under this build's switches. A release build keeps one check, and
// on the host alone: that 32-bit offsets are enough.
template <class T>
FAULTLINE_INLINE constexpr terms terms_for(bool offset32 = false, bool distinct = false,
                                           bool contiguous = false) {
  const bool always = offset32 && !on_device;
  return {size_of<T>,
          check_alignment ? align_of<T> : 1,
          check_bounds || always,
          (check_offsets && offset32) || always,
          check_bounds && distinct,
          check_bounds && contiguous};
}

// A release build has no origin, so `name` stands in for it.
template <class T, class Layout>
FAULTLINE_INLINE void admit([[maybe_unused]] T* data, [[maybe_unused]] const Layout& layout,
                            [[maybe_unused]] terms t, [[maybe_unused]] room r,
                            [[maybe_unused]] const origin& from, [[maybe_unused]] name_text name,
                            [[maybe_unused]] const site& where) {
#if FAULTLINE_ANY_CHECK
  if (!admissible(untyped(data), layout, t, r)) {
    raise_binding(where, from, untyped(data), layout, t, r);
  }
#elif !defined(__CUDA_ARCH__)
  if (t.offset32 && !admissible(untyped(data), layout, t, r)) {
    const identity who{view_of(name), where.file, where.line, spell<stl::remove_cv_t<T> >()};
    throw_error(decode({}, refusal(untyped(data), layout, t, r), where, who, nullptr));
  }
#endif
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
