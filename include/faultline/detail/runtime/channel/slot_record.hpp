// Turns a committed slot into a record.
#pragma once

#include <faultline/detail/fault/channel.hpp>
#include <faultline/detail/runtime/channel/binding_table.hpp>
#include <faultline/detail/runtime/channel/host_memory.hpp>

namespace faultline::detail {

// head_of and tail_of return the start and the end of a string that a kernel copied. Both give one
// byte more than a record keeps, so that keep_head and keep_tail know to add "...".
inline std::string_view head_of(const slot_texts& texts, text_position text) {
  if (!texts.sources[text].is_in_kernel()) return {};
  const unsigned length = texts.copied[text].bytes - 1;
  return {texts.copy_of(text), length < slot_texts::half ? length : slot_texts::half};
}

FAULTLINE_COLD std::string tail_of(const slot_texts& texts, text_position text) {
  const unsigned copied = texts.copied[text].bytes;
  if (!texts.sources[text].is_in_kernel() || copied <= slot_texts::half) {
    return std::string(head_of(texts, text));
  }
  std::string tail = "?";  // The extra byte, which the null character may have overwritten.
  for (unsigned n = copied - slot_texts::half; n != copied - 1; ++n) {
    tail += texts.bytes[slot_texts::position_of(text, n)];
  }
  return tail;
}

// The path, if it is one of the host's literals and its library has not been unloaded since.
FAULTLINE_COLD std::string_view path_on_host(literal_address path) {
  return path.is_on_host() && is_readable(path.on_host()) ? path.on_host() : "";
}

inline thread_position thread_in(const slot& s) {
  thread_position position;
  for (unsigned axis = 0; axis < 3; ++axis) {
    position.block[axis] = s.block[axis];
    position.thread[axis] = s.thread[axis];
    position.block_size[axis] = block_size_along(s.block_size, axis);
  }
  return position;
}

// Makes the record of a slot whose check is check_type::foreign.
using foreign_decoder = fault (*)(const slot& s);

// The record of any other committed slot.
FAULTLINE_COLD fault record_in(const slot& s, binding_table& bindings) {
  const slot_texts& texts = s.texts;
  const std::string file = tail_of(texts, file_text);
  const std::string bound_file = tail_of(texts, bound_file_text);
  const std::string function(head_of(texts, function_text));
  binding_texts binding{head_of(texts, name_text), bound_file, s.bound_line, {}, {}};
  const bool is_sized_by_launch = s.binding_number == sized_by_launch;
  const bool is_in_table = s.binding_number != 0 && !is_sized_by_launch;
  if (is_in_table) binding = bindings.find(s.binding_number);
  if (texts.sources[type_text].is_in_kernel()) binding.type = head_of(texts, type_text);
  std::string formed_file(path_on_host(texts.sources[formed_file_text]));
  if (formed_file.empty()) formed_file = tail_of(texts, formed_file_text);

  const packed_row row{static_cast<uint64_t>(texts.sources[name_text].value),
                       static_cast<uint64_t>(texts.sources[bound_file_text].value)};
  const check_texts check{head_of(texts, expression_text), formed_file, head_of(texts, remark_text),
                          row, is_sized_by_launch};
  // An unwritten output is found by Faultline's scan, whose thread says nothing about the user's
  // kernel.
  const bool has_thread = s.fault.spec.kind() != fault_kind::unwritten;
  return make_record(s.fault, {file.c_str(), function.c_str(), s.line}, binding, check,
                     has_thread ? thread_in(s) : thread_position{});
}

}  // namespace faultline::detail
