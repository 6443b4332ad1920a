// What a report says about a pointer or a view: its name, where it was bound, and its element type.
#pragma once

#include <faultline/detail/core/compiler.hpp>

namespace faultline::detail {

// A kernel cannot read the host's strings. So a binding made on the host has only a number in the
// host's table of bindings, while one made in a kernel points to the kernel's literals.
struct binding_info {
  const char* name;
  const char* file;
  const char* type;  // From type_signature. If set, it overrides the type in the host's table.
  int line;
  int table_number;  // 0 for a binding that is not in the table.
};

}  // namespace faultline::detail
