// Says why an output in fl::writes_all is not checked.
#pragma once

#include <faultline/detail/launch/host/state.hpp>
#include <faultline/detail/runtime/output/stderr.hpp>

namespace faultline::detail {

// Each reason completes "fl::writes_all does not fill or scan it, since".
inline constexpr const char* not_an_argument =
    "it is not itself a writable argument of an fl::launch, or a writable member of one.";
inline constexpr const char* overlaps_bound_argument =
    "it overlaps another argument, as in an in-place call.";
inline constexpr const char* overlaps_raw_pointer =
    "it may overlap another argument, which is a raw pointer or a struct that points into the same "
    "allocation. Pass that pointer with its bounds.";
inline constexpr const char* overlaps_itself = "its strides may give two elements one address.";
inline constexpr const char* too_few_bits =
    "it is so small that a correct kernel could write the whole pattern by chance.";
inline constexpr const char* mark_is_lost =
    "it has been moved since it was marked, or too many others were marked since its last launch. "
    "Mark it again.";
inline constexpr const char* log_is_off = "FAULTLINE_LAUNCH_LOG is 0.";

// Warns once for each line, reason and position. The output's name is not part of that key, since a
// line may make new names without end.
FAULTLINE_COLD void warn_output_is_skipped(launch_state& launches, std::string_view name,
                                           const site& where, const char* reason,
                                           int position = 0) {
  if (!launches.is_first_warning(where, reason, position)) return;
  const std::string subject =
      name.empty() ? "an output" : escape(keep_head(name, max_name), escape_style::quoted_terminal);
  print_notice(escape(place_text(view_of(where.file), where.line)) +
               ": fl::writes_all does not fill or scan " + subject + ", since " + reason);
}

// For a mark that is no longer kept.
FAULTLINE_COLD void warn_unless_launched(launch_state& launches, binding_table& bindings,
                                         const kept_output& mark) {
  if (mark.kernel != nullptr) return;
  warn_output_is_skipped(launches, bindings.find(mark.output.sweep.binding_number).name, mark.where,
                         not_an_argument);
}

}  // namespace faultline::detail
