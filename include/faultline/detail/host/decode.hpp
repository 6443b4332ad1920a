// Builds the public record from a finding and the texts that came with it.
#pragma once

#include <faultline/detail/host/explain.hpp>
#include <faultline/detail/host/hints.hpp>
#include <faultline/detail/terms.hpp>
#include <faultline/report.hpp>

namespace faultline::detail {

inline std::string_view view_of(const char* text) { return text != nullptr ? text : ""; }

// One byte more than a record keeps, so that keep_head sees that there was more.
inline std::string_view view_of(name_text name) {
  std::size_t length = 0;
  if (name.text == nullptr) return {};
  while (length <= max_name && length < name.most && name.text[length] != '\0') ++length;
  return {name.text, length};
}

FAULTLINE_RARE std::string place_text(std::string_view file, int line) {
  return file.empty() ? "" : keep_tail(file, max_path) + ':' + text_of(line);
}

// "const char* spell() [with T = float]" becomes "float".
FAULTLINE_RARE std::string type_name(std::string_view spelling) {
  const auto start = spelling.find("T = ");
  if (start == std::string_view::npos) return {};
  const bool whole = spelling.back() == ']' && spelling.size() <= max_name;
  spelling = spelling.substr(0, max_name).substr(start + 4);
  if (!whole) return std::string(spelling) + "...";
  return std::string(spelling.substr(0, spelling.size() - 1));
}

inline number number_of(const scalar& s) {
  if (s.held == scalar::form::real) return s.real;
  if (s.held == scalar::form::signed_integer) return static_cast<int64_t>(s.bits);
  return s.bits;
}

// What is known of the pointer or view in a fault.
struct identity {
  std::string_view name;
  std::string_view file;
  int line = 0;
  std::string_view type;
};

// Finds the rule that a refused binding breaks. Extents of 1 pad its shape, and change nothing.
FAULTLINE_RARE void diagnose(finding& found) {
  any_strides<max_rank> layout{};
  for (int64_t d = max_rank - 1, dense = 1; d >= 0; --d) {
    layout.extents.at[d] = d < found.shape_rank ? found.extents[d] : 1;
    layout.strides.at[d] = found.strided ? found.strides[d] : dense;
    dense = wrapping_mul(dense, layout.extents.at[d]);
  }
  const auto* data = reinterpret_cast<const void*>(found.address);
  found.what = objection(data, layout, found.asked, found.available);

  const reach far = layout.reached();
  const auto above = static_cast<int64_t>(far.above);
  const auto below = wrapping_sub(0, static_cast<int64_t>(far.below));
  const auto add = [&](int64_t n) { found.operands[found.operand_count++] = scalar::of(n); };
  if (found.what == problem::negative_extent) found.dim = first_negative(layout);
  if (found.what == problem::overlapping) found.dim = first_broadcast(layout);
  if (found.what == problem::misaligned_base) found.alignment = found.asked.alignment;
  if (found.what == problem::exceeds_offset32) add(far.above > int32_max ? above : below);
  if (found.what == problem::exceeds_pointer) {
    add(wrapping_add(found.available.position, below));
    add(wrapping_add(found.available.position, above));
    add(found.available.extent);
  }
}

FAULTLINE_RARE fault decode(finding found, const site& where, const identity& who, const char* text,
                            std::array<unsigned, 3> thread = {}) {
  fault f;
  f.thread = thread;
  f.kind = kind_of(found.what);
  if (found.what == problem::refused) diagnose(found);
  f.name = keep_head(who.name, max_name);
  f.space = found.space;
  f.access = found.access;
  f.index.assign(found.index, found.index + found.index_rank);
  f.extents.assign(found.extents, found.extents + found.shape_rank);
  f.dim = found.dim;
  f.file = keep_tail(view_of(where.file), max_path);
  f.line = where.line;
  f.function = keep_head(view_of(where.function), max_name);
  f.element_type = type_name(who.type);
  f.bound_at = place_text(who.file, who.line);
  f.width = found.width;
  f.alignment = found.alignment;
  for (int i = 0; i < found.operand_count; ++i) f.operands.push_back(number_of(found.operands[i]));

  const std::string source = keep_head(view_of(text), max_path);
  f.message = explain(f, found, source);
  f.hint = hint_for(f, found);

  if (f.kind == fault_kind::offset_overflow) {
    f.operation = source;
    f.value = f.operands.back();
    f.operands.pop_back();
  } else if (f.kind == fault_kind::bad_value) {
    f.value = f.operands.front();
    f.range.assign(f.operands.begin() + 1, f.operands.end());
    f.operands.clear();
  } else if (f.kind != fault_kind::assertion) {
    f.operands.clear();  // The message has them.
  }
  return f;
}

[[noreturn]] inline void throw_error(const fault& f) { throw error(to_string(f), {f}); }

}  // namespace faultline::detail
