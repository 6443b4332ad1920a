// Defines the functions of api.hpp. A checked launch puts these kernels on its stream:
//
//   log the start, fill each output, the user's kernel, scan each output, log the end.
//
// With FAULTLINE_LAUNCH_LOG=0 it puts only the user's.
#pragma once

#include <faultline/detail/launch/host/api.hpp>
#include <faultline/detail/launch/host/group_limits.hpp>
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
    fault_log& faults = process().faults;
    faults.add_caller(f, faults.caller_of_this_thread());
    faults.publish_without_keeping(std::move(f));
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

// The output that an argument is, or null.
inline const marked_output* output_for(const launch_argument& argument,
                                       const launch_request& request) {
  const marked_output* output = request.outputs;
  while (output != nullptr && !is_argument_for(argument, *output)) output = output->next;
  return output;
}

FAULTLINE_HIDDEN inline void check_memory(const launch_request& request,
                                          const kernel_facts& kernel) {
  cuda_driver& driver = process().driver;
  for (size_t i = 0; i < request.argument_count; ++i) {
    launch_argument& argument = request.arguments[i];
    const marked_output* const output = output_for(argument, request);
    const bool is_bound = argument.form == argument_form::bound;
    if (!is_bound && output == nullptr) continue;
    // If the kernel takes an output as a raw pointer, only the fl::writes_all has its bounds.
    const element_layout& layout = is_bound ? argument.layout : output->sweep.layout;
    const std::optional<memory_problem> problem = find_memory_problem(layout, request, driver);
    if (!problem) continue;
    argument.is_possibly_freed =
        may_be_harmless(*problem, argument, output != nullptr, request, driver);
    if (!argument.is_possibly_freed) {
      refuse_memory(request, kernel, layout,
                    is_bound ? argument.binding_number : output->sweep.binding_number, *problem);
    }
  }
}

FAULTLINE_HIDDEN FAULTLINE_COLD void warn_of_output(int binding_number, const site& where,
                                                    const char* reason, int position = 0) {
  warn_output_is_skipped(launches_of_process(), process().bindings.find(binding_number).name, where,
                         reason, position);
}

// Adds to the launch's outputs the members that were marked before this call. Those that were
// marked within it are already there, and need no longer be kept.
FAULTLINE_HIDDEN inline void add_member_outputs(launch_request& request, begun_launch& begun) {
  launch_state& launches = launches_of_process();
  for (const marked_output* output = request.outputs; output != nullptr; output = output->next) {
    const std::scoped_lock lock(launches.mutex);
    if (output->kept_number != 0) launches.outputs.remove(*output);
  }
  for (size_t i = 0; i < request.argument_count; ++i) {
    const launch_argument& member = request.arguments[i];
    if (member.output_number == 0 || member.layout.data == nullptr) continue;
    if (output_for(member, request) != nullptr) continue;
    std::unique_lock lock(launches.mutex);
    const std::optional<kept_output> mark = launches.outputs.use(member, request.kernel);
    lock.unlock();
    if (!mark) {
      warn_of_output(member.binding_number, request.where, mark_is_lost);
    } else if (mark->kernel == request.kernel) {
      begun.member_outputs.push_back(mark->output);
    }
  }
  for (marked_output& output : begun.member_outputs) {
    output.next = std::exchange(request.outputs, &output);
  }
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
      set_thresholds(sweep);
      const char* const reason =
          process().logs_launches ? reason_to_skip(output, request, process().driver) : log_is_off;
      if (reason == nullptr) {
        link = &output.next;
        continue;
      }
      warn_of_output(sweep.binding_number, request.where, reason, position);
    }
    *link = output.next;
  }
}

// Writes the launch's site into each binding of the host's that it passes: see fault_origin.hpp.
inline void sign_bindings(const launch_request& request, int site_number) {
  const int line = -site_number;
  for (size_t i = 0; i < request.argument_count; ++i) {
    const launch_argument& argument = request.arguments[i];
    if (argument.binding_line == nullptr || argument.binding_number <= 0) continue;
    std::memcpy(argument.binding_line, &line, sizeof line);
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

FAULTLINE_RUNTIME_API bool begin_launch(launch_request& request, begun_launch& begun) {
  process_state& state = process().configured();
  begun.key = {};
  kernel_facts kernel{};
  add_member_outputs(request, begun);
  // With no driver, no code for this GPU or a dead context, the launch itself gives the error.
  if (const int status = inspect_and_name(request, kernel)) {
    state.explain_crash(status);
    return false;
  }
  launch_state& launches = launches_of_process();
  const site& where = request.where;
  const int site_number = launches.sites.add(kernel.symbol, where.file, where.line, nullptr);
  std::optional<broken_limit> limit = first_broken_limit(request.geometry, kernel, request.calls);
  if (!limit) limit = first_broken_group_limit(request, kernel);
  if (limit) {
    refuse_geometry(request, kernel, *limit, site_number);
    return false;
  }
  if (request.checks_memory) check_memory(request, kernel);

  state.connect(connect_mode::creating_context);
  if (request.refusal == on_bad_launch::only_record) launches.sees_plain_launches = true;
  if (state.logs_launches) begun.key = launches.new_key(request.geometry.stream);
  begun.summary = summary_of(request, site_number, state.faults.caller_of_this_thread());
  plan_outputs(request, begun);
  sign_bindings(request, site_number);
  if (!state.logs_launches) return true;
  is_inside_checked_launch() = true;
  if (caller_observer* const callers = state.faults.callers) callers->begin_logged_launch();
  start_log_kernel(request, begun, launch_phase::before);
  start_sweeps(request, launch_phase::before);
  return true;
}

FAULTLINE_RUNTIME_API void end_launch(const launch_request& request, begun_launch& begun) {
  if (begun.key.serial == 0) return;
  start_sweeps(request, launch_phase::after);
  start_log_kernel(request, begun, launch_phase::after);
  if (caller_observer* const callers = process().faults.callers) callers->end_logged_launch();
  is_inside_checked_launch() = false;
}

FAULTLINE_RUNTIME_API fill_pattern pattern_for(const char* type, size_t alignment, int value_bits) {
  return pattern_of_type(type_name(type), alignment, value_bits);
}

FAULTLINE_RUNTIME_API void warn_of_unlaunched_output(const marked_output& output,
                                                     const site& where) {
  // During an exception the output may have been meant for a launch whose other argument threw.
  if (std::uncaught_exceptions() == 0)
    warn_of_output(output.sweep.binding_number, where, not_an_argument);
}

FAULTLINE_RUNTIME_API unsigned short keep_output(const marked_output& output, const site& where) {
  launch_state& launches = launches_of_process();
  std::unique_lock lock(launches.mutex);
  const unsigned short number = launches.outputs.add(output, where);
  const std::optional<kept_output> excess = launches.outputs.take_excess();
  lock.unlock();
  if (excess) warn_unless_launched(launches, process().bindings, *excess);
  return number;
}

}  // namespace runtime
// NOLINTEND(misc-definitions-in-headers)

}  // namespace faultline::detail
