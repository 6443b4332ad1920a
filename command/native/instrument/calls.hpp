// Carries bounds across the calls that are not inlined: into a function's checked copy with its
// arguments, and back out with its result.
#pragma once

#include "bounds.hpp"

namespace faultline_run {

// Sends each call to its function's checked copy, if that has one. Returns those copies.
std::vector<const function_copy*> redirect_calls(function_context& context, bounds_writer& writer);

// If this is a checked copy that may return a pointer, makes it return the bounds too.
void return_bounds(function_context& context, const origins& found, bounds_writer& writer);

// The declaration of a result that has its bounds after it.
std::string bounded_result(std::string_view name);

}  // namespace faultline_run
