// A logged launch and its arguments, as text for people.
#pragma once

#include <faultline/detail/fault/channel.hpp>
#include <faultline/detail/launch/host/log_reader.hpp>

namespace faultline::detail {

FAULTLINE_COLD std::string address_text(word address) {
  char text[24];
  std::snprintf(text, sizeof text, "0x%llx", address);
  return text;
}

FAULTLINE_COLD std::string stream_text(word handle) {
  constexpr word legacy = 1;
  constexpr word per_thread = 2;
  if (handle == per_thread) return "a thread's default stream";
  return handle <= legacy ? "the default stream" : "stream " + address_text(handle);
}

// "4", or "(4, 2, 1)".
FAULTLINE_COLD std::string sizes_text(const std::array<unsigned, 3>& sizes) {
  return sizes[1] == 1 && sizes[2] == 1 ? std::to_string(sizes[0]) : '(' + join(sizes) + ')';
}

FAULTLINE_COLD std::string logged_value_text(logged_form form, word bits) {
  if (form == logged_form::address) return address_text(bits);
  if (form == logged_form::signed_integer) return std::to_string(static_cast<int64_t>(bits));
  if (form == logged_form::unsigned_integer) return std::to_string(bits);
  double real = 0;
  std::memcpy(&real, &bits, sizeof real);
  return real_text(real, form == logged_form::single_real);
}

// One of: "x" [4, 8]    in = "x" [4, 8]    n = 32    argument 3 = 0x7f00
FAULTLINE_COLD std::string argument_text(const argument_summary& argument, const word* numbers,
                                         binding_table& bindings) {
  const binding_texts binding = bindings.find(argument.binding_number);
  const std::string position = "argument " + std::to_string(argument.position + 1);
  const std::string name = keep_head(binding.name, max_name);
  if (argument.rank == 0) {
    return (name.empty() ? position : name) + " = " + logged_value_text(argument.form, *numbers);
  }
  const std::vector<word> extents(numbers, numbers + argument.rank);
  // Only `faultline run`, which gives a note, can meet memory of no type.
  const bool is_bytes = binding.type.empty() && !binding.note.empty();
  const std::string size = is_bytes ? '[' + join(extents) + " bytes]" : bracketed(extents);
  return (binding.parameter.empty() ? "" : keep_head(binding.parameter, max_name) + " = ") +
         (name.empty() ? position : '"' + name + '"') + ' ' +
         (argument.form == logged_form::absent ? "absent" : size) +
         (argument.form == logged_form::possibly_freed ? " (possibly freed)" : "");
}

FAULTLINE_COLD std::string arguments_text(const launch_summary& summary, binding_table& bindings) {
  std::string text;
  visit_arguments(summary, [&](const argument_summary& argument, const word* numbers) {
    text += (text.empty() ? "" : ", ") + argument_text(argument, numbers, bindings);
  });
  if (summary.arguments_left_out == 0) return text;
  return text + " and " + std::to_string(summary.arguments_left_out) + " more";
}

// scale<<<4, 256>>> with "x" [1000], "y" [1000]
FAULTLINE_COLD std::string launch_text(const launch_summary& summary, const name_tables& names) {
  const auto block = [&](unsigned axis) { return block_size_along(summary.block_size, axis); };
  std::string text = kernel_name(names.launch_sites.find(summary.site_number).name) + "<<<" +
                     sizes_text({summary.grid[0], summary.grid[1], summary.grid[2]}) + ", " +
                     sizes_text({block(0), block(1), block(2)});
  text += (summary.shared_bytes != 0 ? ", " + std::to_string(summary.shared_bytes) : "") + ">>>";
  const std::string arguments = arguments_text(summary, names.bindings);
  return arguments.empty() ? text : text + " with " + arguments;
}

}  // namespace faultline::detail
