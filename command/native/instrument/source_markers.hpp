// Replaces the markers that source_checks/indices.cuh leaves in PTX:
//
//   faultline.value POSITION, LOW, HIGH;                          one value of the report to come
//   faultline.index SITE, DIMENSION, RANK, BYTES, HAS_STRIDES;    a failed check, before its trap
//   faultline.array DECLARATION, BYTES, ELEMENT_BYTES;            the size of a declared array
//   faultline.ignored REGISTER;                                   asks whether --ignore matches
#pragma once

#include "report.hpp"

namespace faultline_run {

// Returns whether the function checks any index.
bool replace_source_markers(function_context& context, const memory_uses& uses,
                            report_writer& report);

}  // namespace faultline_run
