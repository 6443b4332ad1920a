// The check that a new view has the constants of its fl::shape and fl::unit_stride.
#pragma once

#include <faultline/detail/pointer/validate_binding.hpp>
#include <faultline/detail/view/view_faults.hpp>
#include <faultline/detail/view/view_options.hpp>

namespace faultline::detail {

// The first constant that a mapping lacks. Its `dim` is -1 if it has them all. A stride that is
// never used does not count.
template <class Shape, bool UnitStride, class Mapping>
FAULTLINE_INLINE broken_layout<Mapping> first_broken_constant(Mapping mapping) {
  constexpr int last = Mapping::rank - 1;
  broken_layout<Mapping> found{mapping, layout_rule::unit_stride, -1, 1};
  if constexpr (UnitStride) {
    const bool is_used = mapping.extents.at[last] > 1 && wrapping_size(mapping.extents) != 0;
    if (is_used && mapping.stride(last) != 1) found.dim = last;
  }
  each_dim<Mapping::rank>([&](int from_last) {
    const int d = last - from_last;
    const int64_t constant = constants<Shape>::at(d);
    if (constant != dynamic && mapping.extents.at[d] != constant) {
      found = {mapping, layout_rule::constant_extent, d, constant};
    }
  });
  return found;
}

inline namespace FAULTLINE_MODE {

// Faults unless the mapping has these constants. The host checks that in every build, since the
// view would otherwise address other elements. `data` is null for an absent view, which passes.
template <class Shape, bool UnitStride, class T, class Mapping>
FAULTLINE_INLINE void validate_constants([[maybe_unused]] T* data, [[maybe_unused]] Mapping mapping,
                                         [[maybe_unused]] const binding_info& binding,
                                         [[maybe_unused]] name_argument name,
                                         [[maybe_unused]] const site& where) {
  if constexpr ((check_bounds || !on_device) && (constants<Shape>::any || UnitStride)) {
    const auto broken = detail::first_broken_constant<Shape, UnitStride>(mapping);
    if (broken.dim < 0 || data == nullptr) return;
#if FAULTLINE_ANY_CHECK
    fail_layout(where, {binding, detail::as_bytes(data), mapping, {}}, fault_kind::bad_binding,
                broken);
#elif !defined(__CUDA_ARCH__)
    runtime::throw_fault(refusal_record<T>(detail::as_bytes(data), broken, name, where));
#endif
  }
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
