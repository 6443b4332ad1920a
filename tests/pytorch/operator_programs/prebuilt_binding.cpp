// The host code of a wheel that `faultline run` has not built.
#include <ATen/core/Tensor.h>
#include <torch/csrc/utils/pybind.h>

#include <mutex>
#include <thread>

void launch_at(float* x, int index);

PYBIND11_MODULE(prebuilt, module) {
  module.def("wild", [](const at::Tensor& x, const at::Tensor&, int index) {
    launch_at(x.contiguous().data_ptr<float>(), index);
  });
}

// Returns false once the context has died.
extern "C" bool select_under_a_lock(c10::TensorImpl* x, c10::TensorImpl* rows) {
  using owner = c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;
  // A binding owns its tensors, as pybind11 and torch.ops have it do.
  const at::Tensor whole(owner::reclaim_copy(x));
  const at::Tensor chosen(owner::reclaim_copy(rows));
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  try {
    return whole.index_select(0, chosen).defined();
  } catch (const c10::Error&) {
    return false;
  }
}

extern "C" void select_on_a_new_thread(c10::TensorImpl* x, c10::TensorImpl* rows) {
  std::thread(select_under_a_lock, x, rows).join();
}
