// Runs a kernel's checked copy in its place, and checks and logs the launch as fl::launch does.
#pragma once

#include <fcntl.h>

#include "launch_bounds.hpp"
#include "symbols.hpp"

namespace faultline_run {

namespace runtime {
// NOLINTNEXTLINE(readability-redundant-declaration): a library with no CUDA file does not have it.
__attribute__((weak)) const cuda_calls& cuda_calls_of_this_library();
}  // namespace runtime

inline void notice_once(const source_name* line, const std::string& what) {
  const std::string place = line != nullptr ? fl::place_text(line->file, line->line) + ": " : "";
  const std::string text = fl::escape(place + what);
  if (locked_state()->texts.insert(text).second) fl::print_notice(text);
}

inline void notice_unchecked(const source_name* line, const std::string& kernel,
                             const std::string& why) {
  notice_once(line, kernel + " ran with its pointers unchecked: " + why);
}

inline constexpr const char* not_built_with_checks = "its file was not built with checks";

// Sets up fault reporting, and tells `faultline run` that checked code has run.
inline void prepare_launch() {
  const bool was_reset = run_state::get().device_was_reset.exchange(false);
  fl::process().connect(was_reset ? fl::connect_mode::repairing
                                  : fl::connect_mode::creating_context);
  if (std::exchange(locked_state()->has_launched, true)) return;
  const std::string folder = fl::environment("FAULTLINE_RUN_FOLDER");
  const int mark = folder.empty() ? -1 : creat((folder + "/launched").c_str(), 0666);
  if (mark >= 0) close(mark);
}

// Null for a kernel whose file the command did not build.
inline const known_kernel* find_kernel(const void* address) {
  const locked_state state;
  const auto found = state->kernels_by_address.find(address);
  if (found == state->kernels_by_address.end()) return nullptr;
  known_kernel& kernel = *found->second;
  if (kernel.name.empty()) {
    kernel.name = plain_name(kernel.described->symbol);
    const auto count = static_cast<int>(kernel.described->parameter_bytes.size());
    for (int position = 0; position < count; ++position) {
      kernel.parameter_names.push_back(
          parameter_name(kernel.module->notes, kernel.name, position, count));
    }
  }
  return &kernel;
}

// One launch, from its interception to the end of its entry in the log.
class watched_launch {
 public:
  watched_launch(const void* address, const fl::launch_geometry& geometry, void** arguments,
                 bool is_cooperative)
      : kernel_(find_kernel(address)), note_(run_state::this_thread_launch()) {
    if (note_ != nullptr) note_->was_seen = true;
    if (kernel_ != nullptr) calls_ = kernel_->module->calls;
    if (kernel_ == nullptr && &runtime::cuda_calls_of_this_library != nullptr) {
      calls_ = &runtime::cuda_calls_of_this_library();
    }
    if (calls_ == nullptr) return;
    prepare_launch();
    const unsigned graph_uses = run_state::get().graph_uses;
    const unsigned shown =
        graph_uses != 0 && calls_->is_capturing(geometry.stream) ? graph_uses : 0;

    std::optional<launch_bounds> bounds;
    if (kernel_ != nullptr && (arguments != nullptr || kernel_->parameter_names.empty())) {
      // A launch that a library makes for one of this line's arguments has arguments of its own.
      const bool is_noted = note_ != nullptr && kernel_->name == note_->kernel.name;
      bounds.emplace(*kernel_, arguments, is_noted ? note_ : nullptr);
      logged_ = bounds->logged_arguments();
    }
    const void* const original = kernel_ != nullptr ? kernel_->address : address;
    if (shown == 0 && !fl::is_inside_checked_launch() && !begin_log(original, geometry)) return;
    if (kernel_ == nullptr && note_ != nullptr && note_->kernel.name[0] != '\0') {
      notice_unchecked(line(), note_->kernel.name, not_built_with_checks);
    }
    if (!bounds) return;
    const bool hides_copy = (shown & static_cast<unsigned>(graph_use::reads_kernels)) != 0;
    if (can_run_copy(
            {original, kernel_, geometry, is_cooperative, kernel_->described->sets_registers},
            hides_copy)) {
      add_parameters(*bounds, arguments);
    }
  }

  watched_launch(const watched_launch&) = delete;
  ~watched_launch() { fl::runtime::end_launch(request_, begun_); }

  // Null if the original has to run.
  const void* copy() const { return arguments_.empty() ? nullptr : kernel_; }
  void** arguments_of_copy() { return arguments_.data(); }

 private:
  const source_name* line() const { return note_ != nullptr ? &note_->kernel : nullptr; }

  // Returns false if CUDA is going to refuse the launch.
  bool begin_log(const void* original, const fl::launch_geometry& geometry) {
    const fl::site where =
        note_ != nullptr ? fl::site{line()->file, nullptr, line()->line} : fl::site{};
    request_ = {original,
                geometry,
                where,
                logged_.data(),
                logged_.size(),
                /*checks_memory=*/false,
                /*outputs=*/nullptr,
                fl::on_bad_launch::only_record,
                calls_->launch};
    fl::runtime::begin_launch(request_, begun_);
    return begun_.key.serial != 0;
  }

  bool can_run_copy(const copy_request& request, bool hides_copy) const {
    const described_kernel& described = *kernel_->described;
    std::string why = described.why_unchecked;
    if (why.empty() && described.copy_symbol.empty()) return false;  // It has nothing to check.
    if (why.empty() && hides_copy)
      why = "the program reads the kernels of the graphs that it captures";
    if (why.empty()) why = fl::view_of(calls_->prepare_copy(request));
    if (!why.empty()) notice_unchecked(line(), fl::kernel_name(described.symbol), why);
    return why.empty();
  }

  void add_parameters(launch_bounds& bounds, void** arguments) {
    table_ = bounds.table();
    directory_ = bounds.directory();
    arguments_.assign(arguments, arguments + kernel_->parameter_names.size());
    arguments_.insert(arguments_.end(), {table_.data(), directory_.data()});
    if (const std::string unbounded = bounds.unbounded_arguments(); !unbounded.empty()) {
      notice_once(line(), "no known bound, and so no check, for these arguments of " +
                              kernel_->name + ": " + unbounded);
    }
  }

  const known_kernel* kernel_;
  launch_note* note_;
  const cuda_calls* calls_ = nullptr;
  std::vector<fl::launch_argument> logged_;
  fl::launch_request request_{};
  fl::begun_launch begun_{};
  std::vector<char> table_;
  std::vector<buffer_entry> directory_;
  std::vector<void*> arguments_;
};

}  // namespace faultline_run
