// Builds an fl::fault from the raw facts of a fault and the strings that came with them.
//
// This folder does the thinking that a kernel is spared. make_record takes three steps:
// diagnose.hpp finds the dimension, address or rule that is to blame, explain.hpp words the
// message, and hints.hpp guesses at a cause. All of it is pure functions, with no state and no CUDA
// or system call, so it serves faults in kernels, faults on the host, and the refusals of a release
// build.
#pragma once

#include <faultline/detail/core/name_argument.hpp>
#include <faultline/detail/runtime/diagnosis/diagnose.hpp>
#include <faultline/detail/runtime/diagnosis/explain.hpp>
#include <faultline/detail/runtime/diagnosis/hints.hpp>
#include <faultline/detail/runtime/diagnosis/whole.hpp>

namespace faultline::detail {

inline std::string_view view_of(const char* text) { return text != nullptr ? text : ""; }

// The name, cut to one byte more than a record keeps, so that keep_head knows to add "...".
inline std::string_view view_of(name_argument name) {
  std::size_t length = 0;
  if (name.text == nullptr) return {};
  while (length <= max_name && length < name.max_length && name.text[length] != '\0') ++length;
  return {name.text, length};
}

FAULTLINE_COLD std::string place_text(std::string_view file, int line) {
  return file.empty() ? "" : keep_tail(file, max_path) + ':' + std::to_string(line);
}

// Gives a fault its line. A `formed_at` on that same line would add nothing, so it is dropped.
FAULTLINE_COLD void place_at(fault& f, std::string_view file, int line) {
  f.file = keep_tail(file, max_path);
  f.line = line;
  if (f.formed_at == place_text(file, line)) f.formed_at.clear();
}

// "const char* function_signature() [with T = float]" becomes "float".
FAULTLINE_COLD std::string type_name(std::string_view signature) {
  const auto start = signature.find("T = ");
  if (start == std::string_view::npos) return {};
  if (signature.back() == ']') signature.remove_suffix(1);
  return keep_head(signature.substr(start + 4), max_name);
}

// The contents of a binding_info, as strings that the host can read.
struct binding_texts {
  std::string_view name;
  std::string_view file;
  int line = 0;
  std::string_view type;
  std::string_view note;
  std::string_view parameter{};  // NOLINT(readability-redundant-member-init): most have none.
};

// The rest of a fault_context, with its strings where the host can read them.
struct check_texts {
  std::string_view expression;
  std::string_view formed_file;
  std::string_view remark;
  packed_row row{};
  bool is_sized_by_launch = false;
};

FAULTLINE_COLD fault make_record(const raw_fault& raw, const site& where,
                                 const binding_texts& binding, const check_texts& check,
                                 const thread_position& position = {}) {
  diagnosis found = diagnose(raw);
  found.is_sized_by_launch |= check.is_sized_by_launch && found.kind == fault_kind::out_of_bounds;
  fault f;
  f.kind = found.kind;
  f.name = keep_head(binding.name, max_name);
  f.space = found.space;
  f.access = found.access;
  f.index = found.index;
  f.extents = found.extents;
  f.dim = found.dim;
  f.function = keep_head(view_of(where.function), max_name);
  f.block = position.block;
  f.thread = position.thread;
  f.element_type = type_name(binding.type);
  f.bound_at = place_text(binding.file, binding.line);
  f.bound_note = binding.note;
  f.parameter = keep_head(binding.parameter, max_name);
  f.width = found.width;
  f.alignment = found.alignment;
  if (found.kind == fault_kind::out_of_bounds && found.count != 1) f.length = found.count;
  if (checks_a_pointer(raw.spec.unpacked().type)) {
    f.formed_at = place_text(check.formed_file, raw.buffer.formed_line);
    add_whole(f, check.row);
  } else if (!check.formed_file.empty()) {
    found.is_in_part = true;
    f.formed_at = place_text(check.formed_file, raw.place.line);
    add_whole(f, raw.place);
  }
  place_at(f, view_of(where.file), where.line);

  const std::string source = keep_head(check.expression, max_path);
  f.message = explain(found, f.name, f.element_type, source, keep_head(check.remark, max_path));
  if (f.element_type == "void") {
    f.message += explain_as_accessed(found, type_name(check.remark));
  }
  f.hint = hint_for(found, position);

  // These kinds put their numbers in fields too. The others have them only in the message.
  if (f.kind == fault_kind::offset_overflow) {
    f.operation = source;
    f.value = found.numbers.back();
    f.operands = std::move(found.numbers);
    f.operands.pop_back();
  } else if (f.kind == fault_kind::bad_value) {
    f.value = found.numbers.front();
    if (found.numbers.size() == 3) f.range = {found.numbers[1], found.numbers[2]};
  } else if (f.kind == fault_kind::assertion) {
    f.operands = std::move(found.numbers);
  } else if (f.kind == fault_kind::unwritten) {
    f.value = found.numbers.front();
  }
  return f;
}

}  // namespace faultline::detail
