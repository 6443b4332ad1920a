// The checks made once, when a pointer or a view is bound.
#pragma once

#include <faultline/detail/fault/make_binding_info.hpp>
#include <faultline/detail/pointer/quick_binding.hpp>

namespace faultline::detail {

// The full test, for a strided view that failed the quick one. It is not inlined, since that would
// cost every kernel registers.
template <int Rank>
FAULTLINE_OUTLINED bool passes_full_test(const void* data, any_strides<Rank> mapping,
                                         binding_rules rules, parent_bounds parent) {
  return first_violation(data, mapping, rules, parent) == violation::none;
}

// Whether the binding meets every rule: the same answer as first_violation, in fewer instructions.
// Where it can, it turns the rules into one limit on the number of elements.
template <class Mapping>
FAULTLINE_INLINE bool is_valid_binding(const void* data, bool present, const Mapping& mapping,
                                       binding_rules rules, parent_bounds parent) {
  const void* const data_if_present = present ? data : nullptr;
  if (!rules.valid_shape) {
    return first_violation(data_if_present, mapping, rules, parent) == violation::none;
  }
  const uint64_t addressable = int64_max / rules.element_size;
  uint64_t max_elements = addressable;
  if (parent.known) {  // A misaligned parent has an extent of 0, so this tests alignment too.
    max_elements = saturating_sub(parent.extent, parent.position);
  } else if (!is_aligned(data, rules.alignment)) {
    max_elements = 0;
  }
  if (rules.offset32 && max_elements > int32_max) max_elements = int32_max + 1;
  if (!present) max_elements = rules.required ? 0 : addressable;

  if constexpr (Mapping::strided) {
    return (!rules.offset32 && passes_quick_test(mapping, rules, max_elements)) ||
           passes_full_test<Mapping::rank>(data_if_present, mapping, rules, parent);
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

// What is recorded about a refused binding. From this, the host works out which rule it broke.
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
// The fault record for a binding that the host refuses before registering it, as a release build
// and the adapters do.
template <class T, class Facts>
fault refusal_record(const void* data, const Facts& facts, name_argument name, const site& where) {
  return runtime::describe_refusal(
      host_raw_fault(fault_kind::bad_binding, facts.spec(), data, facts),
      {name, where, type_signature<T>()});
}
#endif

// The rules that apply to a binding of T under this build's switches. A release build keeps one,
// and only on the host: the offsets of an fl::offset32 view must fit in an int.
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

// Faults unless the binding meets `rules`. A checked build reports it under `binding`, and a
// release build, which has no binding_info, under `name`. `elements_to_end` comes from a
// binding_source, or is 0 to force the full test.
template <class T, class Mapping>
FAULTLINE_INLINE void validate_binding(
    [[maybe_unused]] T* data, [[maybe_unused]] bool present, [[maybe_unused]] Mapping mapping,
    [[maybe_unused]] binding_rules rules, [[maybe_unused]] parent_bounds parent,
    [[maybe_unused]] uint32_t elements_to_end, [[maybe_unused]] const binding_info& binding,
    [[maybe_unused]] name_argument name, [[maybe_unused]] const site& where) {
#if FAULTLINE_ANY_CHECK
  if (FAULTLINE_DETAIL_LIKELY(passes_quick_test(mapping, rules, elements_to_end))) return;
  mapping = widened_late(mapping);
  if (!is_valid_binding(detail::as_bytes(data), present, mapping, rules, parent)) {
    fail_binding<Mapping>(where, binding, present ? detail::as_bytes(data) : nullptr,
                          {mapping, rules, parent});
  }
#elif !defined(__CUDA_ARCH__)
  if (rules.offset32 &&
      !is_valid_binding(detail::as_bytes(data), present, mapping, rules, parent)) {
    const refusal_facts<Mapping> facts{mapping, rules, parent};
    runtime::throw_fault(refusal_record<T>(detail::as_bytes(data), facts, name, where));
  }
#endif
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
