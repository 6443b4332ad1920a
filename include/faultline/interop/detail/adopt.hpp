// Turns another library's tensor into a view, or refuses it. These checks run in every build.
#pragma once

#include <faultline/detail/host/decode.hpp>
#include <faultline/interop/detail/foreign.hpp>
#include <faultline/interop/detail/target.hpp>
#include <faultline/interop/dtype.hpp>

namespace faultline::detail {

inline std::string explain_gaps(const foreign_tensor& t) {
  std::string text = t.layout_text() + " is not contiguous";
  int64_t stored = 1;
  for (int d = 0; d < t.rank; ++d) {
    if (t.strides[d] != 0) stored = wrapping_mul(stored, t.extents[d]);
  }
  if (stored > 0 && stored < t.size()) {
    text += ": it has " + plural(t.size(), "element") + ", and " + text_of(stored) + " in memory";
  }
  return text + ". Bind it as fl::strided, or make a copy with .contiguous().";
}

inline std::string explain_storage(const foreign_tensor& t, const foreign_storage& storage) {
  return t.layout_text() + " at offset " + text_of(storage.offset) +
         " reaches outside its storage of " + plural(storage.bytes, "byte") +
         ". Look for a storage that was resized or freed after the tensor was made.";
}

inline namespace FAULTLINE_MODE {

// Why the tensor is not of the kind that Target takes, or nothing.
template <class Target>
std::string mismatch(const foreign_tensor& t) {
  using T = typename Target::element_type;
  if (!t.defect.empty()) return t.defect;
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
           ", and the view counts in steps of " + text_of(8 * size_of<T>) +
           ". Export it as uint8, or bind it with a type of that size.";
  }
  if (!Target::flat && t.rank != Target::rank) {
    return "Expected rank " + text_of(Target::rank) + ", got rank " + text_of(t.rank) +
           " with shape " + bracketed(t.shape()) + ". Reshape the tensor, or change the view.";
  }
  if (!t.writable && !stl::is_const_v<T>) {
    return "It is read-only, and the view is writable. Make the elements const, or copy it.";
  }
  if (Target::flat && t.size() > 0 && t.size() >= int64_max / (t.element_bits / 8)) {
    return t.layout_text() + " is too large: its size in bytes must be below 2^63.";
  }
  return Target::contiguous && !t.contiguous() ? explain_gaps(t) : std::string();
}

// With no message, the record has that of the finding.
template <class T>
[[noreturn]] void refuse(const foreign_tensor& t, const finding& found, const std::string& message,
                         name_text name, const site& where) {
  const identity who{view_of(name), where.file, where.line, spell<stl::remove_cv_t<T>>()};
  fault f = decode(found, where, who, nullptr);
  if (!message.empty()) f.message = message;
  f.space = t.memory.host ? memory_space::host : memory_space::global;
  f.extents = t.rank <= max_rank ? t.shape() : std::vector<int64_t>{};
#if FAULTLINE_ANY_CHECK
  process().throw_fault(std::move(f));
#else
  throw_error(f);
#endif
}

template <class View, class Placement>
typename binding_target<View>::type adopt(const foreign_tensor& t, name_text name,
                                          const site& where) {
  using Target = binding_target<View>;
  using T = typename Target::element_type;

  std::string message = mismatch<Target>(t);
  if (message.empty()) message = Placement::objection(t.memory);
  if (!message.empty()) {
    refuse<T>(t, new_finding(problem::foreign, t.data), message, name, where);
  }

  // A pointer to void counts bytes.
  const int64_t scale = stl::is_void_v<T> ? t.element_bits / 8 : 1;
  any_strides<Target::rank> layout{};
  if constexpr (Target::flat) {
    layout = {{{t.size() * scale}}, {{1}}};
  } else {
    layout = t.layout<Target::rank>();
  }

  const terms strict{size_of<T>, align_of<T>, true, Target::narrow, Target::distinct, false};
  room available{};
  if (t.storage) {
    available = {t.storage->offset * scale, t.storage->bytes / int64_t{size_of<T>}, true};
  }
  problem what = objection(t.data, layout, strict, available);
  // Null data would pass for absent, which a tensor with a storage is not.
  if (t.storage && t.data == nullptr && t.size() > 0) what = problem::exceeds_pointer;
  if (what == problem::exceeds_pointer && t.storage) {
    refuse<T>(t, new_finding(problem::foreign, t.data), explain_storage(t, *t.storage), name,
              where);
  }
  if (what != problem::none) {
    refuse<T>(t, refusal(t.data, layout, strict, available), {}, name, where);
  }
  return Target::make(static_cast<T*>(const_cast<void*>(t.data)), layout, name, where);
}

// A view of nothing, which keeps its name for the report of an access.
template <class View>
typename binding_target<View>::type absent(name_text name, const site& where) {
  using T = typename binding_target<View>::element_type;
  return binding_target<View>::make(static_cast<T*>(nullptr), {}, name, where);
}

}  // namespace FAULTLINE_MODE
}  // namespace faultline::detail
