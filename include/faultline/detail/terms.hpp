// What a binding must satisfy, and which rule one breaks.
#pragma once

#include <faultline/detail/finding.hpp>
#include <faultline/detail/layout.hpp>

namespace faultline::detail {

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

}  // namespace faultline::detail
