// Turns another library's tensor into a view, or refuses it. These checks run in every build.
#pragma once

#include <faultline/interop/detail/binding_options.hpp>
#include <faultline/interop/detail/foreign.hpp>
#include <faultline/interop/detail/target.hpp>
#include <faultline/interop/dtype.hpp>

namespace faultline::detail {

// The error message for a tensor that had to be contiguous, and is not.
inline std::string explain_not_contiguous(const foreign_tensor& t, bool as_pointer) {
  std::string text = t.layout_text() + " is not contiguous";
  int64_t stored = 1;
  for (int d = 0; d < t.rank; ++d) {
    if (t.strides[d] != 0) stored = wrapping_mul(stored, t.extents[d]);
  }
  if (stored > 0 && stored < t.size()) {
    text += ": it has " + plural(t.size(), "element") + ", and " + std::to_string(stored) +
            " in memory";
  }
  text += ". Bind it as fl::strided, or make a copy with .contiguous().";
  return as_pointer ? text + " If the kernel takes its strides, pass fl::allow_strides." : text;
}

// Whether the distance from the tensor's lowest element to its highest, in bytes, overflows an
// int64_t.
inline bool is_too_large(const foreign_tensor& t) {
  if (t.size() <= 0) return false;
  const memory_span span = t.span();
  const uint64_t elements = saturating_add(saturating_add(span.below, span.above), 1);
  return elements >= static_cast<uint64_t>(int64_max / (t.element_bits / 8));
}

// The error message for a tensor that does not fit in its storage.
inline std::string explain_storage(const foreign_tensor& t, const foreign_storage& storage) {
  return t.layout_text() + " at offset " + std::to_string(storage.offset) +
         " reaches outside its storage of " + plural(storage.bytes, "byte") +
         ". Look for a storage that was resized or freed after the tensor was made.";
}

inline namespace FAULTLINE_MODE {

// The error message for a tensor whose dtype, rank or layout does not suit Target, or an empty
// string.
template <class Target>
std::string explain_mismatch(const foreign_tensor& t, bool allow_strides) {
  using T = typename Target::element_type;
  if (!t.why_unbindable.empty()) return t.why_unbindable;
  if constexpr (!stl::is_void_v<T>) {
    const std::string needed = dtype_of<stl::remove_cv_t<T>>();
    if (t.dtype != needed) {
      return "Expected " + needed + ", got " + t.dtype +
             ". Convert the tensor, or bind it with the element type that it has.";
    }
  }
  const bool whole_elements = stl::is_void_v<T> ? t.element_bits > 0 && t.element_bits % 8 == 0
                                                : t.element_bits == int64_t{8 * size_of<T>};
  if (!whole_elements) {
    return "Its " + t.dtype + " elements have " + plural(t.element_bits, "bit") +
           ", and the view counts in steps of " + std::to_string(8 * size_of<T>) +
           ". Export it as uint8, or bind it with a type of that size.";
  }
  if (!Target::flat && t.rank != Target::rank) {
    return "Expected rank " + std::to_string(Target::rank) + ", got rank " +
           std::to_string(t.rank) + " with shape " + bracketed(t.shape()) +
           ". Reshape the tensor, or change the view.";
  }
  if (!t.writable && !stl::is_const_v<T>) {
    return "It is read-only, and the view is writable. Make the elements const, or copy it.";
  }
  if (Target::flat && is_too_large(t)) {
    return t.layout_text() + " is too large: its size in bytes must be below 2^63.";
  }
  const bool has_gaps = Target::contiguous && !allow_strides && !t.contiguous();
  return has_gaps ? explain_not_contiguous(t, Target::flat) : std::string();
}

// Adds the tensor's shape and memory space to a record, and throws it. `message` replaces the
// record's own, unless it is empty.
[[noreturn]] inline void refuse(const foreign_tensor& t, fault f, const std::string& message) {
  if (!message.empty()) f.message = message;
  f.space = t.memory.host ? memory_space::host : memory_space::global;
  f.extents = t.rank <= max_rank ? t.shape() : std::vector<int64_t>{};
#if FAULTLINE_ANY_CHECK
  runtime::report_host_fault(std::move(f));
#else
  runtime::throw_fault(f);
#endif
}

// Refuses a tensor for a reason that binding_rules does not cover. The record is made with every
// rule off, and `message` gives the reason.
template <class T>
[[noreturn]] void refuse_with_message(const foreign_tensor& t, const std::string& message,
                                      name_argument name, const site& where) {
  const refusal_facts<row_major<1>> no_rules{
      {}, {size_of<T>, 1, false, false, false, false, false}, {}};
  refuse(t, refusal_record<T>(t.data, no_rules, name, where), message);
}

// Registers the binding. One made with fl::on_cpu does not set up fault reporting on a device.
template <class T, class Options>
binding_info foreign_binding(const void* data, name_argument name, const site& where) {
  if constexpr (Options::is_for_host) {
    return named_host_binding<T>(name, where);
  } else {
    return named_binding<T>(data, name, where);
  }
}

// Validates the tensor, and makes a View of it. Throws fl::error if it does not suit View.
template <class View, class Options>
typename binding_target<View>::type bind_foreign(const foreign_tensor& t, name_argument name,
                                                 const site& where) {
  using Target = binding_target<View>;
  using T = typename Target::element_type;
  static_assert(Target::flat || !Options::allow_strides,
                "faultline: fl::allow_strides is for an fl::ptr. A view with strides is an "
                "fl::strided.");

  std::string message = explain_mismatch<Target>(t, Options::allow_strides);
  if (message.empty()) message = Options::placement::why_unsuitable(t.memory);
  if (!message.empty()) refuse_with_message<T>(t, message, name, where);

  // A pointer to void counts bytes.
  const int64_t scale = stl::is_void_v<T> ? t.element_bits / 8 : 1;
  any_strides<Target::rank> mapping{};
  int64_t below = 0;  // How far a pointer's lowest element lies below element [0, ..., 0].
  if constexpr (Target::flat) {
    const memory_span span = t.span();
    const int64_t count =
        t.size() > 0 ? static_cast<int64_t>(span.below + span.above + 1) : t.size();
    mapping = {{{count * scale}}, {{1}}};
    if (count > 0 && t.data != nullptr) below = static_cast<int64_t>(span.below) * scale;
  } else {
    mapping = t.mapping<Target::rank>();
  }

  const binding_rules rules{size_of<T>,           align_of<T>,          true,
                            Target::has_offset32, Target::no_broadcast, false,
                            Target::is_required};
  parent_bounds storage{};
  if (t.storage) {
    storage = {t.storage->offset * scale - below, t.storage->bytes / int64_t{size_of<T>}, true,
               false};
  }
  const violation broken = first_violation(t.data, mapping, rules, storage);
  // A tensor whose storage was freed has null data. Refuse it here, or it would pass as an absent
  // view.
  if (t.storage && (broken == violation::exceeds_parent || (t.data == nullptr && t.size() > 0))) {
    refuse_with_message<T>(t, explain_storage(t, *t.storage), name, where);
  }
  if (broken != violation::none) {
    const refusal_facts<decltype(mapping)> facts{mapping, rules, storage};
    refuse(t, refusal_record<T>(t.data, facts, name, where), {});
  }
  if constexpr (!Target::flat) {
    const auto constant = Target::broken_constant(mapping);
    if (constant.dim >= 0) refuse(t, refusal_record<T>(t.data, constant, name, where), {});
  }
  T* const data = static_cast<T*>(const_cast<void*>(t.data));
  const binding_info binding = foreign_binding<T, Options>(t.data, name, where);
  if constexpr (Target::flat) {
    return Target::make_unchecked(data, mapping, binding, below);
  } else {
    return Target::make_unchecked(data, mapping, binding);
  }
}

// An absent view, for a missing tensor. It keeps its name for the report of any access to it.
template <class View, class Options>
typename binding_target<View>::type bind_absent(name_argument name, const site& where) {
  using T = typename binding_target<View>::element_type;
  if constexpr (binding_target<View>::is_required) {
    refuse_with_message<T>({},
                           "There is no tensor, and the view is fl::required. Pass one, or remove "
                           "the option if it may be absent.",
                           name, where);
  }
  return binding_target<View>::make_unchecked(nullptr, {},
                                              foreign_binding<T, Options>(nullptr, name, where));
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
