// The fault record as JSON. docs/fault.schema.json is its schema; fields are only ever added.
#pragma once

#include <faultline/detail/core/arithmetic.hpp>
#include <faultline/detail/runtime/output/text.hpp>
#include <faultline/fault.hpp>

namespace faultline::detail {

FAULTLINE_COLD std::string json(std::string_view text) { return escape(text, escape_style::json); }

// Many JSON readers hold numbers as doubles, so an integer beyond 2^53 is written as a string. So
// are NaN and the infinities, which JSON does not have.
FAULTLINE_COLD std::string json(const number& n) {
  constexpr std::uint64_t largest_exact = std::uint64_t{1} << 53;
  if (const auto* real = std::get_if<double>(&n)) {
    const std::string text = real_text(*real, false);
    if (!real_bits::of(*real).is_finite()) return '"' + text + '"';
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
  const auto* with_sign = std::get_if<std::int64_t>(&n);
  const auto size = with_sign != nullptr ? magnitude(*with_sign) : *std::get_if<std::uint64_t>(&n);
  return size > largest_exact ? '"' + number_text(n) + '"' : number_text(n);
}

template <class List>
FAULTLINE_COLD std::string json_array(const List& list) {
  return '[' + join(list, ",", [](const number& n) { return json(n); }) + ']';
}

// `report` is the record's text from `render`. It is stored so that no reader has to render it.
FAULTLINE_COLD std::string json_object(const fault& f, const std::string& report) {
  std::string out;
  const auto add = [&](const char* key, const std::string& value, bool applies = true) {
    if (applies) out.append(out.empty() ? "{\"" : ",\"").append(key).append("\":").append(value);
  };
  const auto add_text = [&](const char* key, const std::string& text) {
    add(key, json(text), !text.empty());
  };

  add("version", std::to_string(f.version));
  add("kind", json(to_string(f.kind)));
  add("name", json(f.name));
  add("space", json(to_string(f.space)));
  add("access", json(to_string(f.access)));
  add("index", json_array(f.index));
  add("extents", json_array(f.extents));
  add("dim", std::to_string(f.dim));
  add("file", json(f.file));
  add("line", std::to_string(f.line));
  add("function", json(f.function));
  add("block", '[' + join(f.block, ",") + ']');
  add("thread", '[' + join(f.thread, ",") + ']');
  add("device", std::to_string(f.device));
  add("count", json(f.count));
  add("lost", json(f.lost));
  add("pid", json(f.pid));
  add("hostname", json(f.hostname));
  add("time", json(f.time));
  add_text("element_type", f.element_type);
  add_text("bound_at", f.bound_at);
  add_text("launched_at", f.launched_at);
  add("width", json(f.width), f.width != 0);
  add("alignment", json(f.alignment), f.alignment != 0);
  add_text("operation", f.operation);
  add("operands", json_array(f.operands), !f.operands.empty());
  if (f.value) add("value", json(*f.value));
  add("range", json_array(f.range), !f.range.empty());
  add_text("message", f.message);
  add_text("hint", f.hint);
  if (f.process_rank) add("process_rank", json(*f.process_rank));
  add_text("bound_note", f.bound_note);
  add_text("formed_at", f.formed_at);
  add_text("kernel", f.kernel);
  const auto quoted = [](const std::string& text) { return json(text); };
  add("earlier_launches", '[' + join(f.earlier_launches, ",", quoted) + ']',
      !f.earlier_launches.empty());
  add("calls", '[' + join(f.calls, ",", quoted) + ']', !f.calls.empty());
  add_text("parameter", f.parameter);
  add_text("arguments", f.arguments);
  add("length", json(f.length), f.length != 0);
  add("whole_extents", json_array(f.whole_extents), !f.whole_extents.empty());
  add("part_start", json_array(f.part_start), !f.part_start.empty());
  add("whole_index", json_array(f.whole_index), !f.whole_index.empty());
  add("launch_is_uncertain", "true", f.launch_is_uncertain);
  add("program", json_array(f.program), !f.program.empty());
  add_text("configuration", f.configuration);
  add("is_autotuning", "true", f.is_autotuning);
  add_text("model_line", f.model_line);
  add("python_calls", '[' + join(f.python_calls, ",", quoted) + ']', !f.python_calls.empty());
  add_text("backward_node", f.backward_node);
  add_text("forward_line", f.forward_line);
  add("thread_is_unknown", "true", f.thread_is_unknown);
  add_text("report", report);
  return out + '}';
}

}  // namespace faultline::detail
