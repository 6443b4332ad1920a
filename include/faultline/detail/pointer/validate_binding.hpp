// The checks made once, when a pointer or a view is bound.
#pragma once

#include <faultline/detail/fault/make_binding_info.hpp>
#include <faultline/detail/pointer/quick_binding.hpp>

namespace faultline::detail {

// The full test, for the other strided views. Inlined, it would cost every kernel registers.
template <int Rank>
FAULTLINE_OUTLINED bool passes_every_rule(const void* data, any_strides<Rank> mapping,
                                          binding_rules rules, parent_bounds parent) {
  return first_violation(data, mapping, rules, parent) == violation::none;
}

// Whether first_violation would find nothing. The rules are folded into one limit on the view's
// size where they can be.
template <class Mapping>
FAULTLINE_INLINE bool is_valid_binding(const void* data, bool present, const Mapping& mapping,
                                       binding_rules rules, parent_bounds parent) {
  const void* const data_if_present = present ? data : nullptr;
  if (!rules.valid_shape) {
    return first_violation(data_if_present, mapping, rules, parent) == violation::none;
  }
  const uint64_t addressable = int64_max / rules.element_size;
  uint64_t max_elements = addressable;
  if (parent.known) {  // Its extent is 0 if it is misaligned.
    max_elements = saturating_sub(parent.extent, parent.position);
  } else if (!is_aligned(data, rules.alignment)) {
    max_elements = 0;
  }
  if (rules.offset32 && max_elements > int32_max) max_elements = int32_max + 1;
  if (!present) max_elements = rules.required ? 0 : addressable;

  if constexpr (Mapping::strided) {
    return (!rules.offset32 && is_plainly_valid(mapping, rules, max_elements)) ||
           passes_every_rule<Mapping::rank>(data_if_present, mapping, rules, parent);
  } else if constexpr (Mapping::rank == 1) {
    return static_cast<uint64_t>(mapping.extents.at[0]) <= max_elements;
  } else {
    int64_t signs = 0;
    each_dim<Mapping::rank>([&](int d) { signs |= mapping.extents.at[d]; });
    const bool wraps = may_wrap(mapping.extents);
    const uint64_t size = wrapping_size(mapping.extents);
    return signs >= 0 && !wraps && size <= max_elements;
  }
}

// The facts of a refused binding. The host finds out which rule it broke.
template <class Mapping>
struct refusal_facts {
  Mapping mapping;
  binding_rules rules;
  parent_bounds parent;

  static FAULTLINE_INLINE constexpr packed_spec spec() {
    return packed_spec::of(check_spec{check_type::binding}.with_shape<Mapping>());
  }

  FAULTLINE_INLINE void operator()(raw_fault& raw) const {
    raw.set_shape(mapping);
    raw.rules = rules;
    raw.parent = parent;
  }
};

inline namespace FAULTLINE_MODE {

template <class Mapping>
FAULTLINE_FAILURE void fail_binding(site where, binding_info binding, const void* data,
                                    refusal_facts<Mapping> facts) {
  constexpr auto spec = refusal_facts<Mapping>::spec();
  report_fault({where, binding}, fault_kind::bad_binding, spec, data, facts);
}

#ifndef __CUDACC_RTC__
// The record of a binding that the host refuses before it has a binding_info.
template <class T, class Mapping>
fault refusal_record(const void* data, const refusal_facts<Mapping>& facts, name_argument name,
                     const site& where) {
  return runtime::describe_refusal(
      host_raw_fault(fault_kind::bad_binding, facts.spec(), data, facts),
      {name, where, type_signature<T>()});
}
#endif

// The rules for elements of T under this build's switches. A release build keeps one check, and
// on the host alone: that 32-bit offsets are enough.
template <class T>
FAULTLINE_INLINE constexpr binding_rules rules_for(bool offset32 = false, bool no_broadcast = false,
                                                   bool contiguous = false, bool required = false) {
  const bool in_every_build = offset32 && !on_device;
  return {size_of<T>,
          check_alignment ? align_of<T> : 1,
          check_bounds || in_every_build,
          (check_offsets && offset32) || in_every_build,
          check_bounds && no_broadcast,
          check_bounds && contiguous,
          check_bounds && required};
}

// A release build has no binding_info, so its report uses `name`. `elements_ahead` is that of
// a binding_source, or 0.
template <class T, class Mapping>
FAULTLINE_INLINE void validate_binding(
    [[maybe_unused]] T* data, [[maybe_unused]] bool present, [[maybe_unused]] Mapping mapping,
    [[maybe_unused]] binding_rules rules, [[maybe_unused]] parent_bounds parent,
    [[maybe_unused]] uint32_t elements_ahead, [[maybe_unused]] const binding_info& binding,
    [[maybe_unused]] name_argument name, [[maybe_unused]] const site& where) {
#if FAULTLINE_ANY_CHECK
  if (FAULTLINE_DETAIL_LIKELY(is_plainly_valid(mapping, rules, elements_ahead))) return;
  mapping = widened_late(mapping);
  if (!is_valid_binding(detail::as_bytes(data), present, mapping, rules, parent)) {
    fail_binding<Mapping>(where, binding, present ? detail::as_bytes(data) : nullptr,
                          {mapping, rules, parent});
  }
#elif !defined(__CUDA_ARCH__)
  if (rules.offset32 &&
      !is_valid_binding(detail::as_bytes(data), present, mapping, rules, parent)) {
    runtime::throw_fault(
        refusal_record<T, Mapping>(detail::as_bytes(data), {mapping, rules, parent}, name, where));
  }
#endif
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
