// What instrumented host code calls to give the runtime names, types, lines and tensors' bounds.
//
// This header is included ahead of every C++ file that the command builds. It must therefore be
// C++11, and include nothing that could change the meaning of that file.
#pragma once

#include "source_notes.hpp"

namespace faultline_run {

// Says whether a tensor's storage still has the memory that it had, without keeping it alive.
class storage_watch {
 public:
  virtual ~storage_watch() = default;
  virtual bool is_unchanged() const = 0;
};

struct tensor_memory {
  const char* storage;
  size_t storage_bytes;
  size_t first_element;  // Its offset in the storage, in elements.
  size_t span;           // The elements from the first to the last, gaps included.
  size_t element_size;
  const char* dtype;
  storage_watch* watch;  // The runtime deletes it. Null for a tensor that cannot be watched.
};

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
  launch_note* outer;  // An argument of one launch may make another.
  bool was_seen;
};

// What a program does with the graphs that it captures, which would show what is added to them.
enum class graph_use : unsigned char { lists_nodes = 1, reads_kernels = 2 };

namespace runtime {

FAULTLINE_RUN_API void note_tensor(const tensor_memory& tensor, const source_name& source);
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

// An overload that takes `preferred` wins over one that takes `otherwise`.
struct otherwise {};
struct preferred : otherwise {};

template <class Tensor>
size_t span_of(const Tensor& tensor) {
  if (tensor.numel() == 0) return 0;
  long long span = 1;
  for (int d = 0; d < tensor.dim(); ++d) span += (tensor.size(d) - 1) * tensor.stride(d);
  return static_cast<size_t>(span);
}

template <class WeakStorage>
class weak_storage_watch final : public storage_watch {
 public:
  weak_storage_watch(const WeakStorage& storage, const void* data)
      : storage_(storage), data_(data) {}

  bool is_unchanged() const override {
    const auto storage = storage_.lock();
    return storage && storage->data() == data_;
  }

 private:
  WeakStorage storage_;
  const void* data_;
};

// For an at::Tensor.
template <class Tensor>
auto note_if_tensor(const Tensor& tensor, const source_name& source, preferred)
    -> decltype(void(tensor.storage().getWeakStorageImpl()), void(tensor.is_nested())) {
  if (!tensor.defined() || !tensor.has_storage() || tensor.is_nested()) return;
  const void* const data = tensor.storage().data();
  const auto weak = tensor.storage().getWeakStorageImpl();
  runtime::note_tensor({static_cast<const char*>(data), tensor.storage().nbytes(),
                        static_cast<size_t>(tensor.storage_offset()), span_of(tensor),
                        static_cast<size_t>(tensor.element_size()), toString(tensor.scalar_type()),
                        new weak_storage_watch<decltype(weak)>(weak, data)},
                       source);
}

// For the stable ABI's tensor, which has no weak reference. Before PyTorch 2.10 it has no
// element_size either, and is not noted.
template <class Tensor>
auto note_if_tensor(const Tensor& tensor, const source_name& source, preferred)
    -> decltype(void(aoti_torch_get_storage_size(tensor.get(), nullptr)),
                void(tensor.element_size())) {
  decltype(tensor.numel()) bytes = 0;
  if (!tensor.defined() || aoti_torch_get_storage_size(tensor.get(), &bytes) != 0) return;
  const auto first = static_cast<size_t>(tensor.storage_offset());
  const auto size = static_cast<size_t>(tensor.element_size());
  runtime::note_tensor(
      {static_cast<const char*>(tensor.data_ptr()) - first * size, static_cast<size_t>(bytes),
       first, span_of(tensor), size, toString(tensor.scalar_type()), nullptr},
      source);
}

template <class Other>
void note_if_tensor(const Other&, const source_name&, otherwise) {}

template <class Pointer>
auto note_if_pointer_to_tensor(const Pointer& pointer, const source_name& source, preferred)
    -> decltype(void(*pointer)) {
  note_if_tensor(*pointer, source, preferred{});
}

template <class Other>
void note_if_pointer_to_tensor(const Other&, const source_name&, otherwise) {}

// x.data_ptr() becomes noted(x, ...).data_ptr(), whatever x is.
template <class X>
X&& noted(X&& x, const source_name& source) {
  faultline_run::note_if_tensor(x, source, preferred{});
  return static_cast<X&&>(x);
}

// x->data_ptr() becomes noted_pointee(x, ...)->data_ptr().
template <class X>
X&& noted_pointee(X&& x, const source_name& source) {
  faultline_run::note_if_pointer_to_tensor(x, source, preferred{});
  return static_cast<X&&>(x);
}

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
  explicit launch_line(const source_name& kernel) : launch_line(kernel, nullptr, 0) {}
  template <size_t Count>
  launch_line(const source_name& kernel, const argument_note (&arguments)[Count])
      : launch_line(kernel, arguments, Count) {}
  launch_line(const launch_line&) = delete;
  ~launch_line() { runtime::end_launch_note(note_); }

 private:
  launch_line(const source_name& kernel, const argument_note* arguments, size_t count)
      : note_{kernel, arguments, count, nullptr, false} {
    runtime::begin_launch_note(note_);
  }

  launch_note note_;
};

}  // namespace faultline_run
