// Chooses the tensors that --nans scans, before and after an operator.
//
// A formula of the backward pass may divide by zero and then mask the result, as that of a norm
// does. So the operators of such a node are judged as one: by what they read from outside it, and
// by those of their results that outlive it.
#pragma once

#include "operator_facts.hpp"

namespace faultline_run::operators {

inline void scan_numbers(call_log& log, const c10::IValue& argument) {
  if (argument.isDouble()) log.scan_number(argument.toDouble());
  if (!argument.isList()) return;
  for (const c10::IValue& each : argument.toListRef()) {
    if (each.isDouble()) log.scan_number(each.toDouble());
  }
}

// The search of one node, which is a call in the log from its first operator on.
class node_search : public at::ObserverContext {
 public:
  node_search(const char* name, node_search* around) : outer(around), name_(kept_text(name)) {}

  node_search* const outer;

  // Returns false if it cannot take an operator of this device.
  bool begin(call_log& log, int device, void* stream) {
    if (!device_ && log.begin({call_kind::backward_node, name_, device, stream})) device_ = device;
    return device_ == device;
  }

  bool has_made(const at::Tensor& tensor) const {
    return holds_its_elements(tensor) &&
           std::any_of(results_.begin(), results_.end(), [&](const result& each) {
             return each.storage._unsafe_get_target() == tensor.storage().unsafeGetStorageImpl();
           });
  }

  void add_result(const at::Tensor& tensor, const tensor_view& view) {
    if (view.data == nullptr) return;
    results_.push_back({tensor.storage().getWeakStorageImpl(), tensor.storage().data(), view,
                        tensor.sizes().vec(), tensor.strides().vec()});
  }

  void end(call_log& log) {
    if (!device_) return;
    for (result& each : results_) {
      if (each.storage.expired() || each.storage._unsafe_get_target()->data() != each.start)
        continue;
      each.view.name = "gradient";
      each.view.item = -1;
      each.view.sizes = each.sizes.data();
      each.view.strides = each.strides.data();
      log.scan_result(each.view, /*may_be_unfilled=*/false);
    }
    log.end();
  }

 private:
  struct result {
    c10::weak_intrusive_ptr<c10::StorageImpl> storage;
    const void* start;  // It changes if the storage is resized.
    tensor_view view;
    std::vector<std::int64_t> sizes;
    std::vector<std::int64_t> strides;
  };

  const char* name_;
  std::optional<int> device_;
  std::vector<result> results_;
};

// An extension's operator may return a tensor that it has only partly filled. So what its empty
// tensors happen to hold counts as its input.
struct fresh_memory : at::ObserverContext {
  static void scan(call_log& log, const std::vector<c10::IValue>& results, int device) {
    if (results.empty() || !results.front().isTensor()) return;
    const at::Tensor& tensor = results.front().toTensor();
    if (!is_concrete(tensor) || !tensor.is_cuda() || !tensor.is_floating_point()) return;
    log.scan_input(view_of(tensor, nullptr, -1, device));
  }
};

// The search of one operator. Its scans count for the log's innermost call, which has to be the
// node if it has one.
class operator_search : public at::ObserverContext {
 public:
  operator_search(const operator_facts& facts, int device, node_search* node)
      : facts_(facts), device_(device), node_(node) {}

  void scan_inputs(call_log& log, c10::ArrayRef<const c10::IValue> given) {
    for (std::size_t n = 0; n < given.size(); ++n) {
      const char* const name = facts_.argument_names[n].c_str();
      scan_numbers(log, given[n]);
      visit_tensors(given[n], [&](const at::Tensor& tensor, int item) {
        if (!is_concrete(tensor)) {
          log.scan_number(NAN);  // It may hold anything.
          return;
        }
        if (facts_.is_result[n]) written_.push_back({tensor, name, item});
        if (facts_.is_out[n] || (node_ != nullptr && node_->has_made(tensor))) return;
        log.scan_input(view_of(tensor, name, item, device_));
      });
    }
  }

  void scan_results(call_log& log, const std::vector<c10::IValue>& results) const {
    const auto scan = [&](const at::Tensor& tensor, const char* name, int item) {
      if (!is_concrete(tensor)) return;
      const tensor_view view = view_of(tensor, name, item, device_);
      node_ != nullptr ? node_->add_result(tensor, view)
                       : log.scan_result(view, facts_.is_in_place || !facts_.is_aten);
    };
    for (const written& each : written_) scan(each.tensor, each.name, each.item);
    const std::size_t count = facts_.has_only_real_results ? results.size() : 1;
    for (std::size_t n = 0; n < std::min(count, results.size()); ++n) {
      visit_tensors(results[n], [&](const at::Tensor& tensor, int item) {
        scan(tensor, "result", results.size() > 1 ? static_cast<int>(n) : item);
      });
    }
  }

 private:
  struct written {
    at::Tensor tensor;
    const char* name;
    int item;
  };

  const operator_facts& facts_;
  int device_;
  node_search* node_;
  std::vector<written> written_;
};

}  // namespace faultline_run::operators
