// What instrumented host code calls when it takes a pointer from a tensor.
//
// A tensor is recognised by its members, since this header comes before the user's includes. Like
// annotations.hpp, it must be C++11.
#pragma once

#include "source_notes.hpp"

namespace faultline_run {

// Says whether a tensor's storage still has the memory that it had, without keeping it alive.
class storage_watch {
 public:
  virtual ~storage_watch() = default;  // It may take the GIL.
  // It runs under the runtime's mutex, so it only reads memory.
  virtual bool is_unchanged() const = 0;
};

struct tensor_facts {
  const char* base;
  size_t byte_offset;  // From `base` to the element whose coordinates are all 0.
  int rank;
  const __INT64_TYPE__* sizes;
  const __INT64_TYPE__* strides;  // Null for a row-major tensor.
};

struct torch_tensor {
  tensor_facts facts;  // Its base is the start of the storage.
  size_t storage_bytes;
  size_t element_size;
  const char* dtype;
  // The runtime deletes it. Null unless the storage is known to have allocated its memory.
  storage_watch* watch;
};

struct dlpack_tensor {
  tensor_facts facts;
  int type_code;
  int bits;
  int lanes;
};

namespace runtime {

FAULTLINE_RUN_API void note_tensor(const torch_tensor& tensor, const source_name& source);
FAULTLINE_RUN_API void note_tensor(const dlpack_tensor& tensor, const source_name& source);
FAULTLINE_RUN_API void enter_tensor_scope();
FAULTLINE_RUN_API void leave_tensor_scope();

}  // namespace runtime

// The first variable of each function that handles tensors. When a thread leaves the outermost such
// function, no later pointer can be taken to come from the views that it has noted.
struct tensor_scope {
  tensor_scope() { runtime::enter_tensor_scope(); }
  tensor_scope(const tensor_scope&) = delete;
  ~tensor_scope() { runtime::leave_tensor_scope(); }
};

// An overload that takes `preferred` wins over one that takes `otherwise`.
struct otherwise {};
struct preferred : otherwise {};

template <class WeakStorage>
class weak_storage_watch final : public storage_watch {
 public:
  weak_storage_watch(const WeakStorage& storage, const void* data)
      : storage_(storage), data_(data) {}

  // Locking the reference could take the GIL. Even unlocked, it keeps its target readable.
  bool is_unchanged() const override {
    return !storage_.expired() &&
           storage_._unsafe_get_target()->_mutable_data_ptr_no_checks().get() == data_;
  }

