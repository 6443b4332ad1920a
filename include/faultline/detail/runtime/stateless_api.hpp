// Defines the functions of runtime_api.hpp that keep no state. They serve a release build too, and
// use nothing but the standard library.
#pragma once

#include <faultline/detail/fault/runtime_api.hpp>
#include <faultline/detail/runtime/diagnosis/record.hpp>
#include <faultline/detail/runtime/output/json_text.hpp>
#include <faultline/detail/runtime/output/report_text.hpp>

namespace faultline::detail {

// Throws an fl::error. With exceptions switched off, it prints the report and aborts.
[[noreturn]] FAULTLINE_HIDDEN FAULTLINE_COLD void throw_error(
    const std::string& report, [[maybe_unused]] const std::vector<fault>& faults,
    [[maybe_unused]] int cuda_status) {
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
  throw error(report, faults, cuda_status);
#else
  std::fprintf(stderr, "%s\n", report.c_str());
  std::abort();
#endif
}

// NOLINTBEGIN(misc-definitions-in-headers): only runtime.cpp has them without `inline`.
namespace runtime {

FAULTLINE_RUNTIME_API std::string report_text(const fault& f) { return render(f); }

FAULTLINE_RUNTIME_API std::string json_text(const fault& f) { return json_object(f, render(f)); }

FAULTLINE_RUNTIME_API fault describe_refusal(const raw_fault& raw,
                                             const unregistered_binding& binding) {
  const auto& [name, where, type] = binding;
  return make_record(raw, where, {view_of(name), view_of(where.file), where.line, type, {}}, {});
}

FAULTLINE_RUNTIME_API void throw_fault(const fault& f) { throw_error(report_text(f), {f}, 0); }

FAULTLINE_RUNTIME_API void throw_cuda_error(int status, const char* name, const char* meaning,
                                            const site& where, std::string_view advice) {
  std::string report = std::string("CUDA error: ") + meaning + " (" + name + ")\n  at    " +
                       escape(place_text(view_of(where.file), where.line));
  if (!advice.empty()) report.append("\n  ").append(advice);
  throw_error(report, {}, status);
}

}  // namespace runtime
// NOLINTEND(misc-definitions-in-headers)

}  // namespace faultline::detail
