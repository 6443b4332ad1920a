// Works out which checked launch a kernel's fault came from.
//
// A fault does not record its launch, which would cost every kernel instructions. But the log says
// which launches were running when its slot was taken, and on one stream that is only one. A plain
// launch on another stream is not in the log, so a launch also writes its number into the bindings
// that it passes. A fault in one of those is certainly its own.
#pragma once

#include <faultline/detail/launch/host/launch_text.hpp>

namespace faultline::detail {

// Whether the launch has a thread at the fault's position.
inline bool has_thread_of(const logged_launch& launch, const slot& s) {
  bool has_thread = launch.summary.block_size == s.block_size;
  for (int axis = 0; axis < 3; ++axis) has_thread &= s.block[axis] < launch.summary.grid[axis];
  return has_thread;
}

// The site of the launch that passed the fault's binding, or 0: see binding_info::line.
inline int site_in_binding(const slot& s) { return s.bound_line < 0 ? -s.bound_line : 0; }

// What speaks for a launch, to choose among those on several streams. Their sum is its score.
inline constexpr int has_its_function = 1;  // Its kernel has the name of the fault's function.
inline constexpr int has_its_binding = 2;   // It has an argument of the same name and line.
inline constexpr int passed_its_binding = 4;

FAULTLINE_COLD int evidence_for(const launch_summary& summary, const slot& s, const fault& f,
                                const name_tables& names) {
  bool has_binding = false;
  visit_arguments(summary, [&](const argument_summary& argument, const word*) {
    const binding_texts binding = names.bindings.find(argument.binding_number);
    has_binding |= !f.bound_at.empty() && keep_head(binding.name, max_name) == f.name &&
                   place_text(binding.file, binding.line) == f.bound_at;
  });
  const std::string kernel = "::" + kernel_name(names.launch_sites.find(summary.site_number).name);
  const std::string plain = kernel.substr(0, kernel.find('<'));
  const bool has_function =
      plain.substr(plain.rfind("::") + 2) == f.function.substr(0, f.function.find('<'));
  return (site_in_binding(s) == summary.site_number ? passed_its_binding : 0) +
         (has_binding ? has_its_binding : 0) + (has_function ? has_its_function : 0);
}

struct likeliest_launches {
  std::vector<int> sites;
  std::string arguments;  // Empty unless they all have the same.
  unsigned caller = 0;    // Likewise 0.
  int evidence = 0;
};

// Calls `visit` for each launch that may have taken a slot. The running ones are read first, so
// that one which ends meanwhile is not missed.
template <class Visit>
void visit_suspects(const launch_log& log, word position, Visit visit) {
  const auto visit_if_in_time = [&](const logged_launch& launch) {
    if (launch.run.slots_from <= position && position < launch.run.slots_until) visit(launch);
  };
  for (const logged_launch& launch : read_entries(log.recent)) {
    if (is_running(launch)) visit_if_in_time(launch);
  }
  for (const logged_launch& launch : read_entries(log.with_faults)) visit_if_in_time(launch);
}

// The launches that have the most evidence.
FAULTLINE_COLD likeliest_launches find_likeliest(const launch_log& log, const slot& s,
                                                 word position, const fault& f,
                                                 const name_tables& names) {
  likeliest_launches found;
  visit_suspects(log, position, [&](const logged_launch& launch) {
    if (!has_thread_of(launch, s)) return;
    const int evidence = evidence_for(launch.summary, s, f, names);
    if (evidence < found.evidence) return;
    if (std::exchange(found.evidence, evidence) < evidence) found.sites.clear();
    const std::string arguments = arguments_text(launch.summary, names.bindings);
    found.arguments = found.sites.empty() || found.arguments == arguments ? arguments : "";
    const unsigned caller = launch.summary.caller;
    found.caller = found.sites.empty() || found.caller == caller ? caller : 0;
    bool is_new = true;
    for (const int known : found.sites) is_new &= known != launch.summary.site_number;
    if (is_new) found.sites.push_back(launch.summary.site_number);
  });
  return found;
}

// Gives a fault its kernel, launch site and arguments. If several launches are equally likely, it
// sets only what they have in common, and lists them all in the hint.
FAULTLINE_COLD void add_launch(fault& f, const launch_log& log, const slot& s, word position,
                               const name_tables& names, bool sees_plain_launches) {
  if (f.kind == fault_kind::unwritten) {
    const auto site_number = static_cast<int>(s.fault.numbers[3].bits);
    place_at_launch(f, names.launch_sites.find(site_number));
    unsigned caller = 0;
    visit_suspects(log, position, [&](const logged_launch& launch) {
      if (launch.summary.site_number == site_number) caller = launch.summary.caller;
    });
    names.callers.add_caller(f, caller);
    return;
  }
  const auto [sites, arguments, caller, evidence] = find_likeliest(log, s, position, f, names);
  // The launch was not logged, or a kernel stored the binding for a later one.
  if (sites.empty()) {
    if (site_in_binding(s) == 0) return;
    set_launch(f, names.launch_sites.find(site_in_binding(s)));
    f.launch_is_uncertain = true;
    return;
  }
  const bool is_bound_on_host = s.binding_number > 0;
  f.launch_is_uncertain = !sees_plain_launches && evidence < passed_its_binding &&
                          (is_bound_on_host || evidence % 2 != has_its_function);
  f.arguments = arguments;
  names.callers.add_caller(f, caller);
  set_launch(f, names.launch_sites.find(sites.front()));
  const std::string all = join(sites, "; ", [&](int number) {
    fault other;
    set_launch(other, names.launch_sites.find(number));
    if (other.kernel != f.kernel) f.kernel.clear();
    if (other.launched_at != f.launched_at) f.launched_at.clear();
    return other.launched_at.empty() ? other.kernel : other.kernel + " at " + other.launched_at;
  });
  if (sites.size() > 1 && (f.kernel.empty() || f.launched_at.empty())) {
    f.hint += f.hint.empty() ? "" : " ";
    f.hint += "It came from one of these launches, which ran at the same time: " + all + '.';
  }
}

}  // namespace faultline::detail
