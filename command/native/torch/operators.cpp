// Tells the log of calls about PyTorch's operators. operators/library.cpp has the design.
//
// A global RecordFunction callback sees every thread, and changes nothing that an operator does. A
// TorchDispatchMode would stop torch.compile compiling and change some gradients' bits, and CUPTI
// allows one subscriber, so it would shut out profilers.
#include "../operators/entry_points.hpp"
#include "nan_search.hpp"

// The stable ABI's form of getCurrentCUDAStream, which needs no CUDA header.
extern "C" std::int32_t aoti_torch_get_current_cuda_stream(std::int32_t device, void** stream);

namespace faultline_run::operators {
namespace {

using arguments = c10::ArrayRef<const c10::IValue>;

call_log* log = nullptr;

// An operator that is open in the log.
struct open_operator {
  const at::RecordFunction* record;
  const operator_facts* facts;
  int device;
  bool is_searched;
};

struct thread_state {
  std::array<open_operator, 16> open;
  std::size_t depth;
  const at::RecordFunction* scanned;  // The operators that it calls need no scan of their own.
  node_search* node;
};

thread_local thread_state self;

// Calls visit(tensor, the position of its argument, its position in a list or -1).
template <class Visit>
void visit_arguments(arguments given, Visit visit) {
  for (std::size_t n = 0; n < given.size(); ++n) {
    visit_tensors(given[n], [&](const at::Tensor& tensor, int item) { visit(tensor, n, item); });
  }
}

// The device of the first CUDA tensor. Empty if there is none, or if any tensor is a wrapper.
std::optional<int> device_of(arguments given) {
  std::optional<int> device;
  bool has_wrapper = false;
  visit_arguments(given, [&](const at::Tensor& tensor, std::size_t, int) {
    has_wrapper |= is_wrapper(tensor);
    if (!has_wrapper && !device && tensor.is_cuda()) device = tensor.get_device();
  });
  return has_wrapper ? std::nullopt : device;
}

bool is_inside_aten() { return self.depth != 0 && self.open[self.depth - 1].facts->is_aten; }

// Returns its search for NaNs, if it has one.
std::unique_ptr<operator_search> begin(const at::RecordFunction& record,
                                       const operator_facts& facts) {
  if (is_inside_aten() || facts.launches_nothing || self.depth == self.open.size()) return nullptr;
  const std::optional<int> device = device_of(record.inputs());
  void* stream = nullptr;
  if (!device || aoti_torch_get_current_cuda_stream(*device, &stream) != 0) return nullptr;

  std::unique_ptr<operator_search> search;
  const bool is_searched = facts.may_make_nans && log->seeks_nans();
  const bool is_in_formula = is_searched && facts.is_aten && self.node != nullptr &&
                             self.depth == 0 && log->is_in_built_in_node() &&
                             self.node->begin(*log, *device, stream);
  if (is_searched) {
    search = std::make_unique<operator_search>(facts, *device, is_in_formula ? self.node : nullptr);
  }
  if (is_in_formula) search->scan_inputs(*log, record.inputs());

  c10::SmallVector<tensor_view, 8> tensors;
  visit_arguments(record.inputs(), [&](const at::Tensor& tensor, std::size_t n, int item) {
    if (!is_concrete(tensor)) return;
    tensors.push_back(shape_of(tensor, facts.argument_names[n].c_str(), item));
  });
  const call_kind kind = facts.is_aten ? call_kind::aten_operator : call_kind::other_operator;
  if (!log->begin({kind, facts.name.c_str(), *device, stream, tensors.data(), tensors.size()})) {
    return nullptr;
  }
  self.open[self.depth++] = {&record, &facts, *device, is_searched};
  if (is_searched && !is_in_formula) search->scan_inputs(*log, record.inputs());
  return search;
}

void apply_rule(const at::RecordFunction& record, const operator_facts& facts) {
  const int device = self.open[self.depth - 1].device;
  rule_arguments given(facts.argument_names, record.inputs());
  facts.rule(given);
  // The last to be scanned is the one that is reported.
  for (auto each = given.expected.rbegin(); each != given.expected.rend(); ++each) {
    if (log->scan_argument(view_of(*each->tensor, each->argument, each->item, device), each->range))
      self.scanned = &record;
  }
}

std::unique_ptr<at::ObserverContext> on_operator(const at::RecordFunction& record) {
  const operator_facts* const facts = facts_of(record);
  // A program may define an operator again, with other arguments.
  const bool is_known = facts != nullptr && facts->is_operator &&
                        facts->argument_names.size() == record.inputs().size();
  std::unique_ptr<operator_search> search = is_known ? begin(record, *facts) : nullptr;
  if (record.seqNr() >= 0) log->note_forward(at::RecordFunction::currentThreadId(), record.seqNr());
  if (is_known && facts->rule != nullptr && is_inside_aten() && self.scanned == nullptr) {
    apply_rule(record, *facts);
  }
  const bool is_in_searched_operator =
      self.depth != 0 && !is_inside_aten() && self.open[self.depth - 1].is_searched;
  if (is_known && facts->is_empty && is_in_searched_operator) {
    return std::make_unique<fresh_memory>();
  }
  return search;
}

void on_return(const at::RecordFunction& record, at::ObserverContext* search) {
  if (self.scanned == &record) self.scanned = nullptr;
  if (self.depth == 0) return;
  if (const open_operator& open = self.open[self.depth - 1]; open.record != &record) {
    if (search != nullptr) fresh_memory::scan(*log, record.outputs(), open.device);
    return;
  }
  --self.depth;
  if (search != nullptr)
    static_cast<operator_search*>(search)->scan_results(*log, record.outputs());
  log->end();
}

std::unique_ptr<at::ObserverContext> on_node(const at::RecordFunction& record) {
  log->enter_backward(record.name(), record.forwardThreadId(), record.seqNr());
  if (!log->seeks_nans()) return nullptr;
  auto search = std::make_unique<node_search>(record.name(), self.node);
  self.node = search.get();
  return search;
}

void on_node_done(const at::RecordFunction&, at::ObserverContext* search) {
  if (search != nullptr) std::exchange(self.node, self.node->outer)->end(*log);
  log->leave_backward();
}

}  // namespace

void watch_operators(call_log& given) {
  log = &given;
  at::addGlobalCallback(at::RecordFunctionCallback(on_operator, on_return)
                            .needsInputs(true)
                            .needsOutputs(given.seeks_nans())
                            .scopes({at::RecordScope::FUNCTION}));
  at::addGlobalCallback(at::RecordFunctionCallback(on_node, on_node_done)
                            .scopes({at::RecordScope::BACKWARD_FUNCTION}));
}

void note_bound_tensor(const void* tensor) {
  const auto& bound = *static_cast<const at::Tensor*>(tensor);
  if (is_concrete(bound)) log->note_bound_tensor(shape_of(bound, nullptr, -1));
}

}  // namespace faultline_run::operators
