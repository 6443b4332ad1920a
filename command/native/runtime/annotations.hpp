// What instrumented host code calls to record where a pointer came from: a tensor or an allocation.
//
// This header is included ahead of every C++ file that the command builds. It must therefore be
// C++11, and include nothing that could change the meaning of that file.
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

// An allocation is noted in steps, as its call's arguments are evaluated.
struct pending_allocation {
  const volatile void* pointer_variable;
  const size_t* pitch;  // If it is set, `size` counts rows. Otherwise it counts bytes.
  size_t size;
  size_t element_size;  // 0 for a pointer to void.
  const char* type;
};

namespace runtime {

FAULTLINE_RUN_API void note_tensor(const tensor_memory& tensor, const source_name& source);
FAULTLINE_RUN_API pending_allocation& this_thread_allocation();
FAULTLINE_RUN_API void note_allocation(const source_name& source);
FAULTLINE_RUN_API void forget_allocation(const volatile void* pointer);
FAULTLINE_RUN_API void note_device_reset();
FAULTLINE_RUN_API bool note_graph_reader();
FAULTLINE_RUN_API bool reads_graphs();

}  // namespace runtime

// A file that lists a graph's nodes instantiates this, which tells the runtime so at load time.
template <class = void>
// NOLINTNEXTLINE(bugprone-dynamic-static-initializers)
static const bool is_graph_reader = runtime::note_graph_reader();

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

// cudaMalloc(&x, n) becomes allocated(cudaMalloc(destination(&x), allocation_size(n)), ...).
template <class Variable>
Variable* destination(Variable* variable) {
  pending_allocation& allocation = runtime::this_thread_allocation();
  allocation.pointer_variable = variable;
  faultline_run::set_element_type(allocation, variable, preferred{});
  return variable;
}

inline size_t allocation_size(size_t size) { return runtime::this_thread_allocation().size = size; }

inline size_t* allocation_pitch(size_t* pitch) {
  runtime::this_thread_allocation().pitch = pitch;
  return pitch;
}

template <class Status>
Status allocated(Status status, const source_name& source) {
  if (static_cast<int>(status) == 0) runtime::note_allocation(source);
  runtime::this_thread_allocation() = {};
  return status;
}

// cudaFree(x) becomes cudaFree(freed(x)).
inline void* freed(void* pointer) {
  runtime::forget_allocation(pointer);
  return pointer;
}

// cudaDeviceReset() becomes device_was_reset(cudaDeviceReset()).
template <class Status>
Status device_was_reset(Status status) {
  runtime::note_device_reset();
  return status;
}

}  // namespace faultline_run
