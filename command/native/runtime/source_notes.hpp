// What the command has read in a CUDA file's source, which PTX does not keep. It writes these
// tables, with the pass's description of the module, into the stub that registers the file.
//
// Like annotations.hpp, this must be C++11, and include nothing.
#pragma once

#define FAULTLINE_RUN_API __attribute__((visibility("hidden")))

namespace faultline_run {

using size_t = decltype(sizeof 0);

// A name in the user's source, and where it was written.
struct source_name {
  const char* name;
  const char* file;
  int line;
};

// In a report on one index of several, another that could not be evaluated twice.
constexpr long long unknown_coordinate = -9223372036854775807LL - 1;

enum class noted_memory : unsigned char { unknown, global, shared, local };
enum class noted_access : unsigned char { unknown, read, write };

// A subscript that source_checks/indices.cuh checks. For j in `tile[i][j]`, the root is `tile`, and
// the operand is `tile[i]`.
struct subscript_note {
  source_name root;
  const char* operand;
  const char* function;
  noted_memory memory;
  noted_access access;
};

// An array that a function declares. It is in scope from its line to `last_line`.
struct array_declaration {
  source_name source;
  int last_line;
  noted_memory memory;
};

struct parameter_note {
  const char* kernel;
  int position;
  int count;  // Of the kernel's parameters.
  const char* name;
  const char* type;  // As it is written.
};

// Each table ends in an entry whose first pointer is null.
struct module_notes {
  const char* kernels;  // The archives of description/module.hpp.
  const char* sites;
  const subscript_note* subscripts;
  const array_declaration* arrays;
  const parameter_note* parameters;
  bool uses_faultline_types;
};

struct cuda_calls;
struct checked_module;

namespace runtime {

// A file's stub calls this as it starts to register its kernels. `connect` must call set_channel
// for the module that this returns.
FAULTLINE_RUN_API checked_module* register_module(void** fatbin, const module_notes& notes,
                                                  const cuda_calls& calls,
                                                  const char* (*connect)(void* channel));
FAULTLINE_RUN_API const char* set_channel(checked_module* module, void* channel);

// Defined in cuda_calls.cu, which is merged only into CUDA files.
FAULTLINE_RUN_API const cuda_calls& cuda_calls_of_this_library();

}  // namespace runtime
}  // namespace faultline_run
