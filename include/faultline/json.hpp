// The fault record as JSON. docs/fault.schema.json is its schema; fields are only ever added.
#pragma once

#include <faultline/detail/fault/runtime_api.hpp>
#include <faultline/fault.hpp>

namespace faultline {

// The record as one JSON object on one line, in valid UTF-8 whatever bytes it holds. The field
// "report" has the text of fl::to_string.
inline std::string to_json(const fault& f) { return detail::runtime::json_text(f); }

}  // namespace faultline

#include <faultline/detail/runtime/unless_separate.hpp>
