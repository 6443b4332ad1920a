// What instrumented host code calls to give the runtime names, types and lines.
//
// This header is included ahead of every C++ file that the command builds. It must therefore be
// C++11, and include nothing that could change the meaning of that file.
#pragma once

#include "tensors.hpp"

namespace faultline_run {

// The variable that an allocation is about to fill.
struct pending_allocation {
  const volatile void* pointer_variable;
  size_t element_size;  // 0 for a pointer to void.
  const char* type;
};

// What the source of a launch says about one of its arguments.
struct argument_note {
  int position;
  const char* root;   // x for `x`, `x + i`, `&x[i]` or `x.data_ptr() + i`.
  int data_ptr_line;  // The line of the data_ptr() call, if there is one. Otherwise 0.
  const volatile void* root_value;  // The root's value, if it is a pointer that is added to.
};

struct launch_note {
  source_name kernel;  // Its name is empty for a call of a library, which may launch any number.
  const argument_note* arguments;
  size_t argument_count;
  // How many arguments the command read. If the kernel has more, it may have taken the commas of
  // `a < b, c > d` for a template's, and then the notes' positions are wrong.
  int written_count;
  launch_note* outer;  // An argument of one launch may make another.
  bool was_seen;
};

// What a program does with the graphs that it captures, which would show what is added to them.
enum class graph_use : unsigned char { lists_nodes = 1, reads_kernels = 2 };

namespace runtime {

FAULTLINE_RUN_API pending_allocation& this_thread_allocation();
FAULTLINE_RUN_API void name_allocation(const source_name& source);
FAULTLINE_RUN_API void begin_launch_note(launch_note& note);
FAULTLINE_RUN_API void end_launch_note(const launch_note& note);
FAULTLINE_RUN_API bool note_graph_use(graph_use use);

}  // namespace runtime

// A file instantiates this to tell the runtime at load time.
template <graph_use Use>
struct uses_graphs {
  static const bool is_noted;
};
template <graph_use Use>
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers)
const bool uses_graphs<Use>::is_noted = runtime::note_graph_use(Use);

// The name of T, in the form that Faultline's reports read.
template <class T>
const char* type_text() {
  return __PRETTY_FUNCTION__;
}

template <class T>
auto set_element_type(pending_allocation& allocation, T* const*, preferred)
    -> decltype(void(sizeof(T[1]))) {
  allocation.element_size = sizeof(T);
  allocation.type = type_text<T>();
}

inline void set_element_type(pending_allocation&, const volatile void*, otherwise) {}

// cudaMalloc(&x, n) becomes allocated(cudaMalloc(destination(&x), n), ...).
template <class Variable>
Variable* destination(Variable* variable) {
  pending_allocation& allocation = runtime::this_thread_allocation();
  allocation.pointer_variable = variable;
  faultline_run::set_element_type(allocation, variable, preferred{});
  return variable;
}

template <class Status>
Status allocated(Status status, const source_name& source) {
  if (static_cast<int>(status) == 0) runtime::name_allocation(source);
  runtime::this_thread_allocation() = {};
  return status;
}

// `x + i` has the root_value `sizeof pointer_test(x) == 1 ? root_value(x) : nullptr`. That
// evaluates x a second time only if it is a pointer.
template <class T>
char pointer_test(T* const&);
template <class Other>
long pointer_test(const Other&);

template <class T>
auto root_value(T* const& pointer) -> decltype(static_cast<const volatile void*>(pointer)) {
  return pointer;
}
template <class Other>
const volatile void* root_value(const Other&) {
  return nullptr;
}

// k<<<g, b>>>(x) becomes ((void)launch_line(...), k<<<g, b>>>(x)). Until the end of that
// expression, the thread's launches belong to this line.
class launch_line {
 public:
  explicit launch_line(const source_name& kernel) : launch_line(kernel, nullptr, 0, 0) {}
  template <size_t Count>
  launch_line(const source_name& kernel, const argument_note (&arguments)[Count], int written_count)
      : launch_line(kernel, arguments, Count, written_count) {}
  launch_line(const launch_line&) = delete;
  ~launch_line() { runtime::end_launch_note(note_); }

 private:
  launch_line(const source_name& kernel, const argument_note* arguments, size_t count,
              int written_count)
      : note_{kernel, arguments, count, written_count, nullptr, false} {
    runtime::begin_launch_note(note_);
  }

  launch_note note_;
};

}  // namespace faultline_run
