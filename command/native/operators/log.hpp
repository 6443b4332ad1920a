// Writes the log: a note on the host for each call, and its marks and scans on its stream.
#pragma once

#include <faultline/detail/launch/host/definitions.hpp>

#include "reader.hpp"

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
        kernels_file_(options.kernels_file),
        seeks_nans_(options.seeks_nans) {}

  // A program that lists a graph's nodes would find the marks among them.
  std::atomic<bool> marks_graphs{true};
  // Such a child cannot use CUDA, and may have inherited a mutex that was locked.
  std::atomic<bool> is_forked_child{false};

  bool was_refused() const { return is_refused_; }

  void on_python_exit() {
    if (!is_forked_child) log_.callers.python.keep_to_this_thread();
  }

  // Whether a launch that this thread makes now is in a log already.
  static bool covers_launches() {
    const thread_state& self = this_thread();
    return self.is_in_logged_launch ||
           (self.depth != 0 && !may_enclose(self.innermost().kind));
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
    if (is_forked_child || is_refused_ || self.depth == self.open.size()) return false;
    if (self.depth != 0 && self.innermost().kind == call_kind::aten_operator) return false;
    open_call opened{begun.kind, begun.device, begun.stream};
    if (!choose_context(opened)) return false;
    const pushed_context pushed(opened.context_to_push);
    constexpr int active_capture = 1;
    int capture = 0;
    if (!succeeded(driver().is_capturing(begun.stream, &capture), opened.device)) return false;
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
    for (std::size_t n = 0; n < begun.tensor_count; ++n) note.tensors.add(begun.tensors[n]);
    opened.number = note.number;
    if (!mark(opened, /*has_ended=*/false)) return false;
    self.open[self.depth++] = opened;
    if (capture == 0) states_[opened.device].newest.store(note.number, std::memory_order_relaxed);
    if (seeks_nans_) nans_.keep_notes(opened.device);
    return true;
  }

  void end() override {
    thread_state& self = this_thread();
    const open_call ended = self.open[--self.depth];
    const pushed_context pushed(context_to_push(ended));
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

  bool seeks_nans() const override { return seeks_nans_ && !nans_.has_found_its_maker(); }

  void scan_input(const tensor_view& tensor) override {
    if (!may_hold_a_nan(tensor)) return;
    const element_type* const type = find_element_type(tensor.type);
    const auto layout = type != nullptr ? layout_of(tensor, *type) : std::nullopt;
    if (!layout) {
      this_thread().innermost().has_unread_input = true;
    } else if (!tensor.is_on_host) {
      start_scan(*layout, finite_keys(*type), scan_role::input, 0);
    } else if (first_outside(*layout, finite_keys(*type))) {
      scan_number(first_outside(*layout, keys_of_numbers(*type)) ? NAN : INFINITY);
    }
  }

  void scan_number(double input) override {
    nan_origin& least = this_thread().innermost().least_origin;
    if (!std::isfinite(input)) least = std::max(least, std::isnan(input) ? nan_input : infinite_input);
  }

  void scan_result(const tensor_view& tensor) override {
    const element_type* const type = find_element_type(tensor.type);
    if (type == nullptr || !type->is_float() || tensor.is_on_host) return;
    const auto layout = layout_of(tensor, *type);
    if (!layout || this_thread().innermost().has_unread_input) return;
    start_scan(*layout, keys_of_numbers(*type), scan_role::result, add_scan_note(tensor).number);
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
      if (call_note* const note = log_.calls.at(self.open[n].number)) note->has_logged_launch = true;
    }
  }

  void end_logged_launch() override { this_thread().is_in_logged_launch = false; }

  bool has_stalled(int device) override {
    if (!is_open(device)) return false;
    const device_log& marks = log_.devices[device];
    device_state& state = states_[device];
    std::vector<note_number> unfinished = marks.running_calls();
    const note_number newest = state.newest;
    if (newest != 0 && !marks.has_begun(newest)) unfinished.push_back(newest);
    return std::exchange(state.unfinished, unfinished) == unfinished && !unfinished.empty();
  }

  void publish_findings(bool is_last_chance) override {
    if (seeks_nans_ && !is_forked_child) nans_.publish(is_last_chance);
  }

  std::vector<faultline::fault> place_crash(int device, int status,
                                            std::vector<faultline::fault> logged) override {
    if (!is_open(device) || is_refused_) return logged;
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
    void* context_to_push = nullptr;
    note_number number = 0;
    unsigned caller = 0;
    nan_origin least_origin = finite_inputs;
    bool has_unread_input = false;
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

  struct device_state {
    std::mutex opening;
    std::atomic<bool> has_died{false};
    std::atomic<note_number> newest{0};
    std::vector<note_number> unfinished;  // When the watcher last woke.
  };

  static thread_state& this_thread() {
    static thread_local thread_state state{};
    return state;
  }

  static bool may_hold_a_nan(const tensor_view& tensor) {
    return std::strstr(tensor.type, "float") != nullptr ||
           std::strstr(tensor.type, "complex") != nullptr;
  }

  bool is_open(int device) const {
    return device >= 0 && device < most_devices && log_.devices[device].page() != nullptr;
  }

  // An operator switches to its device only once it runs.
  void* context_to_push(const open_call& call) const {
    void* current = nullptr;
    driver().current_context(&current);
    void* const wanted = log_.devices[call.device].context;
    return current != wanted ? wanted : nullptr;
  }

  // Returns false if the call cannot be marked.
  bool choose_context(open_call& call) {
    if (call.device == current_device && driver().current_device(&call.device) != 0) return false;
    if (call.device >= most_devices || states_[call.device].has_died) return false;
    if (!is_open(call.device) && !open(call.device)) return false;
    call.context_to_push = context_to_push(call);
    // The program may have a context of its own on this device, which lacks the log's kernels.
    int current = -1;
    if (call.context_to_push != nullptr) driver().current_device(&current);
    return current != call.device;
  }

  bool open(int device) {
    const std::scoped_lock lock(states_[device].opening);
    device_log& marks = log_.devices[device];
    if (is_refused_ || marks.page() != nullptr) return !is_refused_;
    unsigned flags = 0;
    int exists = 0;  // An empty tensor needs no context, and none is made for it.
    if (driver().primary_context_state(device, &flags, &exists) != 0 || exists == 0) return false;
    int status = driver().retain_primary_context(&marks.context, device);
    if (status != 0) return succeeded(status, device);
    const pushed_context pushed(marks.context);
    // This starts the watcher and the exit hooks, which find a crash that no later mark does.
    fl::process().connect(fl::connect_mode::creating_context);
    failure_of([&] { return status = marks.open(kernels_file_.c_str()); });
    return succeeded(status, device);
  }

  bool succeeded(int status, int device) {
    constexpr int deinitialised = 4;
    const bool is_about_a_capture = status >= 900 && status <= 908;  // The program's own will fail.
    if (status == 0 || status == deinitialised || is_about_a_capture) return status == 0;
    if (fl::ends_context(status)) {
      states_[device].has_died = true;
      fl::process().explain_crash(status);
    } else if (!is_refused_.exchange(true)) {
      fl::print_notice("a crash in PyTorch's operators will not be placed, since the driver has "
                       "refused a mark: " + std::string(error_text_of(status)));
    }
    return false;
  }

  bool mark(const open_call& call, bool has_ended) {
    const int status = log_.devices[call.device].mark(call.stream, call.number, has_ended);
    return succeeded(status, call.device);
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
    if (layout.count == 0 || is_refused_) return;
    const pushed_context pushed(context_to_push(call));
    const scan_request request{layout, keys, role, scan, call.number, call.least_origin};
    succeeded(log_.devices[call.device].scan(call.stream, request), call.device);
  }

  log_contents log_;
  nan_reader nans_{log_};
  device_state states_[most_devices];
  std::string kernels_file_;
  bool seeks_nans_;
  std::atomic<bool> is_refused_{false};
};

}  // namespace faultline_run::operators
