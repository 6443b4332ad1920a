// Checks an instrumented launch's geometry and writes it to the launch log, as fl::launch does.
//
// A kernel that is deduced or overloaded has no address that its launch could name. But each kernel
// has a stub, which nvcc writes and which knows the address. So the launch only notes its line, and
// the stub does the rest: see stubs.py.
#pragma once

#include <faultline/detail/launch/cuda_calls.cuh>
#include <optional>

#include "launch_table.hpp"

namespace faultline_run {

// CUDA declares this only in the stubs' own header.
cudaError_t pop_configuration(dim3* grid, dim3* block, size_t* shared_bytes,
                              void* stream) __asm__("__cudaPopCallConfiguration");

// These have internal linkage, since each library may have a CUDA runtime of its own.
namespace {

// While this lives, the thread's launches belong to `site`.
class launch_line {
 public:
  explicit launch_line(const source_name& site)
      : site_(site), outer_(std::exchange(runtime::this_thread_launch_site(), &site_)) {}
  launch_line(const launch_line&) = delete;
  ~launch_line() { runtime::this_thread_launch_site() = outer_; }

 private:
  source_name site_;
  const source_name* outer_;
};

// The CUDA calls that fl::launch makes, except that a checked copy reports its original's name.
__attribute__((used)) faultline::detail::launch_calls instrumented_launch_calls() {
  auto calls = faultline::detail::launch_calls_of_this_file();
  calls.inspect_kernel = [](const void* kernel, faultline::detail::kernel_facts& facts) {
    const int status = faultline::detail::inspect_kernel(kernel, facts);
    facts.symbol = runtime::name_as_written(facts.symbol);
    return status;
  };
  return calls;
}

[[maybe_unused]] bool is_capturing(void* stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  faultline::detail::call_without_side_effects(
      [&] { return cudaStreamIsCapturing(static_cast<cudaStream_t>(stream), &capture); });
  return capture != cudaStreamCaptureStatusNone;
}

// Construct this just before a launch, and destroy it just after. `table` is null unless the kernel
// is a checked copy.
class watched_launch {
 public:
  watched_launch(const void* kernel, const faultline::detail::launch_geometry& geometry,
                 const launch_table* table, const source_name& site)
      : request_{kernel,
                 geometry,
                 {site.file, nullptr, site.line},
                 arguments_,
                 table != nullptr ? table->count : 0,
                 /*checks_memory=*/false,
                 /*outputs=*/nullptr,
                 faultline::detail::on_bad_launch::only_record,
                 instrumented_launch_calls()} {
    for (size_t i = 0; i < request_.argument_count; ++i) describe(arguments_[i], table->entries[i]);
    if (!runtime::reads_graphs() || !is_capturing(geometry.stream)) {
      faultline::detail::runtime::begin_launch(request_, begun_);
    }
  }
  watched_launch(const watched_launch&) = delete;
  ~watched_launch() { faultline::detail::runtime::end_launch(request_, begun_); }

 private:
  static void describe(faultline::detail::launch_argument& argument, const launch_entry& entry) {
    const std::int64_t size = entry.element_size != 0 ? entry.element_size : 1;
    argument.form = faultline::detail::argument_form::bound;
    argument.binding_number = entry.binding;
    faultline::detail::set_flat_layout(argument.layout, reinterpret_cast<char*>(entry.bound.begin),
                                       size, static_cast<std::int64_t>(entry.bound.bytes) / size);
  }

  faultline::detail::launch_argument arguments_[launch_table::max_entries];
  faultline::detail::launch_request request_;
  faultline::detail::begun_launch begun_{};
};

[[maybe_unused]] const launch_table* table_in(const launch_table& first_parameter) {
  return &first_parameter;
}

template <class Parameter>
const launch_table* table_in(const Parameter& /*first_parameter*/) {
  return nullptr;
}

// A stub makes one of these just before it launches. <<<...>>> has left the geometry on CUDA's
// stack, where the stub will look for it again.
class watched_stub {
 public:
  watched_stub(const void* kernel, const launch_table* table) {
    const source_name* const site = runtime::this_thread_launch_site();
    dim3 grid;
    dim3 block;
    size_t shared_bytes = 0;
    cudaStream_t stream = nullptr;
    if (site == nullptr) return;
    if (pop_configuration(&grid, &block, &shared_bytes, static_cast<void*>(&stream)) != 0) return;
    launch_.emplace(kernel, faultline::detail::geometry_of(grid, block, shared_bytes, stream),
                    table, *site);
    __cudaPushCallConfiguration(grid, block, shared_bytes, stream);
  }

 private:
  std::optional<watched_launch> launch_;
};

}  // namespace
}  // namespace faultline_run
