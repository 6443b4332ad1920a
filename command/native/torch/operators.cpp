// Tells the log of calls about PyTorch's operators. operators/library.cpp has the design.
//
// A global RecordFunction callback sees every thread, and changes nothing that an operator does. A
// TorchDispatchMode would stop torch.compile compiling and change some gradients' bits, and CUPTI
// allows one subscriber, so it would shut out profilers.
#include "../operators/entry_points.hpp"
#include "operator_facts.hpp"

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
};

struct thread_state {
  std::array<open_operator, 16> open;
  std::size_t depth;
  const at::RecordFunction* scanned;  // The operators that it calls need no scan of their own.
};

thread_local thread_state self;

// PyTorch keeps this until an operator returns. Only the search for NaNs needs one.
struct written_arguments : at::ObserverContext {
  struct written {
    at::Tensor tensor;
    const char* name;
    int item;
  };

  std::vector<written> all;
};

// Calls visit(tensor, the position of its argument, its position in a list or -1).
template <class Visit>
void visit_arguments(arguments given, Visit visit) {
  for (std::size_t n = 0; n < given.size(); ++n) {
    visit_tensors(given[n], [&](const at::Tensor& tensor, int item) { visit(tensor, n, item); });
  }
}

// The device of the first CUDA tensor. Empty if there is none, or if any tensor is a subclass.
std::optional<int> device_of(arguments given) {
  std::optional<int> device;
  bool has_subclass = false;
  visit_arguments(given, [&](const at::Tensor& tensor, std::size_t, int) {
    has_subclass |= tensor.key_set().has(c10::DispatchKey::Python);
    if (!has_subclass && !device && tensor.is_cuda()) device = tensor.get_device();
  });
  return has_subclass ? std::nullopt : device;
}

bool begin(const at::RecordFunction& record, const operator_facts& facts) {
  const bool is_inside_aten = self.depth != 0 && self.open[self.depth - 1].facts->is_aten;
  if (is_inside_aten || facts.launches_nothing || self.depth == self.open.size()) return false;
  const std::optional<int> device = device_of(record.inputs());
  void* stream = nullptr;
  if (!device || aoti_torch_get_current_cuda_stream(*device, &stream) != 0) return false;
  c10::SmallVector<tensor_view, 8> tensors;
  visit_arguments(record.inputs(), [&](const at::Tensor& tensor, std::size_t n, int item) {
    if (!is_concrete(tensor)) return;
    tensors.push_back(shape_of(tensor, facts.argument_names[n].c_str(), item));
  });
  const call_kind kind = facts.is_aten ? call_kind::aten_operator : call_kind::other_operator;
  if (!log->begin({kind, facts.name.c_str(), *device, stream, tensors.data(), tensors.size()})) {
    return false;
  }
  self.open[self.depth++] = {&record, &facts, *device};
  return true;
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

void scan_numbers(const c10::IValue& argument) {
  if (argument.isDouble()) log->scan_number(argument.toDouble());
  if (!argument.isList()) return;
  for (const c10::IValue& each : argument.toListRef()) scan_numbers(each);
}

// Returns null if an input cannot be looked at, so that its results would prove nothing.
std::unique_ptr<written_arguments> scan_inputs(arguments given, const open_operator& open) {
  auto results = std::make_unique<written_arguments>();
  bool are_concrete = true;
  for (const c10::IValue& argument : given) scan_numbers(argument);
  visit_arguments(given, [&](const at::Tensor& tensor, std::size_t n, int item) {
    const char* const name = open.facts->argument_names[n].c_str();
    are_concrete &= is_concrete(tensor);
    if (!are_concrete) return;
    if (open.facts->is_result[n]) results->all.push_back({tensor, name, item});
    if (!open.facts->is_out[n]) log->scan_input(view_of(tensor, name, item, open.device));
  });
  return are_concrete ? std::move(results) : nullptr;
}

void scan_results(const open_operator& open, const written_arguments& written) {
  const auto scan = [&](const at::Tensor& tensor, const char* name, int item) {
    if (is_concrete(tensor)) log->scan_result(view_of(tensor, name, item, open.device));
  };
  for (const auto& each : written.all) scan(each.tensor, each.name, each.item);
  const std::vector<c10::IValue>& results = open.record->outputs();
  for (std::size_t n = 0; n < results.size() && (n == 0 || open.facts->has_only_real_results); ++n) {
    visit_tensors(results[n], [&](const at::Tensor& tensor, int item) {
      scan(tensor, "result", results.size() > 1 ? static_cast<int>(n) : item);
    });
  }
}

std::unique_ptr<at::ObserverContext> on_operator(const at::RecordFunction& record) {
  const operator_facts* const facts = facts_of(record);
  // A program may define an operator again, with other arguments.
  const bool is_known = facts != nullptr && facts->is_operator &&
                        facts->argument_names.size() == record.inputs().size();
  const bool has_begun = is_known && begin(record, *facts);
  if (record.seqNr() >= 0) log->note_forward(at::RecordFunction::currentThreadId(), record.seqNr());
  if (is_known && facts->rule != nullptr && self.depth != 0 && self.scanned == nullptr &&
      self.open[self.depth - 1].facts->is_aten) {
    apply_rule(record, *facts);
  }
  if (!has_begun || !facts->may_make_nans || !log->seeks_nans()) return nullptr;
  return scan_inputs(record.inputs(), self.open[self.depth - 1]);
}

void on_return(const at::RecordFunction& record, at::ObserverContext* context) {
  if (self.scanned == &record) self.scanned = nullptr;
  if (self.depth == 0 || self.open[self.depth - 1].record != &record) return;
  const open_operator ended = self.open[--self.depth];
  if (context != nullptr) scan_results(ended, *static_cast<written_arguments*>(context));
  log->end();
}

std::unique_ptr<at::ObserverContext> on_node(const at::RecordFunction& record) {
  log->enter_backward(record.name(), record.forwardThreadId(), record.seqNr());
  return nullptr;
}

void on_node_done(const at::RecordFunction&, at::ObserverContext*) { log->leave_backward(); }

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
