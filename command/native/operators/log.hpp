// Writes the log: a note on the host for each call, and its marks and scans on its stream.
#pragma once

#include "crash_reader.hpp"
#include "device_access.hpp"
#include "nan_reader.hpp"

namespace faultline_run::operators {

struct log_options {
  std::vector<std::string> hidden_files;
  std::string kernels_file;
  bool seeks_nans;
};

class marking_log final : public call_log {
 public:
  explicit marking_log(const log_options& options)
      : log_(options.hidden_files),
        devices_(log_.devices, options.kernels_file),
        seeks_nans_(options.seeks_nans) {}

  // A program that lists a graph's nodes would find the marks among them.
  std::atomic<bool> marks_graphs{true};
  // Such a child cannot use CUDA, and may have inherited a mutex that was locked.
  std::atomic<bool> is_forked_child{false};

  bool was_refused() const { return devices_.was_refused(); }

  void on_python_exit() {
    if (!is_forked_child) log_.callers.python.keep_to_this_thread();
  }

  // Whether a launch that this thread makes now is in a log already.
  static bool covers_launches() {
    const thread_state& self = this_thread();
    return self.is_in_logged_launch || (self.depth != 0 && !may_enclose(self.innermost().kind));
  }

  const noted_tensors* bound_tensors() {
    const thread_state& self = this_thread();
    const bool is_same_call = self.bound_at == log_.callers.python.position();
    return is_same_call && self.bound_at.frame != nullptr ? &self.bound : nullptr;
  }

  bool begin(const call& begun) override { return begin(begun, nullptr); }

  bool begin(const call& begun, const noted_tensors* tensors) {
    thread_state& self = this_thread();
    self.binding_is_complete = true;
    if (is_forked_child || devices_.was_refused() || self.depth == self.open.size()) return false;
    if (self.depth != 0 && self.innermost().kind == call_kind::aten_operator) return false;
    open_call opened{begun.kind, begun.device, begun.stream};
    if (opened.device == current_device && driver().current_device(&opened.device) != 0)
      return false;
    if (!devices_.can_mark(opened.device)) return false;
    const pushed_context pushed(devices_.context_to_push(opened.device));
    constexpr int active_capture = 1;
    int capture = 0;
    if (!devices_.succeeded(driver().is_capturing(begun.stream, &capture), opened.device))
      return false;
    if (capture != 0 && (capture != active_capture || !marks_graphs)) return false;

    call_note& note = log_.calls.add(capture != 0);
    note.outer = self.depth != 0 ? self.innermost().number : 0;
    note.caller = opened.caller = log_.callers.of_this_thread();
    note.device = opened.device;
    note.kind = begun.kind;
    note.has_logged_launch = note.was_scanned = false;
    note.stream = begun.stream;
    note.name = begun.name;
    note.model_line = begun.model_line;
    note.tensors.clear();
    if (tensors != nullptr) note.tensors = *tensors;
    for (std::size_t n = 0; n < begun.tensor_count; ++n) {
      constexpr int most_of_a_list = 4;  // So that a long one leaves room for the other arguments.
      const tensor_view& tensor = begun.tensors[n];
      tensor.item < most_of_a_list ? note.tensors.add(tensor) : note.tensors.leave_out();
    }
    opened.number = note.number;
    if (!mark(opened, /*has_ended=*/false)) return false;
    self.open[self.depth++] = opened;
    if (capture == 0) devices_.note_newest(opened.device, note.number);
    if (seeks_nans_) nans_.keep_notes(opened.device);
    return true;
  }

  void end() override {
    thread_state& self = this_thread();
    const open_call ended = self.open[--self.depth];
    const pushed_context pushed(devices_.context_to_push(ended.device));
    mark(ended, /*has_ended=*/true);
  }

  bool scan_argument(const tensor_view& tensor, const value_range& range) override {
    const element_type* const type = find_element_type(tensor.type);
    const auto keys = type != nullptr ? keys_of(range, *type) : std::nullopt;
    const auto layout = keys ? layout_of(tensor, *type) : std::nullopt;
    if (!keys || !layout || this_thread().depth == 0) return false;
    if (call_note* const note = log_.calls.at(this_thread().innermost().number)) {
      note->was_scanned = true;
    }
    scan_note& note = add_scan_note(tensor);
    note.range = range;
    if (tensor.is_on_host) {
      note.found_on_host = first_outside(*layout, *keys);
    } else {
      start_scan(*layout, *keys, scan_role::argument, note.number);
    }
    return true;
  }

  bool seeks_nans() const override { return seeks_nans_ && !nans_.is_full(); }

  void scan_input(const tensor_view& tensor) override {
    if (!may_hold_a_nan(tensor)) return;
    const element_type* const type = find_element_type(tensor.type);
    const auto layout = type != nullptr ? layout_of(tensor, *type) : std::nullopt;
    if (!layout) {
      this_thread().innermost().skips_results = true;
    } else if (!tensor.is_on_host) {
      start_scan(*layout, finite_keys(*type), scan_role::input, 0);
    } else if (first_outside(*layout, finite_keys(*type))) {
      note_on_host(first_outside(*layout, keys_of_numbers(*type)) ? nan_input : infinite_input);
    }
  }

  // A program that passes NaN as a number has asked for it.
  void scan_number(double input) override {
    if (std::isinf(input)) note_on_host(infinite_input);
    this_thread().innermost().skips_results |= std::isnan(input);
  }

