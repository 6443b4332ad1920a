// Defines the functions of api.hpp. A checked launch puts these kernels on its stream:
//
//   log the start, fill each output, the user's kernel, scan each output, log the end.
#pragma once

#include <faultline/detail/launch/host/api.hpp>
#include <faultline/detail/launch/host/limits.hpp>
#include <faultline/detail/launch/host/memory.hpp>
#include <faultline/detail/launch/host/output_plan.hpp>
#include <faultline/detail/launch/host/reporter.hpp>
#include <faultline/detail/launch/host/summary.hpp>
#include <faultline/detail/runtime/process_api.hpp>

namespace faultline::detail {

// The process's launch_state. The first call creates it, along with the launch_observer.
FAULTLINE_HIDDEN inline launch_state& launches_of_process() {
  process_state& p = process();
  if (p.faults.launches == nullptr) {
    const std::scoped_lock lock(p.observer_mutex);
    if (p.faults.launches == nullptr) {
      p.faults.launches = new launch_reporter(p.driver, p.faults, p.bindings, p.observer_mutex);
    }
  }
  return static_cast<launch_reporter*>(p.faults.launches.load())->state;
}

FAULTLINE_COLD fault refusal_of(const launch_request& request, const kernel_facts& kernel,
                                fault_kind kind, const std::string& message) {
  fault f;
  f.kind = kind;
  f.message = message;
  f.function = keep_head(view_of(request.where.function), max_name);
  place_at_launch(f, {kernel.symbol, view_of(request.where.file), request.where.line, {}, {}});
  return f;
}

FAULTLINE_HIDDEN FAULTLINE_COLD void refuse_geometry(const launch_request& request,
                                                     const kernel_facts& kernel,
                                                     const broken_limit& limit, int site_number) {
  fault f = refusal_of(request, kernel, fault_kind::bad_launch, limit.message);
  f.value = limit.given;
  f.range = {limit.least, limit.most};
  if (request.refusal == on_bad_launch::throw_error) runtime::report_host_fault(std::move(f));
  // A program that probes for a configuration may be refused many times.
  if (launches_of_process().is_first_warning(request.where, nullptr, site_number)) {
    process().faults.publish_without_keeping(std::move(f));
  }
}

[[noreturn]] FAULTLINE_HIDDEN FAULTLINE_COLD void refuse_memory(const launch_request& request,
                                                                const kernel_facts& kernel,
                                                                const element_layout& layout,
                                                                int binding_number,
                                                                const memory_problem& problem) {
  const binding_texts binding = process().bindings.find(binding_number);
  fault f = refusal_of(request, kernel, fault_kind::bad_binding, problem.message);
  f.name = keep_head(binding.name, max_name);
  f.space = problem.space;
  f.extents.assign(layout.extents, layout.extents + layout.rank);
  f.element_type = type_name(binding.type);
  f.bound_at = place_text(binding.file, binding.line);
  runtime::report_host_fault(std::move(f));
}

FAULTLINE_HIDDEN inline void check_memory(const launch_request& request,
                                          const kernel_facts& kernel) {
  const auto check_one = [&](const element_layout& layout, int binding_number) {
    if (const auto problem = find_memory_problem(layout, request, process().driver)) {
      refuse_memory(request, kernel, layout, binding_number, *problem);
    }
  };
  for (size_t i = 0; i < request.argument_count; ++i) {
    const launch_argument& argument = request.arguments[i];
    if (argument.form == argument_form::bound) check_one(argument.layout, argument.binding_number);
  }
  // If the kernel takes an output as a raw pointer, only the fl::writes_all has its bounds.
  for (const marked_output* output = request.outputs; output != nullptr; output = output->next) {
    const launch_argument* const argument = argument_of(*output, request);
    if (argument != nullptr && argument->form == argument_form::raw_pointer) {
      check_one(output->sweep.layout, output->sweep.binding_number);
    }
  }
}

// Warns once for each line, reason and position. The output's name is not part of that key, since a
// line may make new names without end.
FAULTLINE_HIDDEN FAULTLINE_COLD void warn_output_is_skipped(const marked_output& output,
                                                            const site& where, const char* reason,
                                                            int position) {
  if (!launches_of_process().is_first_warning(where, reason, position)) return;
  const std::string_view name = process().bindings.find(output.sweep.binding_number).name;
  const std::string subject =
      name.empty() ? "an output" : escape(keep_head(name, max_name), escape_style::quoted_terminal);
  print_notice(escape(place_text(view_of(where.file), where.line)) +
               ": fl::writes_all does not fill or scan " + subject + ", since " + reason);
}

// Completes each output's sweep, and removes from the list the outputs that are skipped.
FAULTLINE_HIDDEN inline void plan_outputs(launch_request& request, const begun_launch& begun) {
  int position = 0;
  for (marked_output** link = &request.outputs; *link != nullptr; ++position) {
    marked_output& output = **link;
    output_sweep& sweep = output.sweep;
    sweep.count = count_of(sweep.layout);
    sweep.is_row_major = is_row_major(sweep.layout);
    sweep.site_number = begun.summary.site_number;
    sweep.key = begun.key;
    if (sweep.count > 0) {
      sweep.least_to_report = least_unwritten_to_report(sweep.count, sweep.pattern.chance_bits);
      const char* const reason = reason_to_skip(output, request, process().driver);
      if (reason == nullptr) {
        link = &output.next;
        continue;
      }
      warn_output_is_skipped(output, request.where, reason, position);
    }
    *link = output.next;
  }
}

// True while a checked launch inspects its kernel, and from its first added kernel to its last. A
// tool that sees the thread's calls of CUDA can then tell that these are checked and logged
// already.
FAULTLINE_HIDDEN inline bool& is_inside_checked_launch() {
  static thread_local bool is_inside = false;
  return is_inside;
}

// Returns a cudaError_t.
FAULTLINE_HIDDEN inline int inspect_and_name(const launch_request& request, kernel_facts& kernel) {
  is_inside_checked_launch() = true;
  const int status = request.calls.inspect_kernel(request.kernel, kernel);
  is_inside_checked_launch() = false;
  if (kernel.function == nullptr) return status;
  if (const char* const symbol = process().driver.symbol_of(kernel.function))
    kernel.symbol = symbol;
  return status;
}

inline void start_log_kernel(const launch_request& request, begun_launch& begun,
                             launch_phase phase) {
  void* parameters[] = {&begun.summary, &begun.key, &phase};
  request.calls.start_kernel(request.calls.log_kernel,
                             {{1, 1, 1}, {1, 1, 1}, 0, request.geometry.stream}, parameters);
}

inline void start_sweeps(const launch_request& request, launch_phase phase) {
  constexpr int64_t max_threads = 256;
  constexpr int64_t max_blocks = 1024;
  for (marked_output* output = request.outputs; output != nullptr; output = output->next) {
    const int64_t count = output->sweep.count;
    const auto threads = static_cast<unsigned>(count < max_threads ? count : max_threads);
    const int64_t wanted = (count - 1) / threads + 1;
    const auto blocks = static_cast<unsigned>(wanted < max_blocks ? wanted : max_blocks);
    void* parameters[] = {&output->sweep, &phase};
    request.calls.start_kernel(output->sweep_kernel,
                               {{blocks, 1, 1}, {threads, 1, 1}, 0, request.geometry.stream},
                               parameters);
  }
}

// NOLINTBEGIN(misc-definitions-in-headers): only runtime.cpp has them without `inline`.
namespace runtime {

FAULTLINE_RUNTIME_API void begin_launch(launch_request& request, begun_launch& begun) {
  process_state& state = process().configured();
  begun.key = {};
  kernel_facts kernel{};
  // With no driver, no code for this GPU or a dead context, the launch itself gives the error.
  if (const int status = inspect_and_name(request, kernel)) {
    state.explain_crash(status);
    return;
  }
  launch_state& launches = launches_of_process();
  const site& where = request.where;
  const int site_number = launches.sites.add(kernel.symbol, where.file, where.line, nullptr);
  if (const auto limit = first_broken_limit(request.geometry, kernel, request.calls)) {
    refuse_geometry(request, kernel, *limit, site_number);
    return;
  }
  if (request.checks_memory) check_memory(request, kernel);

  state.connect(connect_mode::creating_context);
  begun = {launches.new_key(request.geometry.stream), summary_of(request, site_number)};
  plan_outputs(request, begun);
  is_inside_checked_launch() = true;
  start_log_kernel(request, begun, launch_phase::before);
  start_sweeps(request, launch_phase::before);
}

FAULTLINE_RUNTIME_API void end_launch(const launch_request& request, begun_launch& begun) {
  if (begun.key.serial == 0) return;
  start_sweeps(request, launch_phase::after);
  start_log_kernel(request, begun, launch_phase::after);
  is_inside_checked_launch() = false;
}

FAULTLINE_RUNTIME_API fill_pattern pattern_for(const char* type, size_t alignment, int value_bits) {
  return pattern_of_type(type_name(type), alignment, value_bits);
}

FAULTLINE_RUNTIME_API void warn_of_unlaunched_output(const marked_output& output,
                                                     const site& where) {
  // During an exception the output may have been meant for a launch whose other argument threw.
  if (std::uncaught_exceptions() == 0) warn_output_is_skipped(output, where, not_an_argument, 0);
}

}  // namespace runtime
// NOLINTEND(misc-definitions-in-headers)

}  // namespace faultline::detail
