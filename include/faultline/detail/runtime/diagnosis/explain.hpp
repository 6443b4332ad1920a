// The message for each fault_reason: what was found, what was needed, and what to do.
#pragma once

#include <faultline/detail/runtime/diagnosis/assertion_text.hpp>
#include <faultline/detail/runtime/diagnosis/diagnosis.hpp>
#include <faultline/detail/runtime/output/text.hpp>

namespace faultline::detail {

FAULTLINE_COLD std::string explain_range(const diagnosis& found, std::string_view element_type) {
  const int64_t first = found.index[static_cast<size_t>(found.dim)];
  const int64_t extent = found.extents[static_cast<size_t>(found.dim)];
  const std::string range = plural(found.count, element_type == "void" ? "byte" : "element") +
                            " from index " + std::to_string(first);
  if (found.count < 0) {
    return "It runs backwards, from " + std::to_string(first) + " to " +
           std::to_string(wrapping_add(first, found.count)) + ". A count must not be negative.";
  }
  if (found.reason == fault_reason::index && found.count == 1) return {};
  const char* lead = found.reason == fault_reason::index ? "The access covers " : "The range is ";
  if (!inside(first, extent)) return lead + range + ", which is outside the extent.";
  return lead + range + ", which is " + std::to_string(found.count - (extent - first)) +
         " too many.";
}

// A void pointer counts in bytes. This sentence restates its fault in the `type` that it was cast
// to.
FAULTLINE_COLD std::string explain_as_accessed(const diagnosis& found, const std::string& type) {
  const auto& [size, index, count, extent] = found.accessed;
  const bool is_outside =
      found.reason == fault_reason::index || found.reason == fault_reason::range;
  if (!is_outside || type.empty() || size <= 1 || count <= 0) return {};
  return " As " + type + ", that is " + (count > 1 ? plural(count, "element") + " from " : "") +
         "index " + std::to_string(index) + ", extent " + std::to_string(extent) + '.';
}

FAULTLINE_COLD std::string explain_alignment(const diagnosis& found) {
  return std::to_string(found.address % static_cast<uint64_t>(found.alignment)) + " modulo " +
         std::to_string(found.alignment) + ", and must be a multiple of " +
         std::to_string(found.alignment) + '.';
}

// "i < n, i, n" becomes "i < n, with i = 4, n = 4". `message` is the user's own, if there is one.
FAULTLINE_COLD std::string explain_assertion(const std::vector<number>& values,
                                             std::string_view source, const std::string& message) {
  const std::vector<std::string> parts = split_arguments(source);
  const bool has_message = !message.empty() || (parts.size() > 1 && parts[1] == "\"\"");
  const std::size_t first_value = has_message && parts.size() > 1 ? 2 : 1;
  // Values are shown without names if the source cannot be matched to them. That is so if a macro
  // stands for several, or if an expression ends in "...", as a pack or a text that was cut does.
  bool named = parts.size() == first_value + values.size();
  for (std::size_t i = first_value; named && i < parts.size(); ++i) {
    named = parts[i].size() < 3 || parts[i].compare(parts[i].size() - 3, 3, "...") != 0;
  }
  std::string text = (message.empty() ? "" : message + ": ") + parts.front();
  for (std::size_t i = 0; i < values.size(); ++i) {
    text += i == 0 ? ", with " : ", ";
    text += (named ? parts[first_value + i] + " = " : "") + number_text(values[i]);
  }
  return text;
}

FAULTLINE_COLD std::string shape_text(const diagnosis& found) {
  return "Shape " + bracketed(found.extents) +
         (found.strided ? " with strides (" + join(found.strides) + ')' : "");
}

FAULTLINE_COLD std::string explain_broken_rule(const diagnosis& found) {
  const auto given = [&](size_t i) { return number_text(found.numbers[i]); };
  const std::string shape = shape_text(found);
  switch (found.broken_rule) {
    case violation::none: break;
    case violation::negative_extent:
      return shape +
             " has a negative extent. Extents are 0 or more: look for an overflow or a "
             "subtraction where it was computed.";
    case violation::size_overflow:
      return shape +
             " is too large: its size in bytes must be below 2^63. Look for an extent "
             "or a stride that is uninitialised.";
    case violation::null_data:
      return shape +
             " has null data, and the view is fl::required. Pass the data, or remove the option "
             "if it may be absent.";
    case violation::misaligned_base:
      return "The base address is " + explain_alignment(found) +
             " Align the buffer, or bind it with a narrower element type.";
    case violation::exceeds_parent:
      return shape + " reaches elements " + given(0) + " to " + given(1) +
             " of a pointer that has " + given(2) +
             ". Make the shape smaller, or bind the pointer to all of its buffer.";
    case violation::exceeds_offset32:
      return shape + " reaches offset " + given(0) +
             ", and 32-bit offsets end at 2147483647 (or -2147483648). Remove fl::offset32.";
    case violation::overlapping:
      return "It is writable, but dim " + std::to_string(found.dim) + " has extent " +
             std::to_string(found.extents[static_cast<size_t>(found.dim)]) +
             " and stride 0, so its elements share an address. Make them const, or add the "
             "option fl::overlapping.";
    case violation::not_contiguous:
      return shape +
             " is not contiguous, which an fl::tensor must be. Keep it as fl::strided, "
             "or copy it.";
  }
  return {};
}

FAULTLINE_COLD std::string explain_broken_layout(const diagnosis& found) {
  const std::string shape = shape_text(found);
  const std::string needed = number_text(found.numbers[0]);
  const std::string dim = std::to_string(found.dim);
  switch (found.broken_layout) {
    case layout_rule::constant_extent:
      return shape + " differs from the view's fl::shape, whose dim " + dim + " is " + needed +
             ". Pass that extent, or make it fl::dynamic.";
    case layout_rule::unit_stride:
      return shape +
             " does not end in the stride of 1 that fl::unit_stride promises. Make the rows "
             "contiguous, or remove the option.";
    case layout_rule::same_size:
      return shape + " cannot be reshaped to " + bracketed(found.new_extents) +
             ". Give extents of 0 or more that have the same product.";
    case layout_rule::contiguous:
      return shape + " is not contiguous, so it cannot be reshaped to " +
             bracketed(found.new_extents) + ". Reshape each row, or copy it.";
    case layout_rule::whole_vectors:
      return shape + " has rows that are not a whole number of vectors of " + needed +
             ". Leave the rest out with subview, or use a narrower vector.";
    case layout_rule::adjacent_lanes:
      return shape + " does not end in a stride of 1, so it has no vectors of " + needed +
             ". Access the elements one at a time, or make the rows contiguous.";
    case layout_rule::aligned_rows:
      return shape + " has a stride in dim " + dim + " that is not a whole number of vectors of " +
             needed + ". Pad the rows, or use a narrower vector.";
    case layout_rule::aligned_start:
      return "The address of the first vector is " + explain_alignment(found) +
             " Align it, or use a narrower vector.";
  }
  return {};
}

FAULTLINE_COLD std::string explain_wrong_space(const diagnosis& found) {
  const auto needed = static_cast<memory_space>(*std::get_if<int64_t>(found.numbers.data()));
  return std::string("It is in ") + to_string(found.space) + " memory, and this needs " +
         to_string(needed) + " memory. The operands of a copy may be swapped.";
}

FAULTLINE_COLD std::string explain_unwritten(const diagnosis& found, const std::string& name) {
  const std::string left = number_text(found.numbers[0]);
  return left + " of " + number_text(found.numbers[1]) + " elements of " +
         (name.empty() ? "an unnamed output" : '"' + name + '"') +
         (left == "1" ? " was" : " were") + " not written, the first at " +
         (found.index.size() == 1 ? join(found.index) : bracketed(found.index));
}

// `expression` is an operator, or the source of an assertion, whose own message is `remark`.
FAULTLINE_COLD std::string explain(const diagnosis& found, const std::string& name,
                                   const std::string& element_type, const std::string& expression,
                                   const std::string& remark) {
  const auto given = [&](size_t i) { return number_text(found.numbers[i]); };
  switch (found.reason) {
    case fault_reason::index:
    case fault_reason::range: return explain_range(found, element_type);
    case fault_reason::row_gaps:
      return "The access covers " + plural(found.count, "adjacent element") +
             ", but the last stride is " + std::to_string(found.strides.back()) +
             " and not 1. Access them one at a time, or make the rows contiguous.";
    case fault_reason::dimension:
      return "There is no dimension " + given(0) + " in a view of rank " +
             std::to_string(found.extents.size()) + '.';
    case fault_reason::misaligned:
      return "The address is " + explain_alignment(found) +
             " Align the base and the row pitch, or use a narrower access.";
    case fault_reason::absent:
      return "Its data pointer is null. Test for that first, or pass the data.";
    case fault_reason::broken_rule: return explain_broken_rule(found);
    case fault_reason::exceeds_shared:
      return shape_text(found) + " at byte " + given(0) + " needs " + given(1) +
             " bytes of dynamic shared memory, and this launch has " + given(2) +
             ". Give the size as the launch's third parameter, and no negative offset.";
    case fault_reason::overflow:
      return given(0) + ' ' + expression + ' ' + given(1) + " overflows " + element_type +
             ", and wraps to " + given(2);
    case fault_reason::narrowing:
      return given(0) + " does not fit in " + element_type + ", and wraps to " + given(1);
    case fault_reason::out_of_range:
      return given(0) + " is not in [" + given(1) + ", " + given(2) + ']';
    case fault_reason::not_finite: return given(0) + " is not finite";
    case fault_reason::assertion: return explain_assertion(found.numbers, expression, remark);
    case fault_reason::broken_layout: return explain_broken_layout(found);
    case fault_reason::wrong_space: return explain_wrong_space(found);
    case fault_reason::unwritten: return explain_unwritten(found, name);
  }
  return {};
}

}  // namespace faultline::detail
