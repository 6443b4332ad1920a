// The checks made once, when a pointer or a view is bound.
#pragma once

#include <faultline/detail/raise.hpp>
#include <faultline/detail/terms.hpp>

#ifndef __CUDACC_RTC__
#include <faultline/detail/host/decode.hpp>
#endif

namespace faultline::detail {

// A test that most strided views pass, and whose sums cannot overflow. An empty view may pass it.
template <class Layout>
FAULTLINE_INLINE bool is_ordinary(const Layout& layout, terms t, uint64_t most) {
  int64_t bits = 0;
  uint64_t above = 0;
  bool distinct = true;
  each_dim<Layout::rank>([&](int d) {
    const int64_t extent = layout.extents.at[d];
    const int64_t stride = layout.stride(d);
    bits |= extent | stride;
    above += static_cast<uint64_t>(wrapping_sub(wrapping_mul(extent, stride), stride));
    distinct &= stride != 0;
  });
  bool ordinary = inside(bits, 1 << 30) && !t.contiguous;
  ordinary &= above < most;
  ordinary &= Layout::rank <= 2 || !roughly_exceeds(layout.extents, 0x1p62F);
  ordinary &= distinct || !t.distinct;
  return ordinary;
}

// The full test, for the other strided views. Inlined, it would cost every kernel registers.
template <int Rank>
FAULTLINE_OUTLINED bool passes_in_full(const void* data, any_strides<Rank> layout, terms t,
                                       room r) {
  return objection(data, layout, t, r) == problem::none;
}

// Whether there is no objection. Every thread asks this of every view that it makes, so it takes
// the short way where there is one: a compare with the most elements that the view may reach.
template <class Layout>
FAULTLINE_INLINE bool admissible(const void* data, bool present, const Layout& layout, terms t,
                                 room r) {
  const void* const given = present ? data : nullptr;
  if (!t.shape) return objection(given, layout, t, r) == problem::none;
  const uint64_t sane = int64_max / t.element_size;
  uint64_t most = sane;
  if (r.known) {  // Its extent is 0 if it is misaligned.
    most = saturating_sub(r.extent, r.position);
  } else if (!is_aligned(data, t.alignment)) {
    most = 0;
  }
  if (t.offset32 && most > int32_max) most = int32_max + 1;
  if (!present) most = sane;

  if constexpr (Layout::strided) {
    return is_ordinary(layout, t, most) || passes_in_full<Layout::rank>(given, layout, t, r);
  } else if constexpr (Layout::rank == 1) {
    return static_cast<uint64_t>(layout.extents.at[0]) <= most;
  } else {
    int64_t signs = 0;
    each_dim<Layout::rank>([&](int d) { signs |= layout.extents.at[d]; });
    const bool wraps = may_wrap(layout.extents);
    const uint64_t size = wrapping_size(layout.extents);
    return signs >= 0 && !wraps && size <= most;
  }
}

// The host works out what is wrong, which spares every kernel the code and the registers.
template <class Layout>
FAULTLINE_INLINE finding refusal(const void* data, const Layout& layout, terms t, room r) {
  finding found = new_finding(problem::refused, data, layout);
  found.address = address_of(data);
  found.asked = t;
  found.available = r;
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
FAULTLINE_INLINE void admit([[maybe_unused]] T* data, [[maybe_unused]] bool present,
                            [[maybe_unused]] const Layout& layout, [[maybe_unused]] terms t,
                            [[maybe_unused]] room r, [[maybe_unused]] const origin& from,
                            [[maybe_unused]] name_text name, [[maybe_unused]] const site& where) {
#if FAULTLINE_ANY_CHECK
  if (!admissible(bytes_at(data), present, layout, t, r)) {
    raise_binding(where, from, present ? bytes_at(data) : nullptr, layout, t, r);
  }
#elif !defined(__CUDA_ARCH__)
  if (t.offset32 && !admissible(bytes_at(data), present, layout, t, r)) {
    const identity who{view_of(name), where.file, where.line, spell<stl::remove_cv_t<T> >()};
    throw_error(decode(refusal(bytes_at(data), layout, t, r), where, who, nullptr));
  }
#endif
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