  void scan_result(const tensor_view& tensor, bool may_be_unfilled) override {
    const element_type* const type = find_element_type(tensor.type);
    if (type == nullptr || !type->is_float() || tensor.is_on_host) return;
    const auto layout = layout_of(tensor, *type);
    if (!layout || this_thread().innermost().skips_results) return;
    const call_note* const call = log_.calls.at(this_thread().innermost().number);
    if (call == nullptr || nans_.is_known_maker(*call)) return;
    start_scan(*layout, keys_of_numbers(*type),
               may_be_unfilled ? scan_role::unfilled_result : scan_role::result,
               add_scan_note(tensor).number);
  }

  void note_forward(std::uint64_t thread, std::int64_t number) override {
    if (!is_forked_child) log_.callers.note_forward(thread, number, caller_of_this_thread());
  }

  void enter_backward(const char* node, std::uint64_t thread, std::int64_t number) override {
    log_.callers.enter_backward(node, thread, number);
  }

  void leave_backward() override { caller_table::leave_backward(); }

  bool is_in_built_in_node() override { return log_.callers.is_in_built_in_node(); }

  void note_bound_tensor(const tensor_view& tensor) override {
    thread_state& self = this_thread();
    const python_position position = log_.callers.python.position();
    const bool is_same_call = std::exchange(self.bound_at, position) == position;
    if (std::exchange(self.binding_is_complete, false) || !is_same_call) self.bound.clear();
    self.bound.add(tensor);
  }

  unsigned caller_of_this_thread() override {
    const thread_state& self = this_thread();
    const bool is_known = self.depth != 0 && !may_enclose(self.innermost().kind);
    return is_known ? self.innermost().caller : log_.callers.of_this_thread();
  }

  void add_caller(faultline::fault& f, unsigned caller) override { log_.callers.add_to(f, caller); }

  void begin_logged_launch() override {
    thread_state& self = this_thread();
    self.is_in_logged_launch = self.binding_is_complete = true;
    for (std::size_t n = 0; n < self.depth; ++n) {
      if (call_note* const note = log_.calls.at(self.open[n].number))
        note->has_logged_launch = true;
    }
  }

  void end_logged_launch() override { this_thread().is_in_logged_launch = false; }

  bool has_stalled(int device) override { return devices_.has_stalled(device); }

  void publish_findings(bool is_last_chance) override {
    if (seeks_nans_ && !is_forked_child) nans_.publish(is_last_chance);
  }

  std::vector<faultline::fault> place_crash(int device, int status,
                                            std::vector<faultline::fault> logged) override {
    if (!devices_.is_open(device) || devices_.was_refused()) return logged;
    std::vector<faultline::fault> records =
        crash_reader(log_, device, status).records(std::move(logged));
    const std::string on_nans = seeks_nans_ ? nans_.before_the_crash() : "";
    for (faultline::fault& f : records) {
      const bool is_nan = f.value && fl::number_text(*f.value) == "NaN";
      add_hint(f, is_nan && !seeks_nans_ ? "To see what made it, run again with --nans." : on_nans);
    }
    return records;
  }

 private:
  struct open_call {
    call_kind kind;
    int device;
    void* stream;
    note_number number = 0;
    unsigned caller = 0;
    nan_origin least_origin = finite_inputs;
    bool skips_results = false;
  };

  // It has no destructor, since a static object's may run operators after the thread's own.
  struct thread_state {
    std::array<open_call, 16> open;
    std::size_t depth;
    bool is_in_logged_launch;
    // The tensors that pybind11 converted last, and whether their function has begun to run.
    noted_tensors bound;
    python_position bound_at;
    bool binding_is_complete;

    open_call& innermost() { return open[depth - 1]; }
    const open_call& innermost() const { return open[depth - 1]; }
  };

  static thread_state& this_thread() {
    static thread_local thread_state state{};
    return state;
  }

  static void note_on_host(nan_origin origin) {
    nan_origin& least = this_thread().innermost().least_origin;
    least = std::max(least, origin);
  }

  static bool may_hold_a_nan(const tensor_view& tensor) {
    return std::strstr(tensor.type, "float") != nullptr ||
           std::strstr(tensor.type, "complex") != nullptr;
  }

  bool mark(const open_call& call, bool has_ended) {
    const int status = log_.devices[call.device].mark(call.stream, call.number, has_ended);
    return devices_.succeeded(status, call.device);
  }

  scan_note& add_scan_note(const tensor_view& tensor) {
    const note_number call = this_thread().innermost().number;
    scan_note& note = log_.scans.add(is_captured(call));
    note.call = call;
    note.found_on_host.reset();
    note.tensor.clear();
    note.tensor.add(tensor);
    return note;
  }

  void start_scan(const element_layout& layout, const key_range& keys, scan_role role,
                  note_number scan) {
    const open_call& call = this_thread().innermost();
    if (layout.count == 0 || devices_.was_refused()) return;
    const pushed_context pushed(devices_.context_to_push(call.device));
    const unsigned table = nans_.next_table();
    const scan_request request{layout, keys, role, scan, call.number, call.least_origin, table};
    devices_.succeeded(log_.devices[call.device].scan(call.stream, request), call.device);
  }

  log_contents log_;
  nan_reader nans_{log_};
  device_access devices_;
  bool seeks_nans_;
};

}  // namespace faultline_run::operators
