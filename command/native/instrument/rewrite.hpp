// Writes one function's body with its checks.
#pragma once

#include "context.hpp"

namespace faultline_run {

struct rewrite_request {
  const ptx::function& source;
  table_plan* kernel = nullptr;   // Set for a kernel's checked copy,
  function_copy* copy = nullptr;  // or this for a function's.
  bool tests_accesses = true;     // Otherwise only the source's checks of indices are completed.
  // If it is set, the memory instructions are counted, and none is checked while this is in doubt.
  std::optional<int> doubt;
};

struct rewritten_body {
  std::string text;           // With its braces.
  bool needs_bounds = false;  // Whether it tests an access, or calls a copy that does.
  bool has_index_checks = false;
  bool may_wait_for_blocks = false;
  bool sets_registers = false;
};

// Throws ptx::unsupported if the body cannot be read.
rewritten_body rewrite(module_context& module, const rewrite_request& request);

}  // namespace faultline_run