 private:
  WeakStorage storage_;
  const void* data_;
};

// For an at::Tensor. A storage with no allocator, as from_blob makes, may be part of a larger one.
template <class Tensor>
auto note_tensor(const Tensor& tensor, const source_name& source)
    -> decltype(void(tensor.storage().getWeakStorageImpl()), void(tensor.is_nested())) {
  if (!tensor.defined() || !tensor.has_storage() || tensor.is_nested()) return;
  const void* const data = tensor.storage().data();
  const auto weak = tensor.storage().getWeakStorageImpl();
  const auto size = static_cast<size_t>(tensor.element_size());
  runtime::note_tensor(
      torch_tensor{
          {static_cast<const char*>(data), static_cast<size_t>(tensor.storage_offset()) * size,
           static_cast<int>(tensor.dim()), tensor.sizes().data(), tensor.strides().data()},
          tensor.storage().nbytes(),
          size,
          toString(tensor.scalar_type()),
          tensor.storage().allocator() != nullptr
              ? new weak_storage_watch<decltype(weak)>(weak, data)
              : nullptr},
      source);
}

// For the stable ABI's tensor, which has no weak reference. Before PyTorch 2.10 it has no
// element_size either, and is not noted.
template <class Tensor>
auto note_tensor(const Tensor& tensor, const source_name& source)
    -> decltype(void(aoti_torch_get_storage_size(tensor.get(), nullptr)),
                void(tensor.element_size())) {
  __INT64_TYPE__ bytes = 0;
  __INT64_TYPE__* sizes = nullptr;
  __INT64_TYPE__* strides = nullptr;
  if (!tensor.defined() || aoti_torch_get_storage_size(tensor.get(), &bytes) != 0 ||
      aoti_torch_get_sizes(tensor.get(), &sizes) != 0 ||
      aoti_torch_get_strides(tensor.get(), &strides) != 0) {
    return;
  }
  const auto size = static_cast<size_t>(tensor.element_size());
  const size_t offset = static_cast<size_t>(tensor.storage_offset()) * size;
  runtime::note_tensor(torch_tensor{{static_cast<const char*>(tensor.data_ptr()) - offset, offset,
                                     static_cast<int>(tensor.dim()), sizes, strides},
                                    static_cast<size_t>(bytes),
                                    size,
                                    toString(tensor.scalar_type()),
                                    nullptr},
                       source);
}

// For a DLTensor.
template <class Tensor>
auto note_tensor(const Tensor& tensor, const source_name& source)
    -> decltype(void(tensor.dtype.lanes), void(tensor.byte_offset), void(tensor.strides[0])) {
  runtime::note_tensor(dlpack_tensor{{static_cast<const char*>(tensor.data), tensor.byte_offset,
                                      tensor.ndim, tensor.shape, tensor.strides},
                                     tensor.dtype.code,
                                     tensor.dtype.bits,
                                     tensor.dtype.lanes},
                       source);
}

// For tvm-ffi's Tensor and TensorView, whose strides() throws if they were left out.
template <class Tensor>
auto note_tensor(const Tensor& tensor, const source_name& source)
    -> decltype(void(tensor.dtype().lanes), void(tensor.byte_offset()),
                void(tensor.IsContiguous())) {
  runtime::note_tensor(dlpack_tensor{{static_cast<const char*>(tensor.data_ptr()),
                                      tensor.byte_offset(), tensor.ndim(), tensor.shape().data(),
                                      tensor.IsContiguous() ? nullptr : tensor.strides().data()},
                                     tensor.dtype().code,
                                     tensor.dtype().bits,
                                     tensor.dtype().lanes},
                       source);
}

// A getter that is not const gives a copy-on-write tensor other memory, so that has to come first.
template <class Tensor>
auto copy_if_shared(const Tensor& tensor, preferred)
    -> decltype(void(tensor.storage().getWeakStorageImpl()), void(tensor.is_nested())) {
  if (tensor.defined() && tensor.has_storage()) static_cast<void>(tensor.storage().mutable_data());
}

template <class Other>
void copy_if_shared(const Other&, otherwise) {}

template <class Tensor>
auto note_if_tensor(const Tensor& tensor, const source_name& source, bool is_mutable, preferred)
    -> decltype(faultline_run::note_tensor(tensor, source)) {
  if (is_mutable) faultline_run::copy_if_shared(tensor, preferred{});
  faultline_run::note_tensor(tensor, source);
}

template <class Other>
void note_if_tensor(const Other&, const source_name&, bool, otherwise) {}

// What `pointer->` leads to, through one operator-> at most.
template <class T>
const T& pointee(T* pointer) {
  return *pointer;
}
template <class Pointer>
auto pointee(const Pointer& pointer) -> decltype(*pointer.operator->()) {
  return *pointer.operator->();
}

// No operator-> runs a second time, unless it leads to a tensor.
template <class Pointer>
auto note_if_pointer_to_tensor(const Pointer& pointer, const source_name& source, bool is_mutable,
                               preferred)
    -> decltype(faultline_run::note_tensor(faultline_run::pointee(pointer), source)) {
  faultline_run::note_if_tensor(faultline_run::pointee(pointer), source, is_mutable, preferred{});
}

template <class Other>
void note_if_pointer_to_tensor(const Other&, const source_name&, bool, otherwise) {}

// x.data_ptr() becomes noted(x, ...).data_ptr(), whatever x is.
template <class X>
X&& noted(X&& x, const source_name& source, bool is_mutable = true) {
  faultline_run::note_if_tensor(x, source, is_mutable, preferred{});
  return static_cast<X&&>(x);
}

// x->data_ptr() becomes noted_pointee(x, ...)->data_ptr().
template <class X>
X&& noted_pointee(X&& x, const source_name& source, bool is_mutable = true) {
  faultline_run::note_if_pointer_to_tensor(x, source, is_mutable, preferred{});
  return static_cast<X&&>(x);
}

}  // namespace faultline_run
