// The fault record as a report for people.
#pragma once

#include <faultline/detail/core/arithmetic.hpp>
#include <faultline/detail/runtime/output/source_quote.hpp>
#include <faultline/detail/runtime/output/text.hpp>
#include <faultline/fault.hpp>

namespace faultline::detail {

FAULTLINE_COLD std::string subject_of(const fault& f) {
  if (!f.name.empty()) {
    return escape(f.name, escape_style::quoted_terminal) +
           (f.parameter.empty() ? "" : " (passed as " + escape(f.parameter) + ')');
  }
  if (f.kind == fault_kind::bad_binding) return "an unnamed pointer or view";
  if (f.kind == fault_kind::absent) return "an unnamed null pointer";
  return std::string("unnamed ") + to_string(f.space) + " memory";
}

FAULTLINE_COLD std::string access_of(const fault& f) {
  if (f.access == access_kind::read) return "read of " + subject_of(f);
  return (f.access == access_kind::write ? "write to " : "access to ") + subject_of(f);
}

// Whether a range is at fault although its first index is inside the extent.
FAULTLINE_COLD bool starts_in_bounds(const fault& f) {
  const auto dim = static_cast<std::size_t>(f.dim);
  return f.kind == fault_kind::out_of_bounds && f.length != 0 && dim < f.index.size() &&
         dim < f.extents.size() && inside(f.index[dim], f.extents[dim]);
}

// The last index of such a range.
inline int64_t last_index(const fault& f) {
  const auto first = static_cast<uint64_t>(f.index[static_cast<std::size_t>(f.dim)]);
  const uint64_t last = first + static_cast<uint64_t>(f.length) - 1;
  return last < int64_max ? static_cast<int64_t>(last) : int64_max;
}

// What is wrong along the dimension at fault.
FAULTLINE_COLD std::string overrun_of(const fault& f) {
  const auto dim = static_cast<std::size_t>(f.dim);
  const std::string index = std::to_string(f.index[dim]);
  const std::string extent = ", extent " + std::to_string(f.extents[dim]);
  if (!starts_in_bounds(f)) return "index " + index + extent;
  if (f.length < 0) return "a range of " + plural(f.length, "element");
  if (last_index(f) < f.extents[dim]) return plural(f.length, "element") + " that are not adjacent";
  return "indices " + index + " to " + std::to_string(last_index(f)) + extent;
}

FAULTLINE_COLD std::string headline(const fault& f) {
  switch (f.kind) {
    case fault_kind::out_of_bounds: break;
    case fault_kind::misaligned: return "misaligned " + access_of(f);
    case fault_kind::offset_overflow: return "integer overflow: " + escape(f.message);
    case fault_kind::absent: return access_of(f) + (f.name.empty() ? "" : ", which is absent");
    case fault_kind::bad_value: return "bad value in " + subject_of(f) + ": " + escape(f.message);
    case fault_kind::bad_binding: return "cannot bind " + subject_of(f);
    case fault_kind::assertion: return "assertion failed: " + escape(f.message);
    case fault_kind::bad_launch: return "cannot launch " + escape(f.kernel);
    case fault_kind::unwritten: return escape(f.message);
    case fault_kind::wrong_space: return "wrong memory space for " + subject_of(f);
    case fault_kind::crash:
      return "a crash that no check saw, " +
             (f.kernel.empty() ? "outside every checked launch" : "during " + escape(f.kernel));
  }
  const auto dim = static_cast<std::size_t>(f.dim);
  std::string text = "out-of-bounds " + access_of(f);
  if (dim >= f.index.size() || dim >= f.extents.size()) return text;
  if (f.extents.size() > 1) text += ", dim " + std::to_string(dim);
  return text + ": " + overrun_of(f);
}

// The index as the `index` row shows it, or nothing for the `shape` row. A range that starts in
// bounds has both its ends, as in [2, 6 to 9].
FAULTLINE_COLD std::string index_of(const fault& f) {
  if (f.index.empty() || (starts_in_bounds(f) && f.length < 0)) return {};
  const auto entry = [&](const int64_t& i) {
    const bool is_range = starts_in_bounds(f) && &i - f.index.data() == f.dim;
    return std::to_string(i) + (is_range ? " to " + std::to_string(last_index(f)) : "");
  };
  return '[' + join(f.index, ", ", entry) + ']';
}

// The text of the `whole` row.
FAULTLINE_COLD std::string whole_of(const fault& f) {
  if (f.whole_extents.empty()) return {};
  const std::string shape = "shape " + bracketed(f.whole_extents);
  const std::string start = bracketed(f.part_start);
  if (f.whole_index.empty() || starts_in_bounds(f)) {
    return shape + ", where the part comes from " + start + " onward";
  }
  return bracketed(f.whole_index) + " of " + shape + ", where the part starts at " + start;
}

// The text of the `index` or `shape` row.
FAULTLINE_COLD std::string storage_of(const fault& f) {
  std::string text = index_of(f);
  if (!text.empty()) text += " of shape ";
  text += bracketed(f.extents);
  if (!f.element_type.empty()) text += ", " + escape(f.element_type);
  // Absent data is in no memory, and a release build cannot tell where refused data is.
  const bool is_refusal_on_host = f.kind == fault_kind::bad_binding && f.device < 0;
  if (f.kind != fault_kind::absent && !is_refusal_on_host) {
    text += std::string(" in ") + to_string(f.space) + " memory";
  }
  return f.bound_at.empty() ? text : text + ", bound at " + escape(f.bound_at);
}

// The text of the `by` row.
FAULTLINE_COLD std::string thread_of(const fault& f) {
  if (f.device < 0) return "the host";
  if (f.kind == fault_kind::unwritten || f.kind == fault_kind::crash || f.thread_is_unknown) {
    return "device " + std::to_string(f.device);
  }
  std::string text = f.program.empty()
                         ? "block (" + join(f.block, ",") + ") thread (" + join(f.thread, ",")
                         : "program (" + join(f.program, ",");
  text += ") on device " + std::to_string(f.device);
  return f.count > 1 ? text + ", first of " + std::to_string(f.count) +
                           (f.line != 0 ? " faults at this line" : " such faults")
                     : text;
}

// The text of the `from` row. It leaves out what the headline and the `at` row already say.
FAULTLINE_COLD std::string launch_of(const fault& f) {
  if (f.kind == fault_kind::bad_launch || f.kind == fault_kind::crash) return {};
  if (f.kernel.empty()) return f.launched_at.empty() ? "" : "the launch before " + f.launched_at;
  const bool is_at_launch = f.launched_at == f.file + ':' + std::to_string(f.line);
  const std::string kernel = (f.launch_is_uncertain ? "possibly " : "") + f.kernel;
  return f.launched_at.empty() || is_at_launch ? kernel : kernel + ", launched at " + f.launched_at;
}

// Whether another row has already shown the forward line.
FAULTLINE_COLD bool shows_forward_line(const fault& f) {
  return f.forward_line == f.model_line || f.forward_line == f.file + ':' + std::to_string(f.line);
}

// The text of the `grad` row.
FAULTLINE_COLD std::string backward_of(const fault& f) {
  if (f.backward_node.empty()) return {};
  return f.backward_node + ", in the backward pass" + (f.forward_line.empty() ? "" : " of ") +
         f.forward_line;
}

inline constexpr std::string_view report_prefix = "faultline:";
inline constexpr std::string_view row_indent = "\n  ";
inline constexpr std::size_t label_width = 5;

// The report: a headline, and then rows that each have a label of label_width characters. Every
// newline in it starts a row, since those in the record's texts are escaped.
FAULTLINE_COLD std::string render(const fault& f) {
  std::string out = std::string(report_prefix) + ' ' + headline(f);
  const auto row = [&](const char* label, const std::string& text) {
    if (!text.empty()) out.append(row_indent).append(label).append(" ").append(text);
  };
  const auto source_rows = [&](const source_quote& quote) {
    for (std::size_t i = 0; i < quote.lines.size(); ++i) {
      row(i == quote.chosen && quote.lines.size() > 1 ? ">    " : "|    ", escape(quote.lines[i]));
    }
  };
  const bool message_in_headline =
      f.kind == fault_kind::offset_overflow || f.kind == fault_kind::bad_value ||
      f.kind == fault_kind::assertion || f.kind == fault_kind::unwritten;

  if (!message_in_headline) row("why  ", escape(f.message));
  if (f.file.empty()) {
    if (f.kind != fault_kind::crash && f.kind != fault_kind::bad_launch && !f.thread_is_unknown) {
      row("at   ", "an unknown line: operator-> and mdspan cannot see their caller");
    }
  } else {
    row("at   ", escape(f.file) + ':' + std::to_string(f.line) +
                     (f.function.empty() ? "" : " in " + escape(f.function)));
    source_rows(quote_statement(f.file, f.line));
  }
  if (!f.formed_at.empty()) {
    const bool is_part = f.extents.size() > 1 || !f.whole_extents.empty();
    row("via  ", (is_part ? "the part made at " : "the pointer formed at ") + escape(f.formed_at));
    source_rows(quote_statement_at(f.formed_at));
  }
  for (const std::string& call : f.calls) row("stack", escape(call));
  if (!f.extents.empty()) row(index_of(f).empty() ? "shape" : "index", storage_of(f));
  row("whole", whole_of(f));
  row("size ", escape(f.bound_note));
  row("by   ", thread_of(f));
  row("from ", escape(launch_of(f)));
  row("with ", escape(f.arguments));
  row("meta ",
      escape(f.configuration) + (f.is_autotuning ? ", which the autotuner was trying" : ""));
  row("model", escape(f.model_line));
  source_rows(quote_statement_at(f.model_line));
  row("grad ", escape(backward_of(f)));
  if (!shows_forward_line(f)) source_rows(quote_statement_at(f.forward_line));
  for (const std::string& call : f.python_calls) row("call ", escape(call));
  for (const std::string& launch : f.earlier_launches) row("after", escape(launch));
  row("hint ", escape(f.hint));
  return out;
}

// A report from `render`, with a terminal's colours on its headline and its labels.
FAULTLINE_COLD std::string with_colour(std::string_view report) {
  std::string out;
  const auto copy = [&](std::size_t bytes, const char* colour = nullptr) {
    const std::string_view part = report.substr(0, bytes);
    report.remove_prefix(part.size());
    if (colour != nullptr) out.append("\x1b[").append(colour).append("m");
    out.append(part).append(colour != nullptr ? "\x1b[0m" : "");
  };
  copy(report_prefix.size(), "1;31");
  copy(1);
  copy(report.find('\n'), "1");
  while (!report.empty()) {
    copy(row_indent.size());
    copy(label_width, "36");
    copy(report.find('\n'));
  }
  return out;
}

// The line for faults that came when every slot of the channel was taken.
FAULTLINE_COLD std::string loss_report(std::uint64_t lost) {
  return "faultline: " + std::to_string(lost) + (lost == 1 ? " more fault" : " more faults") +
         " at other lines could not be recorded";
}

}  // namespace faultline::detail
