// The operators of an extension that knows nothing of Faultline.
#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/csrc/stable/tensor.h>
#include <torch/library.h>

#include "launchers.hpp"

namespace {

using at::Tensor;

const float* stable_pointer(const Tensor& given) {
  const torch::stable::Tensor x(reinterpret_cast<AtenTensorHandle>(new Tensor(given)));
  return static_cast<const float*>(x.data_ptr());
}

template <class T>
const T* pointer_of(const std::optional<Tensor>& maybe, std::int64_t spelling) {
  if (!maybe) return nullptr;
  const Tensor& x = *maybe;
  switch (spelling) {
    case 0: return x.data_ptr<T>();
    case 1: return static_cast<const T*>(x.data_ptr());
    case 2: return x.template const_data_ptr<T>();
    case 3: return x.contiguous().mutable_data_ptr<T>();
    case 4: return maybe->data_ptr<T>();
    case 5: return maybe.value().data_ptr<T>();
    default: return stable_pointer(x);
  }
}

// result = x[shift + index], where the host adds the shift.
void read_at(const Tensor& x, const Tensor& result, std::int64_t shift, std::int64_t index,
             std::int64_t spelling) {
  launch_read(pointer_of<float>(x, spelling) + shift, result.data_ptr<float>(),
              static_cast<int>(index));
}

void read_address(std::int64_t address, const Tensor& result, std::int64_t index) {
  launch_read(reinterpret_cast<const float*>(address), result.data_ptr<float>(),
              static_cast<int>(index));
}

void read_workspace(std::int64_t count, const Tensor& result, std::int64_t index) {
  const c10::DataPtr memory = c10::GetAllocator(c10::kCUDA)->allocate(count * sizeof(float));
  launch_read(static_cast<const float*>(memory.get()), result.data_ptr<float>(),
              static_cast<int>(index));
}

Tensor& first_seen() {
  static auto* const kept = new Tensor;
  return *kept;
}

// It launches nothing.
bool is_aligned(const Tensor& x) {
  if (!first_seen().defined()) first_seen() = x;
  return reinterpret_cast<std::uintptr_t>(x.data_ptr()) % 16 == 0;
}

void element(const Tensor& x, const Tensor& result, std::int64_t row, std::int64_t column,
             bool wide) {
  if (wide) {
    launch_element(x.packed_accessor64<float, 2>(), result.data_ptr<float>(), row, column);
  } else {
    launch_element(x.packed_accessor32<float, 2>(), result.data_ptr<float>(), row, column);
  }
}

// It runs on PyTorch's current stream, so a graph can capture it.
void gather(const Tensor& table, const Tensor& rows, const Tensor& out) {
  launch_gather(table.data_ptr<float>(), rows.data_ptr<std::int64_t>(), out.data_ptr<float>(),
                static_cast<int>(rows.numel()), c10::cuda::getCurrentCUDAStream());
}

}  // namespace

// ctypes can call this with the GIL held, as pybind11 calls a function.
extern "C" bool first_is_aligned() { return is_aligned(first_seen()); }

TORCH_LIBRARY(unported, m) {
  m.def("read_at", read_at);
  m.def("read_address", read_address);
  m.def("read_workspace", read_workspace);
  m.def("is_aligned", is_aligned);
  m.def("sum", launch_sum);
  m.def("element", element);
  m.def("gather", gather);
}
