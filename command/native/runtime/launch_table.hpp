// The bounds of one launch's pointers, which a kernel's checked copy takes as its first argument.
// As an argument, they stay valid on any stream and in a captured graph.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "annotations.hpp"

namespace faultline_run {

struct address_range {
  std::uint64_t begin;
  std::uint64_t bytes;

  // Whether all of `width` bytes from `address` are inside.
#ifdef __CUDACC__
  __host__ __device__
#endif
      bool covers(std::uint64_t address, std::uint64_t width) const {
    return width <= bytes && address - begin <= bytes - width;
  }
};

struct launch_entry {
  std::uint64_t pointer;  // As it was passed, alone or inside a struct.
  address_range bound;
  // A pointer such as `x - 1` or `x + n` may really belong to a neighbour of the memory that it
  // points into. An access to one of these is no fault, unless the pointer's origin is certain.
  address_range neighbour_below;
  address_range neighbour_above;
  address_range storage;
  int binding;                 // An index into the host's table of bindings.
  int binding_inside_storage;  // Used if a bad access stays in the storage. Its note has advice.
  std::uint32_t element_size;  // 0 for memory of no type.
  bool origin_is_certain;
};

struct launch_table {
  static constexpr unsigned max_entries = 32;
  static constexpr unsigned max_arguments = 64;

  launch_entry entries[max_entries];
  unsigned count;
  unsigned char first_entry[max_arguments];  // For each argument, where its entries start.
};

// The extra last argument of an instrumented functor.
struct functor_table {
  otherwise tag;  // Keeps this struct's braced initialiser from matching another type.
  const launch_table* table;
};

// What the source of a launch says about one of its arguments.
struct argument_source {
  unsigned position;
  const char* parameter;  // The kernel's name for it, if that is known.
  const char* root;       // x for `x`, `x + i`, `&x[i]` or `x.data_ptr() + i`. Otherwise empty.
  int data_ptr_line;      // The line of the data_ptr() call, if there is one. Otherwise 0.
  const volatile void* root_value;  // The root's value, if it is a pointer variable.
};

struct launch_argument {
  argument_source source;
  const volatile void* pointer;
  const void* object;  // For a struct, whose bytes are searched for pointers.
  size_t object_bytes;
};

struct checked_copy {
  const void* address;  // Null if the kernel has none.
  size_t parameter_count;
  launch_table (*describe)(const source_name& site, void** arguments);
};

namespace runtime {

// The launch that this thread is making. Null outside an instrumented launch.
FAULTLINE_RUN_API const source_name*& this_thread_launch_site();
// The readable name of a kernel. A checked copy gets its original's. The text is never freed.
FAULTLINE_RUN_API const char* name_as_written(const char* symbol);

FAULTLINE_RUN_API void register_checked_copy(const void* kernel, const checked_copy& copy);
FAULTLINE_RUN_API checked_copy checked_copy_of(const void* kernel);

// Each of these two sets up fault reporting, and warns once of the arguments with no known bound.
FAULTLINE_RUN_API launch_table describe_launch(const source_name& kernel,
                                               std::initializer_list<launch_argument> arguments,
                                               bool (*is_cuda_memory)(const void*));
FAULTLINE_RUN_API void prepare_launch_without_bounds(const source_name& kernel);

}  // namespace runtime
}  // namespace faultline_run
