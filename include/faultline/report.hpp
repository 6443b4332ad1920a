// The fault record as a report for people.
#pragma once

#include <faultline/detail/fault/runtime_api.hpp>
#include <faultline/fault.hpp>

namespace faultline {

// The record's report: several lines, with no colour and no newline at the end. It quotes the
// faulting line if the source file can be read.
inline std::string to_string(const fault& f) { return detail::runtime::report_text(f); }

}  // namespace faultline

#include <faultline/detail/runtime/unless_separate.hpp>
