// The message for each problem: what was found, what was needed, and what to do.
#pragma once

#include <faultline/detail/finding.hpp>
#include <faultline/detail/host/text.hpp>

namespace faultline::detail {

FAULTLINE_RARE std::string plural(int64_t n, const char* noun) {
  return text_of(n) + ' ' + noun + (n == 1 ? "" : "s");
}

inline std::vector<int64_t> strides_of(const finding& found) {
  return {found.strides, found.strides + found.shape_rank};
}

FAULTLINE_RARE std::string explain_range(const fault& f, const finding& found) {
  const int64_t first = found.index[found.dim];
  const int64_t extent = found.extents[found.dim];
  const std::string range = plural(found.count, f.element_type == "void" ? "byte" : "element") +
                            " from index " + text_of(first);
  if (found.count < 0) return "The count is " + text_of(found.count) + ". It must not be negative.";
  if (found.what == problem::index && found.count == 1) return {};
  const char* lead = found.what == problem::index ? "The access covers " : "The range is ";
  if (!inside(first, extent)) return lead + range + ", which is outside the extent.";
  return lead + range + ", which is " + text_of(found.count - (extent - first)) + " too many.";
}

FAULTLINE_RARE std::string explain_alignment(const finding& found) {
  return text_of(found.address % found.alignment) + " modulo " + text_of(found.alignment) +
         ", and must be a multiple of " + text_of(found.alignment) + '.';
}

// Splits the arguments of a macro as the preprocessor does.
FAULTLINE_RARE std::vector<std::string> split_arguments(std::string_view text) {
  std::vector<std::string> parts(1);
  int depth = 0;
  char quote = 0;
  bool escaped = false;
  for (const char c : text) {
    if (quote != 0) {
      if (c == quote && !escaped) quote = 0;
      escaped = c == '\\' && !escaped;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '(' || c == ')') {
      depth += c == '(' ? 1 : -1;
    } else if (c == ',' && depth == 0) {
      parts.emplace_back();
      continue;
    }
    if (c != ' ' || !parts.back().empty()) parts.back() += c;
  }
  return parts;
}

// "i < n, i, n" becomes "i < n, with i = 4, n = 4".
FAULTLINE_RARE std::string explain_assertion(const fault& f, std::string_view source) {
  const std::vector<std::string> parts = split_arguments(source);
  const bool named = parts.size() == f.operands.size() + 1;
  std::string text = parts.front();
  for (std::size_t i = 0; i < f.operands.size(); ++i) {
    text += i == 0 ? ", with " : ", ";
    text += (named ? parts[i + 1] + " = " : "") + text_of(f.operands[i]);
  }
  return text;
}

// `f` is the record so far, with all of the finding's operands. `text` is the finding's.
FAULTLINE_RARE std::string explain(const fault& f, const finding& found, const std::string& text) {
  const auto operand = [&](std::size_t i) { return text_of(f.operands.at(i)); };
  const auto shape = [&] {
    return "Shape " + bracketed(f.extents) +
           (found.strided ? " with strides (" + join(strides_of(found)) + ')' : "");
  };
  switch (found.what) {
    case problem::none:
    case problem::refused:
    case problem::foreign: break;
    case problem::index:
    case problem::range: return explain_range(f, found);
    case problem::row_gaps:
      return "The access covers " + plural(found.count, "adjacent element") +
             ", but the last stride is " + text_of(found.strides[found.dim]) +
             " and not 1. Access them one at a time, or make the rows contiguous.";
    case problem::dimension:
      return "There is no dimension " + operand(0) + " in a view of rank " +
             text_of(found.shape_rank) + '.';
    case problem::misaligned:
      return "The address is " + explain_alignment(found) +
             " Align the base and the row pitch, or use a narrower access.";
    case problem::absent: return "Its data pointer is null. Test for that first, or pass the data.";
    case problem::negative_extent:
      return shape() +
             " has a negative extent. Extents are 0 or more: look for an overflow or a "
             "subtraction where it was computed.";
    case problem::size_overflow:
      return shape() +
             " is too large: its size in bytes must be below 2^63. Look for an extent "
             "or a stride that is uninitialised.";
    case problem::misaligned_base:
      return "The base address is " + explain_alignment(found) +
             " Align the buffer, or bind it with a narrower element type.";
    case problem::exceeds_pointer:
      return shape() + " reaches elements " + operand(0) + " to " + operand(1) +
             " of a pointer that has " + operand(2) +
             ". Make the shape smaller, or bind the pointer to all of its buffer.";
    case problem::exceeds_shared:
      return shape() + " at byte " + operand(0) + " needs " + operand(1) +
             " bytes of dynamic shared memory, and this launch has " + operand(2) +
             ". Give the size as the launch's third parameter, and no negative offset.";
    case problem::exceeds_offset32:
      return shape() + " reaches offset " + operand(0) +
             ", and 32-bit offsets end at 2147483647 (or -2147483648). Remove fl::offset32.";
    case problem::overlapping:
      return "It is writable, but dim " + text_of(found.dim) + " has extent " +
             text_of(f.extents.at(static_cast<std::size_t>(found.dim))) +
             " and stride 0, so its elements share an address. Make them const, or add the "
             "option fl::overlapping.";
    case problem::not_contiguous:
      return shape() +
             " is not contiguous, which an fl::tensor must be. Keep it as fl::strided, "
             "or copy it.";
    case problem::overflow:
      return operand(0) + ' ' + text + ' ' + operand(1) + " overflows " + f.element_type +
             ", and wraps to " + operand(2);
    case problem::narrowing:
      return operand(0) + " does not fit in " + f.element_type + ", and wraps to " + operand(1);
    case problem::out_of_range:
      return operand(0) + " is not in [" + operand(1) + ", " + operand(2) + ']';
    case problem::not_finite: return operand(0) + " is not finite";
    case problem::assertion: return explain_assertion(f, text);
  }
  return {};
}

}  // namespace faultline::detail
